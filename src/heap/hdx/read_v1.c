#include "heap/hdx/read_v1.h"

#include "base/varints.h"

#define WORD32_BOUND (UINT64_C(1) << 32)

enum {
    WORD = 8,
    DESCRIPTION_SIZE = 16,
    MAX_FRAME_SIZE = WORD + 2 * HDX_MAX_VARINT_SIZE,
    MAX_ITEM_HEAD_SIZE = WORD + 1 + 3 * HDX_MAX_VARINT_SIZE
};

static hdx_frame scan_frame(hdx_scanner *in)
{
    hdx_frame frame = {.function = hdx_scan_u64(in)};
    frame.line_offset = (uint32_t)hdx_scan_below(in, WORD32_BOUND, "a line exceeds 32 bits");
    const uint64_t column = hdx_scan_below(in, 2 * WORD32_BOUND, "a column exceeds 32 bits");
    frame.column = (uint32_t)(column >> 1);
    frame.is_inline = column & 1;
    return frame;
}

hdx_status hdx_v1_read_chain(hdx_pager *pager, uint64_t number, hdx_frame_vec *frames,
                             hdx_error *err)
{
    hdx_bytes bytes;
    const uint64_t limit = (uint64_t)HDX_MAX_FRAMES * MAX_FRAME_SIZE;
    HDX_TRY(hdx_pager_entry(pager, HDX_V1_CHAINS, number, limit, &bytes, err));
    hdx_scanner in = hdx_scan_plain(bytes);
    for (size_t count = 1; hdx_scan_left(&in); count++) {
        HDX_TRY(hdx_check_frame_count(pager, HDX_V1_CHAINS, count, err));
        const hdx_frame frame = scan_frame(&in);
        HDX_TRY(hdx_vec_push(&pager->archive->reader.env, frames, frame, err));
    }
    return hdx_pager_check(pager, &in, HDX_V1_CHAINS, err);
}

