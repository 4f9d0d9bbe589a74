/* The indexed inputs of a merge. They stay open, and are read only when they are added up: all at
   the end if they are few, and else group by group. Calls must not overlap.

   So one may turn out to be damaged halfway. What was made of its group is then thrown away, and
   made again without it. */
#pragma once

#include "counters/indexed/union.h"
#include "counters/merge/profile.h"
#include "kind/merger.h"

/* Set the first two members, and zero the rest. */
typedef struct hdx_pgo_shards {
    hdx_merge_job *job;
    hdx_pgo_profile *profile;
    HDX_VEC(hdx_pgo_shard *) open;
    uint64_t rejected;
} hdx_pgo_shards;

/* Checks what lies around the table, or with `checks_all` everything. Threads may do so at once.
   After any result, `*out` is to be freed unless it is added. */
hdx_status hdx_pgo_shard_open(const hdx_env *env, const hdx_merge_input *input, bool checks_all,
                              hdx_pgo_shard **out, hdx_error *err);
void hdx_pgo_shard_free(const hdx_env *env, hdx_pgo_shard *shard);

/* Takes `*shard` over, and leaves NULL. */
hdx_status hdx_pgo_shards_add(hdx_pgo_shards *self, hdx_pgo_shard **shard, hdx_error *err);

/* Gathers the profile: the shards, and whatever its collector has. */
hdx_status hdx_pgo_shards_gather(hdx_pgo_shards *self, hdx_error *err);

void hdx_pgo_shards_free(hdx_pgo_shards *self);
