/* The sum of the runs of one binary. Going from function to function takes many times as long as
   adding one section to another, so they are summed as they lie. Threads may add at once. */
#pragma once

#include "counters/raw/run.h"
#include "port/thread.h"

typedef struct hdx_profraw_sums {
    const hdx_profraw_layout *layout;
    pthread_mutex_t lock;
    uint64_t *counters;
    uint8_t *bitmaps;
    hdx_pgo_tally *sites;

    uint64_t runs;
    uint64_t bound; /* which no counter exceeds */
    bool is_saturated;
} hdx_profraw_sums;

/* About what the sums of such profiles take. */
uint64_t hdx_profraw_sums_size(const hdx_profraw_profile *profile, size_t site_count);

hdx_status hdx_profraw_sums_new(const hdx_profraw_layout *layout,
                                const hdx_profraw_profile *profile, hdx_profraw_sums **out,
                                hdx_error *err);
void hdx_profraw_sums_free(hdx_profraw_sums *sums);

/* `room` has HDX_PROFRAW_WINDOW bytes. `*bound` is a number that no counter of the run exceeds. */
hdx_status hdx_profraw_sums_add(hdx_profraw_sums *sums, const hdx_profraw_run *run, uint64_t weight,
                                uint8_t *room, uint64_t *bound, hdx_error *err);

/* Hands the sums to a sink, function by function. */
hdx_status hdx_profraw_sums_emit(const hdx_profraw_sums *sums, hdx_pgo_sink *sink, hdx_error *err);
