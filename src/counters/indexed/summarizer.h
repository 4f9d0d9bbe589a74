/* Works out the summary of any number of records in bounded memory. */
#pragma once

#include "counters/indexed/summary.h"
#include "spool/histogram.h"

/* Set up the histogram, which is to be freed, and zero the rest. It must not move once finished.
   Without a spool for the histogram, it gives only the totals, and needs no finishing. */
typedef struct hdx_pgo_summarizer {
    hdx_histogram histogram;
    hdx_pgo_summary summary;
    hdx_pgo_cutoff cutoffs[HDX_SUMMARY_CUTOFFS];
} hdx_pgo_summarizer;

/* Adds the counters of one record. */
hdx_status hdx_pgo_summarizer_add(hdx_pgo_summarizer *self, const uint64_t *counters, size_t count,
                                  hdx_error *err);

/* Completes `summary`. */
hdx_status hdx_pgo_summarizer_finish(hdx_pgo_summarizer *self, hdx_error *err);
