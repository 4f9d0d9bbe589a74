/* A set of byte strings that numbers its members from 0 in order of arrival. With a vector beside
   it, it is a map. All zeros is an empty one.

   Members lie back to back, so a set of structs of one type is also an array of them. Such a struct
   must have no padding. Adding a member moves the others.

   A set that is in order has no hash table. It gets one when a key is added out of turn. */
#pragma once

#include "base/bytes.h"
#include "base/vec.h"

#define HDX_NO_ID UINT32_MAX

/* Only equal bytes may compare as equal. */
typedef int (*hdx_set_order)(hdx_bytes, hdx_bytes);

/* A number of a member, which never falls along an order. */
typedef uint64_t (*hdx_set_key)(hdx_bytes);

typedef struct hdx_set {
    hdx_set_order order; /* that of the members, or NULL */
    HDX_VEC(uint8_t) bytes;
    HDX_VEC(size_t) ends; /* of each member; empty as long as all have `width` bytes */
    size_t width;
    uint32_t count;
    struct hdx_set_slot *slots;
    size_t slot_count;
} hdx_set;

/* Leaves an empty set. */
void hdx_set_free(const hdx_env *env, hdx_set *set);

static inline uint32_t hdx_set_count(const hdx_set *set)
{
    return set->count;
}

static inline hdx_bytes hdx_set_member(const hdx_set *set, uint32_t id)
{
    if (set->ends.count == 0)
        return (hdx_bytes){set->bytes.items + id * set->width, set->width};
    const size_t start = id ? set->ends.items[id - 1] : 0;
    return (hdx_bytes){set->bytes.items + start, set->ends.items[id] - start};
}

#define hdx_set_array(set, type) ((type *)(void *)(set)->bytes.items)

/* Gives the number of `key`, adding a copy if it is new. `id` may be NULL. */
hdx_status hdx_set_add(const hdx_env *env, hdx_set *set, const void *key, size_t size, uint32_t *id,
                       hdx_error *err);

/* The same for many keys of one size, which lie back to back. `ids` may not be NULL. */
hdx_status hdx_set_add_all(const hdx_env *env, hdx_set *set, const void *keys, size_t size,
                           size_t count, uint32_t *ids, hdx_error *err);

/* Adds `key` without looking for it, unless the set has a hash table. If it may be there already,
   the set can only be sorted afterwards; in any case nothing can be found before the next add. */
hdx_status hdx_set_append(const hdx_env *env, hdx_set *set, const void *key, size_t size,
                          uint32_t *id, hdx_error *err);

/* Tells a new set that its keys will probably come in `order`, which may be NULL. */
static inline void hdx_set_expect(hdx_set *set, hdx_set_order order)
{
    if (!set->slots && hdx_set_count(set) == 0)
        set->order = order;
}

/* The number of `key`, or HDX_NO_ID. */
uint32_t hdx_set_find(const hdx_set *set, const void *key, size_t size);

/* Renumbers the members in `order`, and drops repeats. They may have been changed in place before.
   `key`, if not NULL, makes it quicker. `new_ids`, if not NULL, receives the new number of each old
   one. After a failure the set can only be freed. */
hdx_status hdx_set_sort(const hdx_env *env, hdx_set *set, hdx_set_order order, hdx_set_key key,
                        hdx_u32_vec *new_ids, hdx_error *err);

/* The order of a set of uint64_t. */
int hdx_order_u64(hdx_bytes a, hdx_bytes b);
