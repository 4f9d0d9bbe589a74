#include "native/read_functions.h"

#include "base/varints.h"

enum {
    WORD = 8,
    MAX_ITEM_HEAD_SIZE = WORD + 1 + 3 * HDX_MAX_VARINT_SIZE
};

/* Scans up to `size` bytes, as far as the section has them. */
static hdx_status scan_ahead(hdx_pager *pager, uint64_t offset, uint64_t size, hdx_scanner *in,
                             hdx_error *err)
{
    const uint64_t limit = pager->archive->known[HDX_FUNCTIONS].about.plain_size;
    hdx_bytes bytes;
    HDX_TRY(hdx_pager_read(pager, HDX_FUNCTIONS, offset,
                           offset < limit ? HDX_MIN(size, limit - offset) : size, &bytes, err));
    *in = hdx_scan_bytes(bytes, NULL, offset);
    return HDX_OK;
}

static uint64_t end_of(hdx_span span)
{
    return hdx_saturating_add(span.offset, span.size);
}

static hdx_status read_item_at(hdx_pager *pager, uint64_t offset, hdx_function_item *item,
                               hdx_error *err)
{
    hdx_scanner in;
    HDX_TRY(scan_ahead(pager, offset, MAX_ITEM_HEAD_SIZE, &in, err));
    item->guid = hdx_scan_u64(&in);
    const uint8_t has_record = hdx_scan_u8(&in);
    item->is_record = has_record;
    item->alloc_sites.size = hdx_scan_varint(&in);
    item->call_sites.size = hdx_scan_varint(&in);
    item->descriptions.size = hdx_scan_varint(&in);
    item->alloc_sites.offset = hdx_scan_offset(&in);
    item->call_sites.offset = end_of(item->alloc_sites);
    item->descriptions.offset = end_of(item->call_sites);

    const bool has_sites = item->alloc_sites.size || item->call_sites.size;
    const uint64_t limit = pager->archive->known[HDX_FUNCTIONS].about.plain_size;
    (void)hdx_scan_require(&in,
                           has_record <= 1 && (has_record || !has_sites) &&
                               item->descriptions.size % HDX_DESCRIPTION_SIZE == 0 &&
                               end_of(item->descriptions) <= limit,
                           "a function's item is malformed");
    return hdx_pager_check(pager, &in, HDX_FUNCTIONS, err);
}

static hdx_status table_u64(void *context, uint64_t offset, uint64_t *value, hdx_error *err)
{
    const hdx_function_table *self = context;
    return hdx_pager_u64(self->pager, HDX_FUNCTIONS, offset, value, err);
}

static hdx_status table_bucket(void *context, uint64_t *offset, uint64_t *count, hdx_error *err)
{
    const hdx_function_table *self = context;
    hdx_scanner in;
    HDX_TRY(scan_ahead(self->pager, *offset, HDX_MAX_VARINT_SIZE, &in, err));
    *count = hdx_scan_varint(&in);
    *offset = hdx_scan_offset(&in);
    return hdx_pager_check(self->pager, &in, HDX_FUNCTIONS, err);
}

static hdx_status table_item(void *context, uint64_t offset, hdx_table_item *out, hdx_error *err)
{
    const hdx_function_table *self = context;
    hdx_function_item item;
    HDX_TRY(read_item_at(self->pager, offset, &item, err));
    *out = (hdx_table_item){.hash = hdx_function_hash(item.guid, self->seed),
                            .key = item.guid,
                            .data = offset,
                            .end = end_of(item.descriptions)};
    return HDX_OK;
}

static hdx_status open_table(hdx_function_table *self, hdx_error *err)
{
    static const hdx_table_format format = {table_u64, table_bucket, table_item};
    const hdx_archive *archive = self->pager->archive;
    const hdx_directory_entry *about = &archive->known[HDX_FUNCTIONS].about;
    self->table = (hdx_table){.format = &format,
                              .file = archive->file.name,
                              .section = hdx_section_name(HDX_FUNCTIONS),
                              .payload = WORD};
    HDX_TRY(table_u64(self, 0, &self->seed, err));
    const uint64_t limit = about->plain_size - WORD;
    HDX_TRY(table_u64(self, limit, &self->table.directory, err));
    HDX_TRY(hdx_table_open(&self->table, self, limit, err));
    self->is_open = self->table.item_count == about->item_count && self->table.end == limit;
    return hdx_pager_require(self->pager, self->is_open, HDX_FUNCTIONS,
                             "the table disagrees with the directory", err);
}

static hdx_status find_offset(hdx_function_table *self, uint64_t guid, uint64_t *offset,
                              hdx_error *err)
{
    if (hdx_archive_count(self->pager->archive, HDX_FUNCTIONS) == 0)
        return HDX_NOT_FOUND;
    if (!self->is_open)
        HDX_TRY(open_table(self, err));
    hdx_table_item item;
    HDX_TRY(
        hdx_table_find(&self->table, self, hdx_function_hash(guid, self->seed), guid, &item, err));
    *offset = item.data;
    return HDX_OK;
}

hdx_status hdx_function_find(hdx_function_table *functions, uint64_t guid, hdx_function_item *item,
                             hdx_error *err)
{
    uint64_t offset;
    HDX_TRY(find_offset(functions, guid, &offset, err));
    return read_item_at(functions->pager, offset, item, err);
}

