/* Gives the functions of a sample profile the names that a newer build has for them. A name changes
   only if the build lacks it, and has exactly one with its stem. */
#pragma once

#include "repair/stems.h"
#include "samples/reader/cursor.h"

#include <heapdex/repair.h>

typedef struct hdx_samples_repair {
    hdx_samples_cursor *cursor; /* of the old profile */

    /* `frames` counts names, and `bytes` the samples of the functions that have records. */
    hdx_repair_summary summary;

    hdx_stemmer stemmer;
    hdx_buffer name;
    hdx_set names; /* of the build, each with its NUL */
    hdx_set stems;
    HDX_VEC(struct hdx_stem_heirs) heirs; /* by stem */
    hdx_u32_vec new_names; /* for each of the profile, that in `names`; or HDX_NO_ID */
    HDX_VEC(hdx_samples_frame) callers;
    HDX_VEC(hdx_samples_entry) entries;
} hdx_samples_repair;

static inline hdx_samples_repair hdx_samples_repair_of(hdx_samples_cursor *cursor)
{
    const hdx_env *env = &cursor->reader->env;
    return (hdx_samples_repair){.cursor = cursor, .stemmer.stem.env = env, .name.env = env};
}

/* An hdx_function_visitor, whose context is a repair: it takes a name of the build. */
hdx_status hdx_samples_repair_add_name(void *repair, const char *name, uint64_t checksum,
                                       hdx_error *err);

/* After the last of those, gives the renamed profile to `builder`, and fills in the summary. */
hdx_status hdx_samples_repair_run(hdx_samples_repair *repair, hdx_samples_builder *builder,
                                  hdx_error *err);

void hdx_samples_repair_free(hdx_samples_repair *repair);
