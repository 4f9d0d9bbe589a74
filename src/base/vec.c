#include "base/vec.h"

#include "base/bytes.h"

#include <stdlib.h>

hdx_status hdx_vec_grow(const hdx_env *env, void *items_member, size_t *capacity, size_t total,
                        size_t item_size, hdx_error *err)
{
    const size_t wanted = HDX_MAX(total, *capacity + *capacity / 2 + 2);
    void *items;
    memcpy((void *)&items, items_member, sizeof items);
    items = hdx_realloc(env, items, hdx_saturating_multiply(wanted, item_size));
    if (!items)
        return hdx_fail_memory(err);
    memcpy(items_member, (const void *)&items, sizeof items);
    *capacity = wanted;
    return HDX_OK;
}

void hdx_sort_array(void *items, size_t count, size_t size,
                    int (*compare)(const void *, const void *))
{
    if (count > 1)
        qsort(items, count, size, compare);
}

int hdx_compare_u64(const void *a, const void *b)
{
    return HDX_ORDER(*(const uint64_t *)a, *(const uint64_t *)b);
}
