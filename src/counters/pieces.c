#include "counters/pieces.h"

#include "heap/llvm/layout.h"

#include <zlib.h>

enum {
    WORD = 8,
    MOST_DEFLATION = 1032
};

void hdx_pgo_sites_free(const hdx_env *env, hdx_pgo_sites *sites)
{
    hdx_vec_free(env, &sites->sizes);
    hdx_vec_free(env, &sites->values);
}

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
        hdx_scan_take(in, hdx_scan_fits(in, total, sizeof(hdx_pgo_value)) * 2 * WORD);
    if (!at || !hdx_scan_ok(in))
        return HDX_OK;
    hdx_pgo_values *values = &sites->values;
    HDX_TRY(hdx_vec_reserve(env, values, values->count + total, err));
    for (; total; total--, at += sizeof(hdx_pgo_value))
        values->items[values->count++] = (hdx_pgo_value){hdx_load_ordered(at, WORD, order),
                                                         hdx_load_ordered(at + WORD, WORD, order)};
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
        HDX_TRY(scan_kind(env, in, order, count, sites, err));
    }
    (void)hdx_scan_require(in, hdx_scan_offset(in) - start == size,
                           "a value profile does not have its stated size");
    return HDX_OK;
}

static hdx_status scan_run_of_names(hdx_scanner *in, hdx_buffer *names, hdx_error *err)
{
    const uint64_t size = hdx_scan_varint(in);
    const uint64_t packed_size = hdx_scan_fits(in, hdx_scan_varint(in), 1);
    const uint8_t *stored =
        hdx_scan_take(in, hdx_scan_fits(in, packed_size ? packed_size : size, 1));
    if (size == 0 || !hdx_scan_require(in, !packed_size || size / MOST_DEFLATION <= packed_size,
                                       "the names cannot have their stated size"))
        return HDX_OK;
    uint8_t *room = hdx_buffer_extend(names, size + 1);
    if (!room)
        return hdx_fail_memory(err);
    uLongf unpacked = size;
    const int result = packed_size ? uncompress(room, &unpacked, stored, packed_size) : Z_OK;
    if (result == Z_MEM_ERROR)
        return hdx_fail_memory(err);
    if (!packed_size)
        memcpy(room, stored, size);
    if (!hdx_scan_require(in, result == Z_OK && unpacked == size, "the names do not decompress") ||
        !hdx_scan_require(in, !memchr(room, 0, size), "a name holds a zero byte"))
        return HDX_OK;
    room[size] = HDX_LLVM_NAME_SEPARATOR;
    for (uint8_t *end = room + size + 1, *at = room; at < end; at++)
        *(at = rawmemchr(at, HDX_LLVM_NAME_SEPARATOR)) = '\0';
    return HDX_OK;
}

/* A linker may put zeros between the runs of two object files. */
hdx_status hdx_pgo_scan_names(hdx_scanner *in, hdx_buffer *names, hdx_error *err)
{
    while (hdx_scan_left(in)) {
        const uint64_t start = hdx_scan_offset(in);
        if (hdx_scan_u8(in) == 0)
            continue;
        hdx_scan_seek(in, start);
        HDX_TRY(scan_run_of_names(in, names, err));
    }
    return hdx_scan_check(in, "names", err);
}

hdx_status hdx_pgo_add_names(const hdx_env *env, hdx_set *set, hdx_bytes names, hdx_error *err)
{
    for (size_t at = 0, size; at < names.size; at += size) {
        size = strlen((const char *)names.data + at) + 1;
        if (size > 1)
            HDX_TRY(hdx_set_add(env, set, names.data + at, size, NULL, err));
    }
    return HDX_OK;
}

bool hdx_pgo_scan_binary_id(hdx_scanner *in, hdx_byte_order order, hdx_bytes *id)
{
    if (!hdx_scan_left(in))
        return false;
    id->size = hdx_scan_fits(in, hdx_scan_ordered(in, WORD, order), 1);
    id->data = hdx_scan_take(in, (id->size + WORD - 1) / WORD * WORD);
    return hdx_scan_require(in, id->size > 0, "a binary id is empty");
}

void hdx_pgo_draft_begin(hdx_pgo_draft *draft)
{
    draft->counters.count = draft->bitmap.count = 0;
    draft->sites.sizes.count = draft->sites.values.count = 0;
    memset(draft->site_counts, 0, sizeof draft->site_counts);
}

hdx_status hdx_pgo_draft_finish(const hdx_env *env, hdx_pgo_draft *draft, hdx_error *err)
{
    hdx_pgo_sites *sites = &draft->sites;
    HDX_TRY(hdx_vec_reserve(env, &draft->views, sites->sizes.count + 1, err));
    HDX_TRY(hdx_vec_reserve(env, &sites->values, 1, err));
    for (size_t i = 0, first = 0; i < sites->sizes.count; first += sites->sizes.items[i++])
        draft->views.items[i] = (hdx_pgo_site){sites->values.items + first, sites->sizes.items[i]};
    hdx_pgo_record *record = &draft->record;
    record->name = hdx_buffer_text(&draft->name);
    record->counters = draft->counters.items;
    record->counter_count = draft->counters.count;
    record->bitmap = draft->bitmap.items;
    record->bitmap_size = draft->bitmap.count;
    for (size_t kind = 0, first = 0; kind < HDX_PGO_VALUE_KINDS;
         first += draft->site_counts[kind++]) {
        record->sites[kind] = draft->views.items + first;
        record->site_counts[kind] = draft->site_counts[kind];
    }
    return hdx_buffer_check(&draft->name, err);
}

void hdx_pgo_draft_free(const hdx_env *env, hdx_pgo_draft *draft)
{
    hdx_buffer_free(&draft->name);
    hdx_vec_free(env, &draft->counters);
    hdx_vec_free(env, &draft->bitmap);
    hdx_pgo_sites_free(env, &draft->sites);
    hdx_vec_free(env, &draft->views);
}
