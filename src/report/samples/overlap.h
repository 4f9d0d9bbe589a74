/* How alike two sample profiles are, by the measures of `llvm-profdata overlap`. */
#pragma once

#include "report/print/text.h"
#include "samples/reader/cursor.h"

/* Of the lines at and below a node. Sums wrap, as in LLVM. */
typedef struct hdx_line_totals {
    uint64_t sum, max, hot;
} hdx_line_totals;

hdx_line_totals hdx_total_lines(const hdx_samples_node *nodes, size_t count, uint64_t threshold);

enum {
    HDX_BASE,
    HDX_TEST
};

/* Samples, functions or lines. */
typedef struct hdx_overlap_counts {
    uint64_t all[2], unique[2]; /* indexed by HDX_BASE and HDX_TEST */
    uint64_t both, either;
} hdx_overlap_counts;

typedef struct hdx_function_overlap {
    hdx_overlap_counts samples;
    double similarity;
    bool is_in_base;
    uint64_t max_count; /* in the test profile */
} hdx_function_overlap;

typedef struct hdx_samples_overlap {
    hdx_overlap_counts samples, functions, hot_functions, hot_lines;
    double similarity;
    hdx_function_overlap *by_rank; /* of the test profile; the caller frees it, after any result */
} hdx_samples_overlap;

/* If either profile has no samples, it fills in only `samples.all`. */
hdx_status hdx_compare_samples(const hdx_env *env, hdx_samples_cursor *base,
                               hdx_samples_cursor *test, hdx_samples_overlap *overlap,
                               hdx_error *err);

/* The similarity of the whole programs, from 0 to 1. Both readers must have samples. */
hdx_status hdx_samples_similarity(const hdx_reader *a, const hdx_reader *b, double *similarity,
                                  hdx_error *err);
