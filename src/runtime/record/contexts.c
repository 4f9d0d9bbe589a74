#include "runtime/record/contexts.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

enum {
    FIRST_SLOTS = 128
};

/* A key is known by 96 bits of its hash. Among 2^32 keys, two share those in one run of 2^33. */
typedef struct slot {
    uint64_t high;
    uint32_t low;
    uint32_t number; /* 0 in an empty one; it is written last */
} slot;

struct hdx_context_table {
    struct hdx_context_table *outgrown;
    size_t mask;
    slot slots[];
};

typedef struct hdx_context_table table;

void hdx_contexts_free(const hdx_env *env, hdx_contexts *contexts)
{
    for (table *each = contexts->table, *next; each; each = next) {
        next = each->outgrown;
        hdx_free(env, each);
    }
    for (size_t i = 0; i < HDX_COUNT_OF(contexts->segments); i++)
        hdx_free(env, (void *)contexts->segments[i]);
}

static inline uint32_t find(const table *in, slot wanted)
{
    for (size_t at = wanted.high; in; at++) {
        const slot *each = &in->slots[at & in->mask];
        const uint32_t number = __atomic_load_n(&each->number, __ATOMIC_ACQUIRE);
        if (!number || (each->high == wanted.high && each->low == wanted.low))
            return number;
    }
    return 0;
}

static void insert(table *into, slot new)
{
    size_t at = new.high & into->mask;
    while (into->slots[at].number)
        at = (at + 1) & into->mask;
    into->slots[at].high = new.high;
    into->slots[at].low = new.low;
    __atomic_store_n(&into->slots[at].number, new.number, __ATOMIC_RELEASE);
}

static bool grow(const hdx_env *env, hdx_contexts *contexts)
{
    table *old = contexts->table;
    const size_t count = old ? 2 * (old->mask + 1) : FIRST_SLOTS;
    table *new = hdx_new_table(env, 1, sizeof *new + count * sizeof(slot));
    if (!new)
        return false;
    new->outgrown = old;
    new->mask = count - 1;
    for (size_t i = 0; old && i <= old->mask; i++)
        if (old->slots[i].number)
            insert(new, old->slots[i]);
    __atomic_store_n(&contexts->table, new, __ATOMIC_RELEASE);
    return true;
}

static bool make_room(const hdx_env *env, hdx_contexts *contexts, uint32_t number)
{
    const unsigned segment = hdx_segment_of(number);
    if (!contexts->segments[segment])
        contexts->segments[segment] = (hdx_context_entry **)hdx_alloc(
            env, (HDX_FIRST_SEGMENT << segment) * sizeof(hdx_context_entry *));
    const bool is_crowded = !contexts->table || number > contexts->table->mask / 2;
    return contexts->segments[segment] && (!is_crowded || grow(env, contexts));
}

static uint32_t add(hdx_session *session, slot new, hdx_bytes key)
{
    static const hdx_context_entry blank;
    const hdx_bytes counters = {(const uint8_t *)&blank, offsetof(hdx_context_entry, identity)};
    hdx_contexts *contexts = &session->index.contexts;
    new.number = contexts->count + 1;
    if (contexts->count >= session->options.max_contexts ||
        !make_room(session->journal.env, contexts, new.number))
        return 0;
    hdx_context_entry *entry = hdx_session_add(session, HDX_ENTRY_CONTEXT, counters, key);
    if (!entry)
        return 0;
    *hdx_context_place(contexts, new.number) = entry;
    __atomic_store_n(&contexts->count, new.number, __ATOMIC_RELEASE);
    insert(contexts->table, new);
    return new.number;
}

uint32_t hdx_context_number(hdx_session *session, const hdx_context_key *key)
{
    const hdx_contexts *contexts = &session->index.contexts;
    const hdx_bytes bytes = {(const uint8_t *)key + offsetof(hdx_context_key, identity),
                             sizeof key->identity + key->depth * sizeof *key->frames};
    const XXH128_hash_t hash = XXH3_128bits(bytes.data, bytes.size);
    const slot wanted = {hash.high64, (uint32_t)hash.low64, 0};
    uint32_t number = find(__atomic_load_n(&contexts->table, __ATOMIC_ACQUIRE), wanted);
    if (number)
        return number;
    hdx_session_lock(session);
    number = find(contexts->table, wanted);
    number = number ? number : add(session, wanted, bytes);
    hdx_session_unlock(session);
    return number;
}
