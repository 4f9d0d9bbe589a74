/* A growable array of any type. All zeros is an empty one. The macros evaluate `vec` and counts
   more than once. */
#pragma once

#include "base/env.h"

#define HDX_VEC(type)                                                                              \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count;                                                                              \
        size_t capacity;                                                                           \
    }

typedef HDX_VEC(uint32_t) hdx_u32_vec;
typedef HDX_VEC(uint64_t) hdx_u64_vec;

/* Makes room for `total` items in all. */
#define hdx_vec_reserve(env, vec, total, err)                                                      \
    ((size_t)(total) <= (vec)->capacity                                                            \
         ? HDX_OK                                                                                  \
         : hdx_vec_grow(env, (void *)&(vec)->items, &(vec)->capacity, total, sizeof *(vec)->items, \
                        err))

#define hdx_vec_push(env, vec, value, err)                                                         \
    (hdx_vec_reserve(env, vec, (vec)->count + 1, err) != HDX_OK                                    \
         ? HDX_ERR_MEMORY                                                                          \
         : ((vec)->items[(vec)->count] = (value), (vec)->count++, HDX_OK))

/* Leaves an empty vector. */
#define hdx_vec_free(env, vec)                                                                     \
    (hdx_free(env, (void *)(vec)->items), (vec)->items = NULL, (vec)->count = (vec)->capacity = 0)

/* `compare` is that of qsort(). */
#define hdx_vec_sort(vec, compare)                                                                 \
    hdx_sort_array((void *)(vec)->items, (vec)->count, sizeof *(vec)->items, compare)

hdx_status hdx_vec_grow(const hdx_env *env, void *items_member, size_t *capacity, uint64_t total,
                        size_t item_size, hdx_error *err);

/* qsort() and qsort_r(), but equal items keep their order, and `items` may be NULL when there are
   none. */
void hdx_sort_array(void *items, size_t count, size_t size,
                    int (*compare)(const void *, const void *));
void hdx_sort_array_with(void *items, size_t count, size_t size,
                         int (*compare)(const void *, const void *, void *context), void *context);

int hdx_compare_u64(const void *a, const void *b);

/* How many items begin with a number of at most `most`. They must ascend by that uint64_t. */
#define hdx_vec_count_up_to(vec, most)                                                             \
    hdx_count_up_to((vec)->items, (vec)->count, sizeof *(vec)->items, most)

static inline size_t hdx_count_up_to(const void *items, size_t count, size_t size, uint64_t most)
{
    size_t low = 0;
    for (size_t high = count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (*(const uint64_t *)(const void *)((const char *)items + middle * size) <= most)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}
