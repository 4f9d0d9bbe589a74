#include "base/vec.h"

#include "base/bytes.h"

hdx_status hdx_vec_grow(const hdx_env *env, void *items_member, size_t *capacity, uint64_t total,
                        size_t item_size, hdx_error *err)
{
    const size_t wanted = HDX_MAX(hdx_size_of(total), *capacity + *capacity / 2 + 2);
    void *items;
    memcpy((void *)&items, items_member, sizeof items);
    items = hdx_realloc(env, items, hdx_saturating_multiply(wanted, item_size));
    if (!items)
        return hdx_fail_memory(err);
    memcpy(items_member, (const void *)&items, sizeof items);
    *capacity = wanted;
    return HDX_OK;
}

int hdx_compare_u64(const void *a, const void *b)
{
    return HDX_ORDER(*(const uint64_t *)a, *(const uint64_t *)b);
}
