/* What `info` tells alike of counters and samples. */
#pragma once

#include "base/limits.h"
#include "report/functions/source.h"

typedef struct hdx_function_census {
    hdx_function_totals totals;
    uint64_t by_heat[HDX_HEAT_HOT + 1]; /* functions */
} hdx_function_census;

void hdx_function_census_add(hdx_function_census *census, const hdx_counted_function *function);

/* Members, and lines of facts: the thresholds, and the functions that they make hot and cold. */
void hdx_function_census_json(const hdx_function_census *census, const hdx_function_source *source,
                              hdx_json *json);
void hdx_function_census_facts(const hdx_function_census *census, const hdx_function_source *source,
                               hdx_buffer *out);

/* A fact such as "1,200, of which 300 ran (25.0%)". */
void hdx_put_share_fact(hdx_buffer *out, const char *label, uint64_t all, uint64_t part,
                        const char *verb);

/* A name for each flag of a profile. */
typedef struct hdx_flag_name {
    uint64_t bit;
    const char *name;
} hdx_flag_name;

/* Items of an array, and ", NAME" for each. */
void hdx_json_flags(hdx_json *json, const hdx_flag_name *names, size_t count, uint64_t flags);
void hdx_put_flags(hdx_buffer *out, const hdx_flag_name *names, size_t count, uint64_t flags);

typedef struct hdx_build_id_text {
    char text[2 * HDX_MAX_BUILD_ID_LENGTH + 1];
} hdx_build_id_text;

hdx_build_id_text hdx_build_id_at(const hdx_function_source *source, size_t index);

/* The member "build_ids". `source` may be NULL. */
void hdx_json_build_ids(const hdx_function_source *source, hdx_json *json);