/* Scans up to `size` bytes, as far as the section has them. */
static hdx_status scan_ahead(hdx_pager *pager, uint64_t offset, uint64_t size, hdx_scanner *in,
                             hdx_error *err)
{
    const uint64_t limit = pager->archive->known[HDX_V1_FUNCTIONS].about.plain_size;
    hdx_bytes bytes;
    HDX_TRY(hdx_pager_read(pager, HDX_V1_FUNCTIONS, offset,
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
    hdx_span descriptions = {.size = hdx_scan_varint(&in)};
    item->alloc_sites.offset = hdx_scan_offset(&in);
    item->call_sites.offset = end_of(item->alloc_sites);
    item->first_description = descriptions.offset = end_of(item->call_sites);
    item->description_count = descriptions.size / DESCRIPTION_SIZE;

    const bool has_sites = item->alloc_sites.size || item->call_sites.size;
    const uint64_t limit = pager->archive->known[HDX_V1_FUNCTIONS].about.plain_size;
    (void)hdx_scan_require(&in,
                           has_record <= 1 && (has_record || !has_sites) &&
                               descriptions.size % DESCRIPTION_SIZE == 0 &&
                               end_of(descriptions) <= limit,
                           "a function's item is malformed");
    return hdx_pager_check(pager, &in, HDX_V1_FUNCTIONS, err);
}

static hdx_status table_u64(void *context, uint64_t offset, uint64_t *value, hdx_error *err)
{
    const hdx_function_table *self = context;
    return hdx_pager_u64(self->pager, HDX_V1_FUNCTIONS, offset, value, err);
}

static hdx_status table_bucket(void *context, uint64_t *offset, uint64_t *count, hdx_error *err)
{
    const hdx_function_table *self = context;
    hdx_scanner in;
    HDX_TRY(scan_ahead(self->pager, *offset, HDX_MAX_VARINT_SIZE, &in, err));
    *count = hdx_scan_varint(&in);
    *offset = hdx_scan_offset(&in);
    return hdx_pager_check(self->pager, &in, HDX_V1_FUNCTIONS, err);
}

static hdx_status table_item(void *context, uint64_t offset, hdx_table_item *out, hdx_error *err)
{
    const hdx_function_table *self = context;
    hdx_function_item item;
    HDX_TRY(read_item_at(self->pager, offset, &item, err));
    *out =
        (hdx_table_item){.hash = hdx_function_hash(item.guid, self->seed),
                         .key = item.guid,
                         .data = offset,
                         .end = item.first_description + item.description_count * DESCRIPTION_SIZE};
    return HDX_OK;
}

static hdx_status open_table(hdx_function_table *self, hdx_error *err)
{
    static const hdx_table_format format = {table_u64, table_bucket, table_item};
    const hdx_archive *archive = self->pager->archive;
    const hdx_directory_entry *about = &archive->known[HDX_V1_FUNCTIONS].about;
    self->table = (hdx_table){.format = &format,
                              .file = archive->file.name,
                              .section = hdx_section_name(HDX_V1_FUNCTIONS),
                              .payload = WORD};
    HDX_TRY(table_u64(self, 0, &self->seed, err));
    const uint64_t limit = about->plain_size - WORD;
    HDX_TRY(table_u64(self, limit, &self->table.directory, err));
    HDX_TRY(hdx_table_open(&self->table, self, limit, err));
    self->is_open = self->table.item_count == about->item_count && self->table.end == limit;
    return hdx_pager_require(self->pager, self->is_open, HDX_V1_FUNCTIONS,
                             "the table disagrees with the directory", err);
}

static hdx_status find_offset(hdx_function_table *self, uint64_t guid, uint64_t *offset,
                              hdx_error *err)
{
    if (hdx_archive_count(self->pager->archive, HDX_V1_FUNCTIONS) == 0)
        return HDX_NOT_FOUND;
    if (!self->is_open)
        HDX_TRY(open_table(self, err));
    hdx_table_item item;
    HDX_TRY(
        hdx_table_find(&self->table, self, hdx_function_hash(guid, self->seed), guid, &item, err));
    *offset = item.data;
    return HDX_OK;
}

hdx_status hdx_v1_find_function(hdx_function_table *functions, uint64_t guid,
                                hdx_function_item *item, hdx_error *err)
{
    uint64_t offset;
    HDX_TRY(find_offset(functions, guid, &offset, err));
    return read_item_at(functions->pager, offset, item, err);
}

hdx_status hdx_v1_read_function(hdx_pager *pager, uint64_t rank, hdx_function_item *item,
                                hdx_error *err)
{
    uint64_t offset;
    HDX_TRY(hdx_pager_u64(pager, HDX_V1_ORDER, rank * WORD, &offset, err));
    return read_item_at(pager, offset, item, err);
}

hdx_status hdx_v1_read_description(hdx_pager *pager, const hdx_function_item *item, uint64_t index,
                                   uint64_t cells[HDX_DESCRIPTION_CELLS], hdx_error *err)
{
    hdx_scanner in;
    HDX_TRY(scan_ahead(pager, item->first_description + index * DESCRIPTION_SIZE, DESCRIPTION_SIZE,
                       &in, err));
    for (size_t i = 0; i < HDX_DESCRIPTION_CELLS; i++)
        cells[i] = hdx_scan_u32(&in);
    return HDX_OK;
}

hdx_status hdx_v1_verify_functions(hdx_pager *pager, hdx_error *err)
{
    hdx_function_table functions = hdx_function_table_new(pager);
    hdx_function_item walked, found;
    hdx_status status;
    while ((status = hdx_function_next(&functions, &walked, err)) == HDX_OK) {
        status = hdx_function_find(&functions, walked.guid, &found, err);
        if (hdx_failed(status))
            return status;
        const bool is_same =
            status == HDX_OK && found.alloc_sites.offset == walked.alloc_sites.offset;
        HDX_TRY(hdx_pager_require(pager, is_same, HDX_V1_ORDER,
                                  "a function is listed that no look-up finds", err));
    }
    HDX_TRY(hdx_ended(status));
    if (!functions.is_open)
        return HDX_OK;
    return hdx_table_verify(&pager->archive->reader.env, &functions.table, &functions, err);
}
