/* Adds the counters of runs to the store. Going from function to function takes several times as
   long as adding one section to another, so the runs of one binary are first summed as they lie. */
#pragma once

#include "counters/raw_layout.h"

/* The sum of some runs' sections of counters. All zeros is an empty one. */
typedef struct hdx_profraw_sums {
    uint32_t *words; /* half as wide as the counters, which seldom need more */
    uint64_t bound;  /* which none of them exceeds */
} hdx_profraw_sums;

/* All bits that are set in any word of the section: no counter is larger. */
uint64_t hdx_profraw_bound(const hdx_profraw_profile *profile);

/* Adds a run to `sums` if they can hold it, and else, or if they are NULL, to the store. */
hdx_status hdx_profraw_add_counters(const hdx_profraw_layout *layout,
                                    const hdx_profraw_profile *profile, uint64_t bound,
                                    uint64_t weight, hdx_profraw_sums *sums, hdx_pgo_store *store,
                                    hdx_error *err);

/* Moves the sums into the store, and leaves them empty. */
void hdx_profraw_flush(const hdx_profraw_layout *layout, hdx_profraw_sums *sums,
                       hdx_pgo_store *store);
