#include "base/set.h"

#include "base/sort.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

typedef struct hdx_set_slot {
    uint32_t hash;
    uint32_t id_plus_one; /* 0 in a free slot */
} slot;

/* Leaves the numbers above it free for markers such as HDX_NO_ID. */
#define MAX_MEMBERS ((UINT32_C(1) << 31) - 1)

/* So many keys are hashed at a time, so that their slots come from memory side by side. */
#define AHEAD 16

void hdx_set_free(const hdx_env *env, hdx_set *set)
{
    hdx_vec_free(env, &set->bytes);
    hdx_vec_free(env, &set->ends);
    hdx_free(env, set->slots);
    *set = (hdx_set){0};
}

static uint32_t hash_of(hdx_bytes key)
{
    return key.size ? (uint32_t)XXH3_64bits(key.data, key.size) : 0;
}

/* The slot that holds `key`, or the free one where it belongs. */
static slot *probe(const hdx_set *set, hdx_bytes key, uint32_t hash)
{
    for (size_t at = hash;; at++) {
        slot *here = &set->slots[at & (set->slot_count - 1)];
        if (!here->id_plus_one)
            return here;
        if (here->hash == hash &&
            hdx_bytes_compare(hdx_set_member(set, here->id_plus_one - 1), key) == 0)
            return here;
    }
}

static void place(hdx_set *set, slot member)
{
    size_t at = member.hash & (set->slot_count - 1);
    while (set->slots[at].id_plus_one)
        at = (at + 1) & (set->slot_count - 1);
    set->slots[at] = member;
}

static void place_all(hdx_set *set)
{
    slot ahead[AHEAD];
    for (uint32_t done = 0, count; done < hdx_set_count(set); done += count) {
        count = (uint32_t)HDX_MIN(HDX_COUNT_OF(ahead), hdx_set_count(set) - done);
        for (uint32_t i = 0; i < count; i++) {
            ahead[i] = (slot){hash_of(hdx_set_member(set, done + i)), done + i + 1};
            __builtin_prefetch(&set->slots[ahead[i].hash & (set->slot_count - 1)]);
        }
        for (uint32_t i = 0; i < count; i++)
            place(set, ahead[i]);
    }
}

static bool is_full(const hdx_set *set, size_t slot_count)
{
    return set->count >= slot_count / 4 * 3;
}

static hdx_status grow_slots(const hdx_env *env, hdx_set *set, hdx_error *err)
{
    size_t count = 16;
    while (is_full(set, count))
        count *= 2;
    slot *slots = hdx_new_table(env, count, sizeof *slots);
    if (!slots)
        return hdx_fail_memory(err);
    const hdx_set old = *set;
    set->slots = slots;
    set->slot_count = count;
    set->order = NULL;
    if (!old.slots)
        place_all(set);
    for (size_t i = 0; old.slots && i < old.slot_count; i++)
        if (old.slots[i].id_plus_one)
            place(set, old.slots[i]);
    hdx_free(env, old.slots);
    return HDX_OK;
}

static hdx_status list_ends(const hdx_env *env, hdx_set *set, size_t end, hdx_error *err)
{
    HDX_TRY(hdx_vec_reserve(env, &set->ends, (size_t)set->count + 1, err));
    for (; set->ends.count < set->count; set->ends.count++)
        set->ends.items[set->ends.count] = (set->ends.count + 1) * set->width;
    set->ends.items[set->ends.count++] = end;
    return HDX_OK;
}

static hdx_status append(const hdx_env *env, hdx_set *set, hdx_bytes key, hdx_error *err)
{
    if (set->count == MAX_MEMBERS)
        return hdx_fail(err, HDX_ERR_LIMIT, NULL, "more than 2^31 distinct frames, names or sites");
    const size_t end = set->bytes.count + key.size;
    HDX_TRY(hdx_vec_reserve(env, &set->bytes, end + 1, err));
    if (set->count == 0)
        set->width = key.size;
    if (set->ends.count || key.size != set->width)
        HDX_TRY(list_ends(env, set, end, err));
    if (key.size)
        memcpy(set->bytes.items + set->bytes.count, key.data, key.size);
    set->bytes.count = end;
    set->count++;
    return HDX_OK;
}

static hdx_status add_by_hash(const hdx_env *env, hdx_set *set, hdx_bytes key, uint32_t hash,
                              uint32_t *id, hdx_error *err)
{
    if (is_full(set, set->slot_count))
        HDX_TRY(grow_slots(env, set, err));
    slot *found = probe(set, key, hash);
    if (!found->id_plus_one) {
        HDX_TRY(append(env, set, key, err));
        *found = (slot){hash, hdx_set_count(set)};
    }
    if (id)
        *id = found->id_plus_one - 1;
    return HDX_OK;
}

hdx_status hdx_set_add_all(const hdx_env *env, hdx_set *set, const void *keys, size_t size,
                           size_t count, uint32_t *ids, hdx_error *err)
{
    if (!set->slots)
        HDX_TRY(grow_slots(env, set, err));
    for (size_t done = 0, batch; done < count; done += batch) {
        const uint8_t *first = (const uint8_t *)keys + done * size;
        uint32_t hashes[AHEAD];
        batch = HDX_MIN(HDX_COUNT_OF(hashes), count - done);
        for (size_t i = 0; i < batch; i++) {
            hashes[i] = hash_of((hdx_bytes){first + i * size, size});
            __builtin_prefetch(&set->slots[hashes[i] & (set->slot_count - 1)]);
        }
        for (size_t i = 0; i < batch; i++) {
            const uint32_t likely = set->slots[hashes[i] & (set->slot_count - 1)].id_plus_one;
            if (likely)
                __builtin_prefetch(hdx_set_member(set, likely - 1).data);
        }
        for (size_t i = 0; i < batch; i++)
            HDX_TRY(add_by_hash(env, set, (hdx_bytes){first + i * size, size}, hashes[i],
                                &ids[done + i], err));
    }
    return HDX_OK;
}

