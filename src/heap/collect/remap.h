/* Gives a profile other frames. That changes its order, so the result goes to the collector. */
#pragma once

#include "heap/collect/part.h"
#include "heap/model/source.h"

/* Adds all of `input` to `part`. For each of the input's frames, `replacements` has a chain of the
   part's catalog to put in its place, or HDX_NO_ID to keep it. A function whose frames are all
   replaced loses its descriptions. */
hdx_status hdx_remap(hdx_source *input, const uint32_t *replacements, hdx_part *part,
                     hdx_error *err);
