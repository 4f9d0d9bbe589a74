/* The hints that depend on where each frame of a profile is. */
#pragma once

#include "heap/model/source.h"

#include <heapdex/reader.h>

/* Sets a bit in `classes`, which has a zero for each frame, for each hdx_hotness at stake. A
   context's class is at stake in its innermost frame, and in its others too if that frame has
   several classes. `reader` is of an .hdx file. */
hdx_status hdx_frame_classes(const hdx_env *env, const hdx_reader *reader,
                             const hdx_thresholds *thresholds, uint8_t *classes, hdx_error *err);

static inline bool hdx_is_one_class(unsigned classes)
{
    return (classes & (classes - 1)) == 0;
}
