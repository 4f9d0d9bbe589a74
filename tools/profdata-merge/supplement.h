/* The options of --supplement-instr-with-sample. */
#pragma once

#include "common/sample_options.h"

typedef struct supplement_request {
    hdx_samples_options *options; /* which point at the other two, once they are given */
    hdx_inputs *samples;          /* to be freed */
    double zero_share;
} supplement_request;

/* Each takes a supplement_request. */
hdx_status parse_supplement(const char *text, void *target, hdx_error *err);
hdx_status parse_least_counters(const char *text, void *target, hdx_error *err);
hdx_status parse_zero_share(const char *text, void *target, hdx_error *err);

/* clang-format off */
#define SUPPLEMENT_OPTIONS(job)                                                                    \
    {"supplement-instr-with-sample", 0, "FILE", parse_supplement, (job),                           \
     "raise the counters of cold functions that these samples show to be warm"},                   \
    {"suppl-min-size-threshold", 0, "N", parse_least_counters, (job),                              \
     "but not of those with fewer counters; default: 10"},                                         \
    {"zero-counter-threshold", 0, "SHARE", parse_zero_share, (job),                                \
     "only mark those with more of them at 0; default: 0.7"},                                      \
    {"instr-prof-cold-threshold", 0, "N", parse_number, &(job)->options->supplement_cold_count,    \
     "the count up to which they are cold; default: by the summary"}
/* clang-format on */
