/* Works out the summary of a profile, as LLVM does. */
#pragma once

#include "container/container.h"
#include "samples/model/sorter.h"

#include <heapdex/samples.h>

/* A summary that owns its cut-offs. All zeros is an empty one. */
typedef struct hdx_samples_totals {
    hdx_samples_summary summary;
    HDX_VEC(hdx_samples_cutoff) cutoffs;
} hdx_samples_totals;

hdx_status hdx_samples_add_cutoff(const hdx_env *env, hdx_samples_totals *totals,
                                  hdx_samples_cutoff cutoff, hdx_error *err);

/* The least count of the first cut-off that has at least `share` millionths, or else of the last.
 */
uint64_t hdx_samples_threshold(const hdx_samples_summary *summary, uint64_t share);

/* `flags` are those of the profile. With contexts, those of each function are added up first. */
hdx_status hdx_samples_summarize(const hdx_env *env, hdx_spool *spool, uint32_t flags,
                                 hdx_samples_walk_fn walk, const void *subject,
                                 hdx_samples_totals *totals, hdx_error *err);