hdx_status hdx_set_append(const hdx_env *env, hdx_set *set, const void *key, size_t size,
                          uint32_t *id, hdx_error *err)
{
    if (set->slots)
        return hdx_set_add(env, set, key, size, id, err);
    set->order = NULL;
    if (id)
        *id = set->count;
    return append(env, set, (hdx_bytes){key, size}, err);
}

/* Positive if `key` follows all members of a set that is in order, and 0 if it is the last. */
static int compare_with_last(const hdx_set *set, hdx_bytes key)
{
    const uint32_t count = hdx_set_count(set);
    return count ? set->order(key, hdx_set_member(set, count - 1)) : 1;
}

hdx_status hdx_set_add(const hdx_env *env, hdx_set *set, const void *key, size_t size, uint32_t *id,
                       hdx_error *err)
{
    const hdx_bytes bytes = {key, size};
    const int turn = set->order ? compare_with_last(set, bytes) : -1;
    if (turn < 0)
        return add_by_hash(env, set, bytes, hash_of(bytes), id, err);
    if (turn > 0)
        HDX_TRY(append(env, set, bytes, err));
    if (id)
        *id = hdx_set_count(set) - 1;
    return HDX_OK;
}

static uint32_t bisect(const hdx_set *set, hdx_bytes key)
{
    for (uint32_t low = 0, high = hdx_set_count(set); low < high;) {
        const uint32_t middle = low + (high - low) / 2;
        const int side = set->order(key, hdx_set_member(set, middle));
        if (side == 0)
            return middle;
        low = side > 0 ? middle + 1 : low;
        high = side > 0 ? high : middle;
    }
    return HDX_NO_ID;
}

uint32_t hdx_set_find(const hdx_set *set, const void *key, size_t size)
{
    const hdx_bytes bytes = {key, size};
    if (set->order)
        return bisect(set, bytes);
    const uint32_t found = set->slots ? probe(set, bytes, hash_of(bytes))->id_plus_one : 0;
    return found ? found - 1 : HDX_NO_ID;
}

typedef struct sorting {
    const hdx_set *set;
    hdx_set_key key;
} sorting;

static uint64_t key_of(const void *context, uint32_t id)
{
    const sorting *self = context;
    return self->key(hdx_set_member(self->set, id));
}

static int compare_ids(const void *context, uint32_t a, uint32_t b)
{
    const hdx_set *set = ((const sorting *)context)->set;
    return set->order(hdx_set_member(set, a), hdx_set_member(set, b));
}

static bool is_in_order(const hdx_set *set)
{
    for (uint32_t i = 1; i < set->count; i++)
        if (set->order(hdx_set_member(set, i - 1), hdx_set_member(set, i)) >= 0)
            return false;
    return true;
}

/* Gives `to`, which is empty, the members of `from` in the order of `ids`. */
static hdx_status append_in_order(const hdx_env *env, hdx_set *to, const hdx_set *from,
                                  const uint32_t *ids, uint32_t *new_ids, hdx_error *err)
{
    HDX_TRY(hdx_vec_reserve(env, &to->bytes, from->bytes.count + 1, err));
    HDX_TRY(hdx_vec_reserve(env, &to->ends, from->ends.count, err));
    for (uint32_t i = 0; i < from->count; i++) {
        const hdx_bytes member = hdx_set_member(from, ids[i]);
        __builtin_prefetch(hdx_set_member(from, ids[HDX_MIN(i + AHEAD, from->count - 1)]).data);
        if (compare_with_last(to, member) > 0)
            HDX_TRY(append(env, to, member, err));
        if (new_ids)
            new_ids[ids[i]] = to->count - 1;
    }
    return HDX_OK;
}

static hdx_status rearrange(const hdx_env *env, hdx_set *set, hdx_set_key key, uint32_t *new_ids,
                            hdx_error *err)
{
    hdx_set unsorted = *set;
    *set = (hdx_set){.order = unsorted.order};
    const hdx_sort_rules rules = {&(sorting){&unsorted, key}, key ? key_of : NULL, compare_ids};
    uint32_t *ids = hdx_new_array(env, uint32_t, unsorted.count);
    hdx_status status =
        ids ? hdx_sort_ids(env, rules, ids, unsorted.count, err) : hdx_fail_memory(err);
    if (status == HDX_OK)
        status = append_in_order(env, set, &unsorted, ids, new_ids, err);
    hdx_free(env, ids);
    hdx_set_free(env, &unsorted);
    return status;
}

hdx_status hdx_set_sort(const hdx_env *env, hdx_set *set, hdx_set_order order, hdx_set_key key,
                        hdx_u32_vec *new_ids, hdx_error *err)
{
    hdx_free(env, set->slots);
    set->slots = NULL;
    set->slot_count = 0;
    set->order = order;
    if (new_ids) {
        HDX_TRY(hdx_vec_reserve(env, new_ids, set->count, err));
        for (new_ids->count = 0; new_ids->count < set->count; new_ids->count++)
            new_ids->items[new_ids->count] = (uint32_t)new_ids->count;
    }
    return is_in_order(set) ? HDX_OK
                            : rearrange(env, set, key, new_ids ? new_ids->items : NULL, err);
}

int hdx_order_u64(hdx_bytes a, hdx_bytes b)
{
    return hdx_compare_u64(a.data, b.data);
}
