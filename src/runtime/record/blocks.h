/* The running session's live blocks, by address. They lie in its journal, so that those of a killed
   process count too. */
#pragma once

#include "runtime/record/session.h"

enum {
    HDX_SHARD_BITS = 8
};

/* The blocks of some stretches of addresses, under one lock. Allocators give each thread stretches
   of its own, so threads seldom meet here. */
typedef struct hdx_shard {
    _Alignas(HDX_CACHE_LINE) hdx_lock lock;
    hdx_block_entry **buckets;
    unsigned bucket_bits;
    unsigned spare_count;
    size_t count;
    hdx_block_entry *spare;  /* a list of unused entries */
    hdx_block_entry *bundle; /* a full list of them, or NULL */
} hdx_shard;

static inline size_t hdx_shard_of(uint64_t address)
{
    return (size_t)((address >> 20) * UINT64_C(0x9e3779b97f4a7c15) >> (64 - HDX_SHARD_BITS));
}

/* All but the last two want the shard's lock, and not the session's. */

/* Gives an unused entry for a block, or NULL if there is no room. */
hdx_block_entry *hdx_shard_take_spare(hdx_shard *shard, hdx_session *session);
void hdx_shard_return_spare(hdx_shard *shard, hdx_session *session, hdx_block_entry *entry);

void hdx_shard_prefetch(const hdx_shard *shard, uint64_t address);

/* Makes sure that a block can be linked, and tells whether there was room. */
bool hdx_shard_reserve(hdx_shard *shard, hdx_session *session);

/* Enters a block whose address is not in use. */
void hdx_shard_link(hdx_shard *shard, const hdx_session *session, hdx_block_entry *block);

/* These give the block at `address`, or NULL. */
hdx_block_entry *hdx_shard_find(const hdx_shard *shard, uint64_t address);
hdx_block_entry *hdx_shard_unlink(hdx_shard *shard, hdx_session *session, uint64_t address);

/* In a sampled session, false means that no block is at `address`, so most frees return at once. */
bool hdx_blocks_may_hold(uint64_t address);
void hdx_blocks_reset_census(void);
