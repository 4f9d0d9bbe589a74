/* Turns the sums of a function into what is written: one record for each hash, in their order, with
   the values of each site in theirs. */
#pragma once

#include "counters/model/function.h"

/* What that has left out so far. `(hdx_pgo_losses){.conflicts.env = env}` is nothing. */
typedef struct hdx_pgo_losses {
    uint64_t conflict_count, cut_sites;
    hdx_buffer conflicts; /* a line on each of the first few, with a NUL */
} hdx_pgo_losses;

/* The part of it that leaves nothing out: it only orders the sums. */
void hdx_pgo_function_sort(hdx_pgo_function *function);

/* The part that a finished function needs again after it was packed. Gives the number of sites that
   had more values than a file holds. */
size_t hdx_pgo_function_order_sites(hdx_pgo_function *function);

/* Nothing can be added afterwards. */
hdx_status hdx_pgo_function_finish(hdx_pgo_function *function, hdx_pgo_losses *losses,
                                   hdx_error *err);

void hdx_pgo_losses_tell(const hdx_pgo_losses *losses);

/* Whether any of its records has counted something. */
bool hdx_pgo_function_has_run(const hdx_pgo_function *function);
