/* What a merge counts of its contexts, for its summary. */
#pragma once

#include "base/scanner.h"
#include "heap/model/counters.h"

typedef struct hdx_census {
    hdx_thresholds thresholds; /* given by the caller */
    uint64_t contexts;
    uint64_t cold_contexts;
    uint64_t bytes;
} hdx_census;

/* Finds the three values that a census needs, if the counters are usual and those are near. */
static inline bool hdx_census_peek(hdx_bytes packed, uint64_t *values)
{
    if (packed.size < 8 * sizeof(uint32_t) || !hdx_packed_is_usual(packed))
        return false;
    uint32_t ends[HDX_TOTAL_LIFETIME + 1]; /* from that of the varint before each field on */
    ends[1] = hdx_varint_ends(packed.data);
    _Pragma("GCC unroll 16") for (unsigned field = 2; field <= HDX_TOTAL_LIFETIME; field++)
        ends[field] = ends[field - 1] & (ends[field - 1] - 1);
    if (!ends[HDX_TOTAL_LIFETIME])
        return false;
    const uint8_t *count = packed.data + HDX_USUAL_MASK_SIZE;
    const uint8_t *size = packed.data + __builtin_ctz(ends[HDX_TOTAL_SIZE]) + 1;
    const uint8_t *lifetime = packed.data + __builtin_ctz(ends[HDX_TOTAL_LIFETIME]) + 1;
    values[HDX_ALLOC_COUNT] = hdx_load_varint(&count);
    values[HDX_TOTAL_LIFETIME] = hdx_load_varint(&lifetime);
    return hdx_take_short_varint(&size, &values[HDX_TOTAL_SIZE]);
}

/* Counts the context that has these counters, and gives their fields. */
static inline uint32_t hdx_census_count(hdx_census *census, hdx_bytes packed)
{
    const uint32_t fields = hdx_packed_fields(packed);
    uint64_t values[HDX_TOTAL_LIFETIME + 1];
    if (!hdx_census_peek(packed, values)) {
        const uint8_t *at = packed.data;
        (void)hdx_load_varint(&at);
        _Pragma("GCC unroll 16") for (unsigned field = 1; field <= HDX_TOTAL_LIFETIME; field++)
            values[field] = fields & HDX_FIELD_BIT(field) ? hdx_load_varint(&at) : 0;
    }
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
