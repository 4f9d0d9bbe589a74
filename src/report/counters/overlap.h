/* How alike two profiles of counters are: each count is taken as a share of its profile's total,
   and the lesser shares of all pairs add up to a number from 0 to 1. */
#pragma once

#include <heapdex/counters.h>

#include <string.h>

static inline double hdx_pgo_lesser_share(uint64_t a, uint64_t b, double total_a, double total_b)
{
    if (a == 0 || b == 0 || total_a < 1 || total_b < 1)
        return 0;
    const double share_a = (double)a / total_a, share_b = (double)b / total_b;
    return share_a < share_b ? share_a : share_b;
}

/* Whether the counts of two records of one name and hash can be paired. */
static inline bool hdx_pgo_records_match(const hdx_pgo_record *a, const hdx_pgo_record *b)
{
    return a->counter_count == b->counter_count &&
           memcmp(a->site_counts, b->site_counts, sizeof a->site_counts) == 0;
}

/* What two records that match add. */
static inline double hdx_pgo_overlap_score(const hdx_pgo_record *a, const hdx_pgo_record *b,
                                           double total_a, double total_b)
{
    double score = 0;
    for (size_t i = 0; i < a->counter_count; i++)
        score += hdx_pgo_lesser_share(a->counters[i], b->counters[i], total_a, total_b);
    return score;
}
