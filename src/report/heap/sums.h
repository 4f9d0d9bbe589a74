/* What reports add up, and the one table of measures. */
#pragma once

#include "report/print/text.h"

#include <heapdex/report.h>

enum {
    HDX_MEASURE_KINDS = HDX_MEASURE_TEMPORARY_COUNT + 1,
    HDX_RECORDED_MEASURES = 1 << HDX_MEASURE_PEAK_BYTES | 1 << HDX_MEASURE_LEAKED_BYTES |
                            1 << HDX_MEASURE_TEMPORARY_COUNT
};

typedef struct hdx_measure_info {
    const char *key;     /* in JSON and CSV */
    const char *heading; /* for people */
    uint32_t fields;     /* those that it takes */
    hdx_phrase (*text)(double amount);
    const char *pprof_type, *pprof_unit;
} hdx_measure_info;

/* Indexed by hdx_measure. */
extern const hdx_measure_info hdx_measures[HDX_MEASURE_KINDS];

/* A set of measures is a mask. */
static inline bool hdx_has_measure(uint32_t measures, unsigned measure)
{
    return measures >> measure & 1;
}

/* All zeros is an empty one. */
typedef struct hdx_sums {
    uint64_t of[HDX_MEASURE_KINDS];
    uint64_t contexts;
    uint32_t classes; /* a bit for the hdx_hotness of each stack */
} hdx_sums;

static inline void hdx_sums_add(hdx_sums *sums, const hdx_sums *more)
{
    for (unsigned measure = 0; measure < HDX_MEASURE_KINDS; measure++)
        sums->of[measure] = hdx_saturating_add(sums->of[measure], more->of[measure]);
    sums->contexts += more->contexts;
    sums->classes |= more->classes;
}

/* "cold", "notcold", "hot", "mixed" (some cold, some not), or "" where there is no class. */
const char *hdx_class_name(const hdx_sums *sums);

static inline hdx_phrase hdx_measure_text(const hdx_sums *sums, unsigned measure)
{
    return hdx_measures[measure].text((double)sums->of[measure]);
}
