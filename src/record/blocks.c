#include "record/blocks.h"

#include <stdatomic.h>

enum {
    FIRST_BUCKET_BITS = 8,
    CENSUS_BITS = 15
};

/* How many live blocks of a sampled session have each hash. It is not part of the session, since
   it is read without the lock. */
static atomic_uint census[1 << CENSUS_BITS];

/* The blocks of one page get neighbouring hashes, since programs use them together. */
static size_t hash_of(uint64_t address, unsigned bits)
{
    const uint64_t within_page = address & 0xff0;
    const uint64_t mixed = (address - within_page) * UINT64_C(0x9e3779b97f4a7c15) >> (64 - bits);
    return (size_t)(mixed + within_page / 16) & (((size_t)1 << bits) - 1);
}

bool hdx_blocks_may_hold(uint64_t address)
{
    return atomic_load_explicit(&census[hash_of(address, CENSUS_BITS)], memory_order_relaxed) != 0;
}

static void count_in_census(const hdx_session *session, uint64_t address, int change)
{
    if (session->options.sample_bytes)
        atomic_fetch_add_explicit(&census[hash_of(address, CENSUS_BITS)], (unsigned)change,
                                  memory_order_relaxed);
}

static hdx_block_entry *block_at(const hdx_session *session, size_t offset)
{
    return hdx_journal_at(&session->journal, offset);
}

static uint64_t *bucket_of(const hdx_blocks *blocks, uint64_t address)
{
    return &blocks->buckets[hash_of(address, blocks->bucket_bits)];
}

static void link_block(hdx_session *session, size_t offset)
{
    hdx_block_entry *block = block_at(session, offset);
    uint64_t *bucket = bucket_of(&session->index.blocks, block->address);
    block->next = *bucket;
    *bucket = offset;
}

static bool resize(hdx_session *session, unsigned bits)
{
    hdx_blocks *blocks = &session->index.blocks;
    const hdx_blocks old = *blocks;
    uint64_t *buckets = hdx_new_array(session->journal.env, uint64_t, (size_t)1 << bits);
    if (!buckets)
        return false;
    blocks->buckets = buckets;
    blocks->bucket_bits = bits;
    for (size_t i = 0; old.buckets && i < (size_t)1 << old.bucket_bits; i++) {
        for (size_t offset = old.buckets[i]; offset;) {
            const size_t next = block_at(session, offset)->next;
            link_block(session, offset);
            offset = next;
        }
    }
    hdx_free(session->journal.env, old.buckets);
    return true;
}

hdx_status hdx_blocks_open(hdx_session *session, hdx_error *err)
{
    for (size_t i = 0; session->options.sample_bytes && i < HDX_COUNT_OF(census); i++)
        atomic_store_explicit(&census[i], 0, memory_order_relaxed);
    return resize(session, FIRST_BUCKET_BITS) ? HDX_OK : hdx_fail_memory(err);
}

static bool add_spare(hdx_session *session)
{
    static const hdx_block_entry unused;
    if (hdx_journal_reserve(&session->journal, hdx_entry_room(sizeof unused), NULL) != HDX_OK)
        return false;
    session->index.blocks.spare =
        hdx_journal_add(&session->journal, HDX_ENTRY_BLOCK, HDX_BYTES_OF(unused), (hdx_bytes){0});
    return true;
}

bool hdx_blocks_add(hdx_session *session, const hdx_block_entry *block)
{
    hdx_blocks *blocks = &session->index.blocks;
    if (2 * blocks->count >> blocks->bucket_bits && !resize(session, blocks->bucket_bits + 1))
        return false;
    if (!blocks->spare && !add_spare(session))
        return false;
    const size_t offset = blocks->spare;
    hdx_block_entry *entry = block_at(session, offset);
    blocks->spare = entry->next;
    blocks->count++;

    /* The context makes the entry count, so it comes last. */
    *entry = (hdx_block_entry){.weight = block->weight,
                               .size = block->size,
                               .born_at = block->born_at,
                               .address = block->address};
    __atomic_store_n(&entry->context, block->context, __ATOMIC_RELEASE);
    link_block(session, offset);
    count_in_census(session, block->address, 1);
    return true;
}

/* The link that leads to the block at `address`, or the 0 that ends its list. */
static uint64_t *find_link(const hdx_session *session, uint64_t address)
{
    uint64_t *link = bucket_of(&session->index.blocks, address);
    while (*link && block_at(session, *link)->address != address)
        link = &block_at(session, *link)->next;
    return link;
}

hdx_block_entry *hdx_blocks_find(const hdx_session *session, uint64_t address)
{
    const size_t offset = *find_link(session, address);
    return offset ? block_at(session, offset) : NULL;
}

static void end_block(hdx_session *session, uint64_t *link, uint64_t now)
{
    hdx_session_index *index = &session->index;
    const size_t offset = *link;
    hdx_block_entry *block = block_at(session, offset);
    hdx_context_entry *context =
        hdx_journal_at(&session->journal, index->context_offsets.items[block->context - 1]);
    hdx_totals_add_block(&context->totals, block, now);
    block->context = 0;
    *link = block->next;
    block->next = index->blocks.spare;
    index->blocks.spare = offset;
    index->blocks.count--;
    count_in_census(session, block->address, -1);
}

void hdx_blocks_end(hdx_session *session, uint64_t address, uint64_t now)
{
    uint64_t *link = find_link(session, address);
    if (*link)
        end_block(session, link, now);
}

void hdx_blocks_end_all(hdx_session *session, uint64_t now)
{
    const hdx_blocks *blocks = &session->index.blocks;
    for (size_t i = 0; i < (size_t)1 << blocks->bucket_bits; i++)
        while (blocks->buckets[i])
            end_block(session, &blocks->buckets[i], now);
}
