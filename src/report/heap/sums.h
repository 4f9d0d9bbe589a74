/* What reports add up, and the one table of measures. */
#pragma once

#include "report/print/sums.h"
#include "report/print/text.h"

#include <heapdex/report.h>

enum {
    HDX_MEASURE_KINDS = HDX_MEASURE_TEMPORARY_COUNT + 1,
    HDX_RECORDED_MEASURES = 1 << HDX_MEASURE_PEAK_BYTES | 1 << HDX_MEASURE_LEAKED_BYTES |
                            1 << HDX_MEASURE_TEMPORARY_COUNT
};

_Static_assert((int)HDX_MEASURE_KINDS <= (int)HDX_MAX_MEASURES, "hdx_sums has room for each");

typedef struct hdx_measure_info {
    const char *key;     /* in JSON and CSV */
    const char *heading; /* for people */
    uint32_t fields;     /* those that it takes */
    hdx_phrase (*text)(double amount);
    const char *pprof_type, *pprof_unit;
} hdx_measure_info;

/* Indexed by hdx_measure. */
extern const hdx_measure_info hdx_measures[HDX_MEASURE_KINDS];

/* "cold", "notcold", "hot", "mixed" (some cold, some not), or "" where there is no class. */
const char *hdx_class_name(const hdx_sums *sums);

static inline hdx_phrase hdx_measure_text(const hdx_sums *sums, unsigned measure)
{
    return hdx_measures[measure].text((double)sums->of[measure]);
}
