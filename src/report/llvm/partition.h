/* Orders functions so that the runs of a program touch few pages early. */
#pragma once

#include "base/vec.h"

#include <heapdex/counters.h>

enum {
    HDX_FUNCTIONS_PER_PAGE = 32 /* a profile does not tell their sizes */
};

/* Fills `order` with the GUID of each function of the traces, once. */
hdx_status hdx_order_functions(const hdx_env *env, const hdx_pgo_trace *traces, size_t count,
                               hdx_u64_vec *order, hdx_error *err);

/* The pages that a trace has touched, summed over its steps and over the traces. A function that
   `order` lacks is no step. */
hdx_status hdx_count_page_faults(const hdx_env *env, const hdx_u64_vec *order,
                                 const hdx_pgo_trace *traces, size_t count, uint64_t *area,
                                 hdx_error *err);
