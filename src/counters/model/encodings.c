#include "counters/model/encodings.h"

#include "container/container.h"

#include <zlib.h>

enum {
    WORD = 8,
    MOST_DEFLATION = 1032
};

static hdx_status scan_kind(const hdx_env *env, hdx_scanner *in, hdx_byte_order order, size_t count,
                            hdx_pgo_sites *sites, hdx_error *err)
{
    const uint8_t *sizes = hdx_scan_take(in, (count + WORD - 1) / WORD * WORD);
    if (!sizes)
        return HDX_OK;
    HDX_TRY(hdx_vec_reserve(env, &sites->sizes, sites->sizes.count + count, err));
    size_t total = 0;
    for (size_t i = 0; i < count; i++)
        total += sites->sizes.items[sites->sizes.count++] = sizes[i];
    const uint8_t *at =
        hdx_scan_take(in, (size_t)hdx_scan_fits(in, total, sizeof(hdx_pgo_value)) * 2 * WORD);
    if (!at || !hdx_scan_ok(in))
        return HDX_OK;
    HDX_TRY(hdx_vec_reserve(env, &sites->values, sites->values.count + total, err));
    for (; total; total--, at += sizeof(hdx_pgo_value))
        sites->values.items[sites->values.count++] = (hdx_pgo_value){
            hdx_load_ordered(at, WORD, order), hdx_load_ordered(at + WORD, WORD, order)};
    return HDX_OK;
}

hdx_status hdx_pgo_scan_sites(const hdx_env *env, hdx_scanner *in, hdx_byte_order order,
                              hdx_pgo_sites *sites, uint32_t counts[HDX_PGO_VALUE_KINDS],
                              hdx_error *err)
{
    const uint64_t start = hdx_scan_offset(in), size = hdx_scan_ordered(in, 4, order);
    uint64_t kinds_left = hdx_scan_ordered(in, 4, order);
    memset(counts, 0, HDX_PGO_VALUE_KINDS * sizeof *counts);
    for (uint64_t least = 0; kinds_left && hdx_scan_ok(in); kinds_left--) {
        const uint64_t kind = hdx_scan_ordered(in, 4, order);
        const uint64_t count = hdx_scan_fits(in, hdx_scan_ordered(in, 4, order), 1);
        if (!hdx_scan_require(in, least <= kind && kind < HDX_PGO_VALUE_KINDS,
                              "a kind of value is unknown or out of order"))
            break;
        least = kind + 1;
        counts[kind] = (uint32_t)count;
        HDX_TRY(scan_kind(env, in, order, (size_t)count, sites, err));
    }
    (void)hdx_scan_require(in, hdx_scan_offset(in) - start == size,
                           "a value profile does not have its stated size");
    return HDX_OK;
}

/* A linker may put zeros between the blocks of two object files. */
bool hdx_pgo_scan_name_block(hdx_scanner *in, hdx_pgo_name_block *block)
{
    uint64_t size = 0;
    while (size == 0 && hdx_scan_left(in))
        size = hdx_scan_varint(in);
    if (size == 0)
        return false;
    const uint64_t packed_size = hdx_scan_varint(in);
    const size_t stored_size = (size_t)hdx_scan_fits(in, packed_size ? packed_size : size, 1);
    *block = (hdx_pgo_name_block){
        {hdx_scan_take(in, stored_size), stored_size}, (size_t)size, packed_size > 0};
    return hdx_scan_require(in, size / MOST_DEFLATION <= stored_size && size < SIZE_MAX,
                            "the names cannot have their stated size");
}

hdx_status hdx_pgo_unpack_names(hdx_scanner *in, hdx_pgo_name_block block, hdx_inflate_fn inflate,
                                void *context, hdx_buffer *names, hdx_error *err)
{
    uint8_t *room = hdx_buffer_reserve(names, block.size + 1);
    const hdx_status status = !room             ? HDX_ERR_MEMORY
                              : block.is_packed ? inflate(context, block.stored, room, block.size)
                                                : HDX_OK;
    if (status == HDX_ERR_MEMORY)
        return hdx_fail_memory(err);
    if (!block.is_packed)
        memcpy(room, block.stored.data, block.size);
    if (!hdx_scan_require(in, status == HDX_OK, "the names do not decompress") ||
        !hdx_scan_require(in, !memchr(room, 0, block.size), "a name holds a zero byte"))
        return HDX_OK;
    for (size_t i = 0; i < block.size; i++)
        room[i] = room[i] == HDX_NAME_SEPARATOR ? 0 : room[i];
    room[block.size] = 0;
    names->size += block.size + 1;
    return HDX_OK;
}

static hdx_status inflate_with_zlib(void *context, hdx_bytes packed, uint8_t *into, size_t size)
{
    (void)context;
    uLongf unpacked = (uLongf)size;
    const int result = uncompress(into, &unpacked, packed.data, (uLong)packed.size);
    if (result == Z_OK && unpacked == size)
        return HDX_OK;
    return result == Z_MEM_ERROR ? HDX_ERR_MEMORY : HDX_ERR_CORRUPT;
}

static hdx_status add_names(hdx_set *set, const hdx_buffer *names, hdx_error *err)
{
    for (size_t at = 0, size; at < names->size; at += size) {
        size = strlen((const char *)names->data + at) + 1;
        if (size > 1)
            HDX_TRY(hdx_set_add(names->env, set, names->data + at, size, NULL, err));
    }
    return HDX_OK;
}

hdx_status hdx_pgo_scan_names(const hdx_env *env, hdx_scanner *in, hdx_set *set, hdx_error *err)
{
    hdx_buffer names = {.env = env};
    hdx_status status = HDX_OK;
    for (hdx_pgo_name_block block; status == HDX_OK && hdx_pgo_scan_name_block(in, &block);) {
        names.size = 0;
        status = hdx_pgo_unpack_names(in, block, inflate_with_zlib, NULL, &names, err);
        if (status == HDX_OK)
            status = add_names(set, &names, err);
    }
    hdx_buffer_free(&names);
    return status == HDX_OK ? hdx_scan_check(in, "names", err) : status;
}

bool hdx_pgo_scan_binary_id(hdx_scanner *in, hdx_byte_order order, hdx_bytes *id)
{
    if (!hdx_scan_left(in))
        return false;
    const uint64_t size = hdx_scan_ordered(in, WORD, order);
    if (!hdx_scan_require(in, size <= hdx_scan_left(in), "not enough data to read binary id data"))
        return false;
    id->size = (size_t)size;
    id->data = hdx_scan_take(in, (id->size + WORD - 1) / WORD * WORD);
    return hdx_scan_require(in, id->size > 0, "a binary id is empty");
}