hdx_status hdx_function_next(hdx_function_table *functions, hdx_function_item *item, hdx_error *err)
{
    hdx_pager *pager = functions->pager;
    const uint64_t rank = functions->next_rank;
    if (rank == hdx_archive_count(pager->archive, HDX_FUNCTIONS))
        return HDX_END;
    uint64_t offset;
    HDX_TRY(hdx_pager_u64(pager, HDX_GUID_ORDER, rank * WORD, &offset, err));
    HDX_TRY(read_item_at(pager, offset, item, err));
    HDX_TRY(hdx_pager_require(pager, rank == 0 || item->guid > functions->last_guid, HDX_GUID_ORDER,
                              "functions are out of order", err));
    functions->next_rank++;
    functions->last_guid = item->guid;
    return HDX_OK;
}

hdx_status hdx_function_table_verify(hdx_function_table *functions, hdx_error *err)
{
    hdx_pager *pager = functions->pager;
    hdx_function_item walked, found;
    hdx_status status;
    while ((status = hdx_function_next(functions, &walked, err)) == HDX_OK) {
        status = hdx_function_find(functions, walked.guid, &found, err);
        if (hdx_failed(status))
            return status;
        const bool is_same =
            status == HDX_OK && found.alloc_sites.offset == walked.alloc_sites.offset;
        HDX_TRY(hdx_pager_require(pager, is_same, HDX_GUID_ORDER,
                                  "a function is listed that no look-up finds", err));
    }
    HDX_TRY(hdx_ended(status));
    if (!functions->is_open)
        return HDX_OK;
    return hdx_table_verify(&pager->archive->reader.env, &functions->table, functions, err);
}

hdx_status hdx_read_description(hdx_pager *pager, const hdx_function_item *item, uint64_t index,
                                hdx_symbol *symbol, hdx_error *err)
{
    if (index >= item->descriptions.size / HDX_DESCRIPTION_SIZE)
        return HDX_NOT_FOUND;
    hdx_scanner in;
    HDX_TRY(scan_ahead(pager, item->descriptions.offset + index * HDX_DESCRIPTION_SIZE,
                       HDX_DESCRIPTION_SIZE, &in, err));
    symbol->guid = item->guid;
    symbol->build_id = hdx_scan_u32(&in);
    symbol->name = hdx_scan_u32(&in);
    symbol->file = hdx_scan_u32(&in);
    symbol->line = hdx_scan_u32(&in);
    const uint64_t strings = hdx_archive_count(pager->archive, HDX_STRINGS);
    return hdx_pager_require(
        pager, symbol->build_id < strings && symbol->name < strings && symbol->file < strings,
        HDX_FUNCTIONS, "a string is named that is not there", err);
}

void hdx_record_walk_stop(hdx_record_walk *walk)
{
    walk->alloc_sites = walk->call_sites = hdx_scan_plain((hdx_bytes){0});
    walk->next_context = walk->next_chain = 0;
}

void hdx_record_walk_free(hdx_record_walk *walk, const hdx_env *env)
{
    hdx_buffer_free(&walk->bytes);
    hdx_vec_free(env, &walk->callees);
}

hdx_status hdx_record_walk_begin(hdx_record_walk *walk, hdx_pager *pager,
                                 const hdx_function_item *item, hdx_error *err)
{
    hdx_record_walk_stop(walk);
    walk->bytes.env = &pager->archive->reader.env;
    hdx_bytes bytes;
    hdx_scanner in;
    const size_t first = item->alloc_sites.size, second = item->call_sites.size;
    HDX_TRY(hdx_pager_read(pager, HDX_FUNCTIONS, item->alloc_sites.offset, first + second, &bytes,
                           err));
    HDX_TRY(hdx_scan_copy(bytes, &walk->bytes, &in, err));
    walk->alloc_sites = hdx_scan_plain((hdx_bytes){hdx_scan_take(&in, first), first});
    walk->call_sites = hdx_scan_plain((hdx_bytes){hdx_scan_take(&in, second), second});
    return HDX_OK;
}

hdx_status hdx_record_next_range(hdx_record_walk *walk, const hdx_pager *pager, hdx_range *range,
                                 hdx_error *err)
{
    hdx_scanner *in = &walk->alloc_sites;
    if (hdx_scan_ok(in) && !hdx_scan_left(in))
        return HDX_END;
    range->first = hdx_saturating_add(walk->next_context, hdx_scan_varint(in));
    range->count = hdx_scan_varint(in);
    range->copies = hdx_scan_varint(in);
    walk->next_context = hdx_saturating_add(range->first, range->count);
    (void)hdx_scan_require(in,
                           range->count && range->copies && range->copies <= HDX_MAX_FRAMES &&
                               walk->next_context <=
                                   hdx_archive_count(pager->archive, HDX_CONTEXTS),
                           "a range of contexts is out of bounds");
    return hdx_pager_check(pager, in, HDX_FUNCTIONS, err);
}

hdx_status hdx_record_next_call_site(hdx_record_walk *walk, const hdx_pager *pager, uint32_t *chain,
                                     hdx_error *err)
{
    hdx_scanner *in = &walk->call_sites;
    if (hdx_scan_ok(in) && !hdx_scan_left(in))
        return HDX_END;
    const uint64_t chains_left = hdx_archive_count(pager->archive, HDX_CHAINS) - walk->next_chain;
    walk->next_chain += hdx_scan_below(in, chains_left, "a chain is named that is not there");
    *chain = (uint32_t)walk->next_chain++;

    hdx_u64_vec *callees = &walk->callees;
    const size_t count = hdx_scan_fits(in, hdx_scan_varint(in), WORD);
    HDX_TRY(hdx_vec_reserve(&pager->archive->reader.env, callees, count, err));
    callees->count = count;
    for (size_t i = 0; i < count; i++) {
        callees->items[i] = hdx_scan_u64(in);
        (void)hdx_scan_require(in, i == 0 || callees->items[i] > callees->items[i - 1],
                               "callees are out of order");
    }
    return hdx_pager_check(pager, in, HDX_FUNCTIONS, err);
}
