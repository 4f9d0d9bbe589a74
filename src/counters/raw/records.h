/* The data records of a raw profile, each of which tells where one function's counters lie. */
#pragma once

#include "counters/raw/header.h"

typedef struct hdx_profraw_record {
    uint64_t guid, hash;
    uint64_t counters_at, bitmap_at; /* in their sections; unchecked */
    uint64_t address;                /* of the function, or 0 */
    uint32_t counter_count;          /* with a timestamp, if it has one */
    uint32_t bitmap_size;
    uint32_t site_counts[HDX_PGO_VALUE_KINDS];
} hdx_profraw_record;

/* Is given some records at a time, in their order. */
typedef hdx_status (*hdx_profraw_records_fn)(void *context, const hdx_profraw_record *records,
                                             size_t count, hdx_error *err);

hdx_status hdx_profraw_visit_records(const hdx_env *env, const hdx_profraw_profile *profile,
                                     hdx_profraw_records_fn visit, void *context, hdx_error *err);
