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

static hdx_status grow_slots(const hdx_env *env, hdx_set *set, hdx_error *err)
{
    const size_t count = set->slot_count ? 2 * set->slot_count : 16;
    slot *slots = hdx_new_array(env, slot, count);
    if (!slots)
        return hdx_fail_memory(err);
    for (size_t i = 0; i < set->slot_count; i++) {
        if (!set->slots[i].id_plus_one)
            continue;
        size_t at = set->slots[i].hash & (count - 1);
        while (slots[at].id_plus_one)
            at = (at + 1) & (count - 1);
        slots[at] = set->slots[i];
    }
    hdx_free(env, set->slots);
    set->slots = slots;
    set->slot_count = count;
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

hdx_status hdx_set_add(const hdx_env *env, hdx_set *set, const void *key, size_t size, uint32_t *id,
                       hdx_error *err)
{
    if (set->ends.count >= set->slot_count / 4 * 3)
        HDX_TRY(grow_slots(env, set, err));
    const hdx_bytes bytes = {key, size};
    const uint32_t hash = hash_of(bytes);
    slot *found = probe(set, bytes, hash);
    if (!found->id_plus_one) {
        HDX_TRY(append(env, set, bytes, err));
        *found = (slot){hash, hdx_set_count(set)};
    }
    if (id)
        *id = found->id_plus_one - 1;
    return HDX_OK;
}

uint32_t hdx_set_find(const hdx_set *set, const void *key, size_t size)
{
    const hdx_bytes bytes = {key, size};
    const uint32_t found = set->slots ? probe(set, bytes, hash_of(bytes))->id_plus_one : 0;
    return found ? found - 1 : HDX_NO_ID;
}

typedef struct ordering {
    const hdx_set *set;
    int (*compare)(hdx_bytes, hdx_bytes);
} ordering;

static int compare_ids(const void *a, const void *b, void *context)
{
    const ordering *by = context;
    return by->compare(hdx_set_member(by->set, *(const uint32_t *)a),
                       hdx_set_member(by->set, *(const uint32_t *)b));
}

static hdx_status copy_in_order(const hdx_env *env, hdx_set *to, const hdx_set *from,
                                const uint32_t *order, hdx_u32_vec *new_ids, hdx_error *err)
{
    const uint32_t count = hdx_set_count(from);
    HDX_TRY(hdx_vec_reserve(env, &to->bytes, from->bytes.count + 1, err));
    HDX_TRY(hdx_vec_reserve(env, &to->ends, count, err));
    if (new_ids) {
        HDX_TRY(hdx_vec_reserve(env, new_ids, count, err));
        new_ids->count = count;
    }
    for (uint32_t i = 0; i < count; i++) {
        const hdx_bytes key = hdx_set_member(from, order[i]);
        uint32_t *id = new_ids ? &new_ids->items[order[i]] : NULL;
        HDX_TRY(hdx_set_add(env, to, key.data, key.size, id, err));
    }
    return HDX_OK;
}

hdx_status hdx_set_sort(const hdx_env *env, hdx_set *set, int (*compare)(hdx_bytes, hdx_bytes),
                        hdx_u32_vec *new_ids, hdx_error *err)
{
    const uint32_t count = hdx_set_count(set);
    uint32_t *order = hdx_new_array(env, uint32_t, count);
    if (!order)
        return hdx_fail_memory(err);
    for (uint32_t i = 0; i < count; i++)
        order[i] = i;
    qsort_r(order, count, sizeof *order, compare_ids, &(ordering){set, compare});

    hdx_set sorted = {0};
    const hdx_status status = copy_in_order(env, &sorted, set, order, new_ids, err);
    hdx_free(env, order);
    hdx_set_free(env, status == HDX_OK ? set : &sorted);
    if (status == HDX_OK)
        *set = sorted;
    return status;
}
