#include "runtime/record/blocks.h"

#include <stdatomic.h>

enum {
    ALIGNMENT = 16, /* of most blocks */
    SPACING = 32,   /* the least of those from glibc */
    FIRST_BUCKET_BITS = 8,
    KEPT_BUCKET_BITS = 13, /* in a shard that has become empty */
    CENSUS_BITS = 15,
    BUNDLE = 62 /* the entries that a shard gets or gives up at once */
};

/* How many live blocks of a sampled session have each hash. It is read without a lock. */
static atomic_uint census[1 << CENSUS_BITS];

/* Blocks that are near each other get neighbouring hashes, since programs use them together. Those
   of one stretch, as long as the table covers, seldom get the same. */
static size_t hash_of(uint64_t address, unsigned bits)
{
    const uint64_t mask = ((uint64_t)1 << bits) - 1,
                   within = address & (mask * SPACING | ALIGNMENT);
    const uint64_t mixed = (address - within) * UINT64_C(0x9e3779b97f4a7c15);
    return (size_t)(((mixed >> (64 - bits)) + within / SPACING) & mask);
}

bool hdx_blocks_may_hold(uint64_t address)
{
    return atomic_load_explicit(&census[hash_of(address, CENSUS_BITS)], memory_order_relaxed) != 0;
}

void hdx_blocks_reset_census(void)
{
    for (size_t i = 0; i < HDX_COUNT_OF(census); i++)
        atomic_store_explicit(&census[i], 0, memory_order_relaxed);
}

static void count_in_census(const hdx_session *session, uint64_t address, int change)
{
    if (session->options.sample_bytes)
        atomic_fetch_add_explicit(&census[hash_of(address, CENSUS_BITS)], (unsigned)change,
                                  memory_order_relaxed);
}

/* The session's unused bundles are linked through the `address` of their first entries. */
static hdx_block_entry *take_bundle(hdx_session *session)
{
    static const hdx_block_entry unused[BUNDLE];
    hdx_session_lock(session);
    hdx_block_entry *first = session->index.bundles;
    if (first) {
        session->index.bundles = (hdx_block_entry *)first->address;
    } else {
        first = hdx_session_add_aligned(session, HDX_ENTRY_BLOCKS, HDX_BYTES_OF(unused));
        for (size_t i = 1; first && i < BUNDLE; i++)
            first[i - 1].next = &first[i];
    }
    hdx_session_unlock(session);
    return first;
}

hdx_block_entry *hdx_shard_take_spare(hdx_shard *shard, hdx_session *session)
{
    if (!shard->spare) {
        shard->spare = shard->bundle ? shard->bundle : take_bundle(session);
        shard->bundle = NULL;
        if (!shard->spare)
            return NULL;
        shard->spare_count = BUNDLE;
    }
    hdx_block_entry *entry = shard->spare;
    shard->spare = entry->next;
    shard->spare_count--;
    return entry;
}

void hdx_shard_return_spare(hdx_shard *shard, hdx_session *session, hdx_block_entry *entry)
{
    if (shard->spare_count == BUNDLE) {
        if (shard->bundle) {
            hdx_session_lock(session);
            shard->bundle->address = (uintptr_t)session->index.bundles;
            session->index.bundles = shard->bundle;
            hdx_session_unlock(session);
        }
        shard->bundle = shard->spare;
        shard->spare = NULL;
        shard->spare_count = 0;
    }
    entry->next = shard->spare;
    shard->spare = entry;
    shard->spare_count++;
}

static void push(hdx_block_entry **buckets, unsigned bits, hdx_block_entry *block)
{
    hdx_block_entry **bucket = &buckets[hash_of(block->address, bits)];
    block->next = *bucket;
    *bucket = block;
}

static void replace_buckets(hdx_shard *shard, hdx_session *session, hdx_block_entry **buckets,
                            unsigned bits)
{
    hdx_session_lock(session);
    hdx_free(session->journal.env, (void *)shard->buckets);
    hdx_session_unlock(session);
    shard->buckets = buckets;
    shard->bucket_bits = bits;
}

__attribute__((noinline)) static void grow(hdx_shard *shard, hdx_session *session)
{
    const unsigned bits = shard->buckets ? shard->bucket_bits + 2 : FIRST_BUCKET_BITS;
    hdx_session_lock(session);
    hdx_block_entry **buckets =
        hdx_new_array(session->journal.env, hdx_block_entry *, (size_t)1 << bits);
    hdx_session_unlock(session);
    if (!buckets)
        return;
    for (size_t i = 0; shard->buckets && i < (size_t)1 << shard->bucket_bits; i++) {
        for (hdx_block_entry *block = shard->buckets[i], *next; block; block = next) {
            next = block->next;
            push(buckets, bits, block);
        }
    }
    replace_buckets(shard, session, buckets, bits);
}

void hdx_shard_prefetch(const hdx_shard *shard, uint64_t address)
{
    if (shard->buckets)
        __builtin_prefetch((const void *)&shard->buckets[hash_of(address, shard->bucket_bits)], 1);
}

bool hdx_shard_reserve(hdx_shard *shard, hdx_session *session)
{
    if (!shard->buckets || 2 * shard->count >> shard->bucket_bits)
        grow(shard, session);
    return shard->buckets != NULL;
}

void hdx_shard_link(hdx_shard *shard, const hdx_session *session, hdx_block_entry *block)
{
    push(shard->buckets, shard->bucket_bits, block);
    shard->count++;
    count_in_census(session, block->address, 1);
}

/* The link that leads to the block at `address`, or the NULL that ends its list. */
static hdx_block_entry **find_link(const hdx_shard *shard, uint64_t address)
{
    hdx_block_entry **link = &shard->buckets[hash_of(address, shard->bucket_bits)];
    while (*link && (*link)->address != address)
        link = &(*link)->next;
    return link;
}

hdx_block_entry *hdx_shard_find(const hdx_shard *shard, uint64_t address)
{
    return shard->count ? *find_link(shard, address) : NULL;
}

hdx_block_entry *hdx_shard_unlink(hdx_shard *shard, hdx_session *session, uint64_t address)
{
    hdx_block_entry **link = shard->count ? find_link(shard, address) : NULL;
    hdx_block_entry *block = link ? *link : NULL;
    if (!block)
        return NULL;
    *link = block->next;
    count_in_census(session, address, -1);
    if (--shard->count == 0 && shard->bucket_bits > KEPT_BUCKET_BITS)
        replace_buckets(shard, session, NULL, 0);
    return block;
}
