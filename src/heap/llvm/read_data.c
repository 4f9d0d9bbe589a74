#include "heap/llvm/read_data.h"

#include <zlib.h>

#define SECTION "data access"
#define WINDOW_SIZE (16 * HDX_KIB)

enum {
    MAX_TEXT_SIZE = 1 << 30,
    MAX_ZLIB_GROWTH = 1032, /* no valid stream does better */
    LOCATION_SIZE = 12,
    LEAST_SAMPLED_SIZE = 25
};

void hdx_llvm_data_close(hdx_llvm_data *data)
{
    const hdx_env *env = data->pages->env;
    hdx_scan_close(&data->in);
    hdx_buffer_free(&data->text);
    hdx_vec_free(env, &data->name_starts);
    hdx_vec_free(env, &data->locations);
}

static hdx_status inflate_text(hdx_scanner *in, hdx_bytes packed, uint8_t *text, size_t size,
                               hdx_error *err)
{
    uLongf got = (uLongf)size;
    const int result = uncompress(text, &got, packed.data, (uLong)HDX_MIN(packed.size, UINT32_MAX));
    if (result == Z_MEM_ERROR)
        return hdx_fail_memory(err);
    hdx_scan_require(in, result == Z_OK && got == size, "the names do not decompress");
    return HDX_OK;
}

/* Appends one run of names, and a separator. */
static hdx_status read_text(hdx_llvm_data *data, hdx_error *err)
{
    hdx_scanner *in = &data->in;
    const uint64_t size = hdx_scan_varint(in), packed_size = hdx_scan_varint(in);
    const size_t stored_size = hdx_scan_fits(in, packed_size ? packed_size : size, 1);
    hdx_scan_require(in, size / MAX_ZLIB_GROWTH <= stored_size, "the names do not decompress");
    HDX_TRY(hdx_scan_check(in, SECTION, err));
    if (size >= MAX_TEXT_SIZE - data->text.size)
        return hdx_fail(err, HDX_ERR_LIMIT, in->name,
                        "its data-access names pass the limit of %d bytes", MAX_TEXT_SIZE);
    const hdx_bytes stored = {hdx_scan_take(in, stored_size), stored_size};
    HDX_TRY(hdx_scan_check(in, SECTION, err));
    uint8_t *text = hdx_buffer_extend(&data->text, size + 1);
    if (!text)
        return hdx_fail_memory(err);
    text[size] = HDX_NAME_SEPARATOR;
    if (packed_size)
        return inflate_text(in, stored, text, (size_t)size, err);
    if (size)
        memcpy(text, stored.data, (size_t)size);
    return HDX_OK;
}

static hdx_status split_names(hdx_llvm_data *data, uint64_t count, hdx_error *err)
{
    hdx_buffer *text = &data->text;
    size_t start = 0;
    for (size_t at = 0; at < text->size && data->name_starts.count < count; at++) {
        if (!hdx_scan_require(&data->in, text->data[at] != 0, "a name contains a zero byte"))
            break;
        if (text->data[at] != HDX_NAME_SEPARATOR)
            continue;
        text->data[at] = 0;
        HDX_TRY(hdx_vec_push(text->env, &data->name_starts, (uint32_t)start, err));
        start = at + 1;
    }
    hdx_scan_require(&data->in, data->name_starts.count == count && start == text->size,
                     "the names disagree with their count");
    return HDX_OK;
}

static hdx_status read_names(hdx_llvm_data *data, hdx_error *err)
{
    hdx_scanner *in = &data->in;
    data->indexed_count = hdx_scan_u64(in);
    const uint64_t count = hdx_saturating_add(data->indexed_count, hdx_scan_u64(in));
    const uint64_t size = hdx_scan_fits(in, hdx_scan_u64(in), 1);
    const uint64_t end = hdx_scan_offset(in) + size;
    hdx_scan_require(in, count / MAX_ZLIB_GROWTH <= size, "the names disagree with their count");
    while (hdx_scan_ok(in) && hdx_scan_offset(in) < end)
        HDX_TRY(read_text(data, err));
    hdx_scan_require(in, hdx_scan_offset(in) == end, "the names run past their block");
    hdx_scan_skip(in, -size % 8);
    HDX_TRY(hdx_scan_check(in, SECTION, err));
    return split_names(data, count, err);
}

