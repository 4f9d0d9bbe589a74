/* Which frame answers for a stack, and which stacks a report counts. Both are worked out once for
   each chain, so that a stack costs no more than its length in chains. */
#pragma once

#include "report/heap/names.h"
#include "report/heap/walk.h"

#include <heapdex/report.h>

typedef struct hdx_chain_verdict {
    uint32_t culprit; /* its first frame outside the library, or HDX_NO_ID */
    uint32_t marks;   /* the patterns that its functions match */
} hdx_chain_verdict;

/* All zeros is an empty one. */
typedef struct hdx_blame {
    const hdx_catalog *catalog;
    HDX_VEC(hdx_chain_verdict) chains;
    uint32_t patterns; /* those that were given */
} hdx_blame;

/* Also marks the functions that `options->wrappers` matches as the library's. */
hdx_status hdx_blame_init(hdx_blame *blame, hdx_names *names, const hdx_report_options *options,
                          hdx_error *err);
void hdx_blame_free(hdx_blame *blame);

/* Whether `stack` passes the focus and ignore patterns. */
bool hdx_blame_admits(const hdx_blame *blame, const hdx_stack *stack);

/* The first frame outside the library, else the innermost, else HDX_NO_ID. */
uint32_t hdx_blame_frame(const hdx_blame *blame, const hdx_stack *stack);
