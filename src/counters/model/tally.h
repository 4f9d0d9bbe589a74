/* The values that one site has seen, summed over any number of records, at a constant cost for
   each. They stay in the order of their arrival. All zeros is an empty one.

   Targets that are unknown all have the value 0. They stay apart, lest their sum pass for a
   frequent target, and are paired by rank: until the tally is finished, each has a value that
   stands for its rank. Those values may be added to another tally like any other. */
#pragma once

#include "base/env.h"
#include "counters/model/count.h"

#include <heapdex/counters.h>

enum {
    HDX_PGO_MAX_SITE_VALUES = 255 /* in a file */
};

typedef struct hdx_pgo_tally {
    hdx_pgo_value *values; /* those of a large one are followed by a hash table of their places */
    uint32_t count, capacity;
} hdx_pgo_tally;

void hdx_pgo_tally_free(const hdx_env *env, hdx_pgo_tally *tally);

/* Empties it, and keeps its room if that is small. */
void hdx_pgo_tally_clear(const hdx_env *env, hdx_pgo_tally *tally);

/* Sets `*is_saturated` if a count saturates. A site has no more unknown targets than a file holds.
 */
hdx_status hdx_pgo_tally_add(const hdx_env *env, hdx_pgo_tally *tally, size_t kind,
                             hdx_pgo_site site, uint64_t weight, bool *is_saturated,
                             hdx_error *err);

/* Puts the most frequent first, and keeps as many as a file holds; tells whether that left any out.
   As in LLVM, equal counts keep their order unless `is_sum`, and then go by their values.
   Afterwards the tally can only be read, cleared or freed. */
bool hdx_pgo_tally_finish(hdx_pgo_tally *tally, size_t kind, bool is_sum);

static inline hdx_pgo_site hdx_pgo_tally_site(const hdx_pgo_tally *tally)
{
    return (hdx_pgo_site){tally->values, tally->count};
}

/* Whether a site of a file lists one value twice. */
bool hdx_pgo_site_has_repeat(hdx_pgo_site site);