static void begin_kind(hdx_llvm_data *data, hdx_data_kind kind)
{
    hdx_scanner *in = &data->in;
    data->kind = kind;
    if (kind == HDX_DATA_COLD_SYMBOL) {
        data->left = data->name_starts.count - data->indexed_count;
        return;
    }
    const bool is_cold = kind == HDX_DATA_COLD_LITERAL;
    hdx_scan_seek(in, is_cold ? data->cold_literals : data->sampled);
    data->left = hdx_scan_fits(in, hdx_scan_u64(in), is_cold ? 8 : LEAST_SAMPLED_SIZE);
}

static hdx_status open_data(hdx_llvm_data *data, hdx_error *err)
{
    const hdx_llvm_map *map = data->map;
    hdx_scanner *in = &data->in;
    hdx_llvm_data_close(data); /* what an earlier try left */
    data->text.env = data->pages->env;
    *in = hdx_scan_file(data->pages->env, map->file, map->data_access.start, map->data_access.end,
                        WINDOW_SIZE);
    HDX_TRY(read_names(data, err));
    data->cold_literals = hdx_scan_offset(in);
    hdx_scan_skip(in, 8 * hdx_scan_fits(in, hdx_scan_u64(in), 8));
    data->sampled = hdx_scan_offset(in);
    begin_kind(data, HDX_DATA_SAMPLED_LITERAL);
    HDX_TRY(hdx_scan_check(in, SECTION, err));
    data->is_open = true;
    return HDX_OK;
}

static const char *name_at(const hdx_llvm_data *data, uint64_t number)
{
    return (const char *)data->text.data + data->name_starts.items[number];
}

static const char *indexed_name(hdx_llvm_data *data, uint64_t number)
{
    if (!hdx_scan_require(&data->in, number < data->indexed_count, "a name's number is too large"))
        return "";
    const hdx_u32_vec *starts = &data->name_starts;
    const size_t end = number + 1 < starts->count ? starts->items[number + 1] : data->text.size;
    data->pages->effort += (end - starts->items[number]) / 8;
    return name_at(data, number);
}

/* Literals and symbols share one list, which is read once for each. */
static hdx_status read_sampled(hdx_llvm_data *data, hdx_error *err)
{
    hdx_scanner *in = &data->in;
    hdx_data_entry *entry = &data->entry;
    const uint64_t subject = hdx_scan_u64(in), is_literal = hdx_scan_u8(in);
    hdx_scan_require(in, is_literal <= 1, "a flag is not 0 or 1");
    entry->kind = is_literal ? HDX_DATA_SAMPLED_LITERAL : HDX_DATA_SAMPLED_SYMBOL;
    if (is_literal)
        entry->hash = subject;
    else
        entry->symbol = indexed_name(data, subject);
    entry->access_count = hdx_scan_u64(in);
    entry->location_count = hdx_scan_fits(in, hdx_scan_u64(in), LOCATION_SIZE);
    HDX_TRY(hdx_vec_reserve(data->pages->env, &data->locations, entry->location_count, err));
    entry->locations = data->locations.items;
    for (size_t i = 0; i < entry->location_count; i++) {
        data->locations.items[i].file = indexed_name(data, hdx_scan_u64(in));
        data->locations.items[i].line = hdx_scan_u32(in);
    }
    return HDX_OK;
}

static hdx_status read_entry(hdx_llvm_data *data, hdx_error *err)
{
    data->entry = (hdx_data_entry){.kind = data->kind};
    if (data->kind == HDX_DATA_COLD_SYMBOL)
        data->entry.symbol = name_at(data, data->name_starts.count - data->left);
    else if (data->kind == HDX_DATA_COLD_LITERAL)
        data->entry.hash = hdx_scan_u64(&data->in);
    else
        HDX_TRY(read_sampled(data, err));
    data->left--;
    return hdx_scan_check(&data->in, SECTION, err);
}

hdx_status hdx_llvm_next_data_entry(hdx_llvm_data *data, const hdx_data_entry **entry,
                                    hdx_error *err)
{
    if (data->map->data_access.start == 0)
        return HDX_END;
    if (!data->is_open)
        HDX_TRY(open_data(data, err));
    *entry = &data->entry;
    do {
        while (data->left == 0 && data->kind != HDX_DATA_COLD_SYMBOL)
            begin_kind(data, data->kind + 1);
        HDX_TRY(hdx_scan_check(&data->in, SECTION, err));
        if (data->left == 0)
            return HDX_END;
        HDX_TRY(read_entry(data, err));
    } while (data->entry.kind != data->kind);
    return HDX_OK;
}
