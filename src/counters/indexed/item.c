#include "counters/indexed/item.h"

#include "base/guid.h"

hdx_status hdx_pgo_check_last_names(hdx_pgo_name_check *check, hdx_error *err)
{
    hdx_bytes names[HDX_PGO_NAMES_AT_A_TIME];
    uint64_t guids[HDX_PGO_NAMES_AT_A_TIME];
    const size_t count = check->count;
    check->count = check->text.size = 0;
    HDX_TRY(hdx_buffer_check(&check->text, err));
    for (size_t i = 0, at = 0; i < count; at += check->sizes[i++])
        names[i] = (hdx_bytes){check->text.data + at, check->sizes[i]};
    if (count)
        hdx_hash_names(names, count, guids);
    for (size_t i = 0; i < count; i++)
        if (guids[i] != check->guids[i] || memchr(names[i].data, 0, names[i].size))
            return hdx_fail_at(err, HDX_ERR_CORRUPT, check->files[i], HDX_PGO_SECTION,
                               HDX_NO_OFFSET,
                               "truncated or damaged: a name disagrees with its hash");
    return HDX_OK;
}

hdx_status hdx_pgo_check_name(hdx_pgo_name_check *check, const hdx_keyed_item *item,
                              const char *file, hdx_error *err)
{
    hdx_put_bytes(&check->text, item->key.data, item->key.size);
    check->sizes[check->count] = item->key.size;
    check->guids[check->count] = item->hash;
    check->files[check->count++] = file;
    if (check->count < HDX_PGO_NAMES_AT_A_TIME && check->text.size < HDX_MIB)
        return HDX_OK;
    return hdx_pgo_check_last_names(check, err);
}
