/* The summary of an indexed file, from which a compiler tells which counts are hot. */
#pragma once

#include "base/vec.h"
#include "container/container.h"

/* A summary with its cut-offs. All zeros is an empty one. */
typedef struct hdx_pgo_stored_summary {
    hdx_pgo_summary summary;
    HDX_VEC(hdx_pgo_cutoff) cutoffs;
} hdx_pgo_stored_summary;

/* After any result, `cutoffs` is to be freed. */
hdx_status hdx_pgo_summary_read(const hdx_env *env, const hdx_file *file, hdx_extent extent,
                                hdx_pgo_stored_summary *stored, hdx_error *err);

void hdx_pgo_summary_put(const hdx_pgo_summary *summary, hdx_buffer *out);

/* Sets the thresholds from the cut-offs. */
void hdx_pgo_summary_set_thresholds(hdx_pgo_summary *summary);
