#include "base/set.h"

#include <stdlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

typedef struct hdx_set_slot {
    uint32_t hash;
    uint32_t id_plus_one; /* 0 in a free slot */
} slot;

/* Leaves the numbers above it free for markers such as HDX_NO_ID. */
#define MAX_MEMBERS (UINT32_C(1) << 31)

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

/* Hashes a few members ahead, so that their slots come from memory side by side. */
static void place_all(hdx_set *set)
{
    slot ahead[16];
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
    return set->ends.count >= slot_count / 4 * 3;
}

static hdx_status grow_slots(const hdx_env *env, hdx_set *set, hdx_error *err)
{
    size_t count = 16;
    while (is_full(set, count))
        count *= 2;
    slot *slots = hdx_new_array(env, slot, count);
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

static hdx_status append(const hdx_env *env, hdx_set *set, hdx_bytes key, hdx_error *err)
{
    if (set->ends.count == MAX_MEMBERS)
        return hdx_fail(err, HDX_ERR_LIMIT, NULL, "more than 2^31 distinct frames, names or sites");
    const size_t end = set->bytes.count + key.size;
    HDX_TRY(hdx_vec_reserve(env, &set->bytes, end + 1, err));
    HDX_TRY(hdx_vec_push(env, &set->ends, end, err));
    if (key.size)
        memcpy(set->bytes.items + set->bytes.count, key.data, key.size);
    set->bytes.count = end;
    return HDX_OK;
}

static hdx_status add_by_hash(const hdx_env *env, hdx_set *set, hdx_bytes key, uint32_t *id,
                              hdx_error *err)
{
    if (is_full(set, set->slot_count))
        HDX_TRY(grow_slots(env, set, err));
    const uint32_t hash = hash_of(key);
    slot *found = probe(set, key, hash);
    if (!found->id_plus_one) {
        HDX_TRY(append(env, set, key, err));
        *found = (slot){hash, hdx_set_count(set)};
    }
    if (id)
        *id = found->id_plus_one - 1;
    return HDX_OK;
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
        return add_by_hash(env, set, bytes, id, err);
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

/* Gives `to`, which is empty, the members of `from` in the order of `ids`. */
static hdx_status append_all(const hdx_env *env, hdx_set *to, const hdx_set *from,
                             const uint32_t *ids, hdx_error *err)
{
    HDX_TRY(hdx_vec_reserve(env, &to->bytes, from->bytes.count + 1, err));
    HDX_TRY(hdx_vec_reserve(env, &to->ends, from->ends.count, err));
    for (uint32_t i = 0; i < hdx_set_count(from); i++)
        HDX_TRY(append(env, to, hdx_set_member(from, ids[i]), err));
    return HDX_OK;
}

static bool is_in_order(const hdx_set *set)
{
    for (uint32_t i = 1; i < hdx_set_count(set); i++)
        if (set->order(hdx_set_member(set, i - 1), hdx_set_member(set, i)) > 0)
            return false;
    return true;
}

static int compare_ids(const void *a, const void *b, void *context)
{
    const hdx_set *set = context;
    return set->order(hdx_set_member(set, *(const uint32_t *)a),
                      hdx_set_member(set, *(const uint32_t *)b));
}

/* Moves the members into their order, and `ids` with them. */
static hdx_status rearrange(const hdx_env *env, hdx_set *set, uint32_t *ids, hdx_error *err)
{
    qsort_r(ids, hdx_set_count(set), sizeof *ids, compare_ids, set);
    hdx_set unsorted = *set;
    *set = (hdx_set){.order = unsorted.order};
    const hdx_status status = append_all(env, set, &unsorted, ids, err);
    hdx_set_free(env, &unsorted);
    return status;
}

hdx_status hdx_set_sort(const hdx_env *env, hdx_set *set, hdx_set_order order, hdx_u32_vec *new_ids,
                        hdx_error *err)
{
    hdx_free(env, set->slots);
    set->slots = NULL;
    set->slot_count = 0;
    set->order = order;
    const uint32_t count = hdx_set_count(set);
    if (new_ids)
        HDX_TRY(hdx_vec_reserve(env, new_ids, count, err));
    uint32_t *old_ids = hdx_new_array(env, uint32_t, count);
    if (!old_ids)
        return hdx_fail_memory(err);
    for (uint32_t i = 0; i < count; i++)
        old_ids[i] = i;
    const hdx_status status = is_in_order(set) ? HDX_OK : rearrange(env, set, old_ids, err);
    if (new_ids) {
        new_ids->count = count;
        for (uint32_t i = 0; i < count; i++)
            new_ids->items[old_ids[i]] = i;
    }
    hdx_free(env, old_ids);
    return status;
}

int hdx_order_u64(hdx_bytes a, hdx_bytes b)
{
    return hdx_compare_u64(a.data, b.data);
}
