/* What a repair knows before it decides anything. */
#pragma once

#include "repair/outline.h"
#include "repair/patch.h"

#include <heapdex/reader.h>

typedef struct hdx_repair_facts {
    const hdx_reader *reader; /* of the profile, as an .hdx file */
    const hdx_thresholds *thresholds;
    const hdx_catalog *profile, *build;
    const hdx_outline *profile_outline, *build_outline;
    const uint8_t *verdicts; /* of the profile's frames */
    const hdx_patch *patch;  /* or NULL */
    const char *patch_name;
} hdx_repair_facts;

/* The number of the first of the profile's frames after those of `function`. */
static inline uint32_t hdx_end_of_frames(const hdx_repair_facts *facts,
                                         const hdx_outline_function *function)
{
    const hdx_outline *outline = facts->profile_outline;
    return function + 1 < outline->functions.items + outline->functions.count
               ? function[1].first_frame
               : hdx_set_count(&facts->profile->frames);
}
