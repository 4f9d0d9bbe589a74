/* What a merge counts of its contexts, for its summary. */
#pragma once

#include "heap/model/counters.h"

typedef struct hdx_census {
    hdx_thresholds thresholds; /* given by the caller */
    uint64_t contexts;
    uint64_t cold_contexts;
    uint64_t bytes;
} hdx_census;

/* Counts the context that has these counters, and gives their fields. */
static inline uint32_t hdx_census_count(hdx_census *census, hdx_bytes packed)
{
    const uint8_t *at = packed.data;
    const uint32_t fields = (uint32_t)hdx_load_varint(&at);
    uint64_t values[HDX_TOTAL_LIFETIME + 1];
    _Pragma("GCC unroll 16") for (unsigned field = 1; field <= HDX_TOTAL_LIFETIME; field++)
        values[field] = fields & HDX_FIELD_BIT(field) ? hdx_load_varint(&at) : 0;
    census->contexts++;
    census->bytes = hdx_saturating_add(census->bytes, values[HDX_TOTAL_SIZE]);
    /* Few contexts live nearly long enough to be worth a closer look. */
    const double least_ms = census->thresholds.cold_lifetime * 999;
    if ((double)values[HDX_TOTAL_LIFETIME] >= least_ms * (double)values[HDX_ALLOC_COUNT]) {
        hdx_counters counters;
        hdx_counters_unpack(packed, &counters);
        census->cold_contexts += hdx_classify(&counters, &census->thresholds) == HDX_COLD;
    }
    return fields;
}
