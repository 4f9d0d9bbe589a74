#include "native/write_records.h"

#include "table/generator.h"

enum {
    ALLOC_SITES,
    CALL_SITES,
    DESCRIPTIONS,
    PARTS
};

typedef struct placed_function {
    uint64_t guid;
    uint64_t offset; /* of its item, once that is written */
    uint32_t record;
} placed_function;

typedef struct table_writer {
    hdx_records *records;
    size_t count;
    placed_function *functions; /* in GUID order */
    uint64_t *hashes;
    hdx_buffer parts[PARTS]; /* of the item at hand */
} table_writer;

void hdx_records_free(hdx_records *records)
{
    for (size_t i = 0; i < records->list.count; i++)
        hdx_vec_free(records->env, &records->list.items[i].alloc_sites);
    hdx_vec_free(records->env, &records->list);
    hdx_set_free(records->env, &records->guids);
}

static hdx_status find_or_add(hdx_records *self, uint64_t guid, hdx_pending_record **record,
                              hdx_error *err)
{
    uint32_t id;
    HDX_TRY(hdx_set_add(self->env, &self->guids, &guid, sizeof guid, &id, err));
    if (id == self->list.count)
        HDX_TRY(hdx_vec_push(self->env, &self->list, (hdx_pending_record){0}, err));
    *record = &self->list.items[id];
    return HDX_OK;
}

static hdx_status add_copy(hdx_records *self, uint64_t guid, hdx_range range, hdx_error *err)
{
    hdx_pending_record *record;
    HDX_TRY(find_or_add(self, guid, &record, err));
    record->is_record = true;
    const size_t count = record->alloc_sites.count;
    if (count == 0 || record->alloc_sites.items[count - 1].first != range.first)
        return hdx_vec_push(self->env, &record->alloc_sites, range, err);
    record->alloc_sites.items[count - 1].copies++;
    return HDX_OK;
}

hdx_status hdx_records_add_group(hdx_records *records, const hdx_context *group, uint64_t first,
                                 uint64_t count, hdx_error *err)
{
    const hdx_range range = {first, count, 1};
    if (group->is_explicit)
        return add_copy(records, group->owner, range, err);
    const hdx_chain site = hdx_catalog_chain(records->catalog, group->stack.site);
    for (size_t i = 0; i < site.length; i++) {
        const uint64_t function = hdx_catalog_frame(records->catalog, site.frames[i]).function;
        HDX_TRY(add_copy(records, function, range, err));
    }
    return HDX_OK;
}

/* It goes backwards, so that a record is left with the first of its calls and symbols. */
static hdx_status add_catalog(hdx_records *self, hdx_error *err)
{
    const hdx_catalog *catalog = self->catalog;
    hdx_pending_record *record;
    for (uint32_t i = hdx_set_count(&catalog->calls); i > 0; i--) {
        const hdx_call *call = &hdx_set_array(&catalog->calls, hdx_call)[i - 1];
        HDX_TRY(find_or_add(self, call->function, &record, err));
        record->first_call = i;
        record->is_record = true;
    }
    for (uint32_t i = hdx_set_count(&catalog->symbols); i > 0; i--) {
        const hdx_symbol *symbol = &hdx_set_array(&catalog->symbols, hdx_symbol)[i - 1];
        HDX_TRY(find_or_add(self, symbol->guid, &record, err));
        record->first_symbol = i;
    }
    for (uint32_t i = 0; i < hdx_set_count(&catalog->bare_records); i++) {
        HDX_TRY(
            find_or_add(self, hdx_set_array(&catalog->bare_records, uint64_t)[i], &record, err));
        record->is_record = true;
    }
    return HDX_OK;
}

static void put_ranges(hdx_buffer *out, const hdx_range *ranges, size_t count)
{
    uint64_t end = 0;
    for (size_t i = 0; i < count;) {
        hdx_range joined = ranges[i++];
        while (i < count && ranges[i].first == joined.first + joined.count &&
               ranges[i].copies == joined.copies)
            joined.count += ranges[i++].count;
        hdx_put_varint(out, joined.first - end);
        hdx_put_varint(out, joined.count);
        hdx_put_varint(out, joined.copies);
        end = joined.first + joined.count;
    }
}

static void put_call_sites(hdx_buffer *out, const hdx_catalog *catalog, uint64_t guid, size_t at)
{
    const hdx_call *calls = hdx_set_array(&catalog->calls, hdx_call);
    const size_t count = hdx_set_count(&catalog->calls);
    for (uint32_t least = 0; at < count && calls[at].function == guid;) {
        hdx_put_varint(out, calls[at].chain - least);
        least = calls[at++].chain + 1;
        size_t callees = 0;
        while (at + callees < count && calls[at + callees].has_callee)
            callees++;
        hdx_put_varint(out, callees);
        for (; callees; callees--)
            hdx_put_u64(out, calls[at++].callee);
    }
}

static void put_descriptions(hdx_buffer *out, const hdx_catalog *catalog, uint64_t guid, size_t at)
{
    const hdx_symbol *symbols = hdx_set_array(&catalog->symbols, hdx_symbol);
    for (; at < hdx_set_count(&catalog->symbols) && symbols[at].guid == guid; at++) {
        hdx_put_u32(out, symbols[at].build_id);
        hdx_put_u32(out, symbols[at].name);
        hdx_put_u32(out, symbols[at].file);
        hdx_put_u32(out, symbols[at].line);
    }
}

static void put_bucket(hdx_buffer *out, size_t item_count)
{
    hdx_put_varint(out, item_count);
}

static void release_record(void *context, size_t item)
{
    const table_writer *self = context;
    hdx_pending_record *record = &self->records->list.items[self->functions[item].record];
    hdx_vec_free(self->records->env, &record->alloc_sites);
}

static void prefetch_record(void *context, size_t item)
{
    const table_writer *self = context;
    const hdx_pending_record *record = &self->records->list.items[self->functions[item].record];
    __builtin_prefetch(record->alloc_sites.items);
}

static hdx_status emit_record(void *context, size_t item, hdx_sink *out, hdx_error *err)
{
    table_writer *self = context;
    const hdx_catalog *catalog = self->records->catalog;
    placed_function *function = &self->functions[item];
    const hdx_pending_record *record = &self->records->list.items[function->record];
    put_ranges(&self->parts[ALLOC_SITES], record->alloc_sites.items, record->alloc_sites.count);
    if (record->first_call)
        put_call_sites(&self->parts[CALL_SITES], catalog, function->guid, record->first_call - 1);
    if (record->first_symbol)
        put_descriptions(&self->parts[DESCRIPTIONS], catalog, function->guid,
                         record->first_symbol - 1);
    release_record(self, item);

    function->offset = hdx_sink_offset(out);
    hdx_put_u64(&out->bytes, function->guid);
    hdx_put_u8(&out->bytes, record->is_record);
    for (size_t i = 0; i < PARTS; i++)
        hdx_put_varint(&out->bytes, self->parts[i].size);
    for (hdx_buffer *part = self->parts; part < self->parts + PARTS; part++) {
        HDX_TRY(hdx_buffer_check(part, err));
        HDX_TRY(hdx_sink_write(out, hdx_buffer_bytes(part), err));
        part->size = 0;
    }
    return HDX_OK;
}

/* The seed depends on every GUID, so that no pattern in them crowds one bucket. */
static uint64_t hash_functions(table_writer *self)
{
    const uint64_t *guids = hdx_set_array(&self->records->guids, uint64_t);
    for (uint32_t i = 0; i < self->count; i++)
        self->functions[i] = (placed_function){.guid = guids[i], .record = i};
    hdx_sort_array(self->functions, self->count, sizeof *self->functions, hdx_compare_u64);
    uint64_t seed = 0;
    for (size_t i = 0; i < self->count; i++)
        seed = hdx_function_hash(self->functions[i].guid, seed);
    for (size_t i = 0; i < self->count; i++)
        self->hashes[i] = hdx_function_hash(self->functions[i].guid, seed);
    return seed;
}

static hdx_status write_table(table_writer *self, hdx_packer *packer, hdx_error *err)
{
    const hdx_table_items items = {.count = self->count,
                                   .hashes = self->hashes,
                                   .context = self,
                                   .put_bucket = put_bucket,
                                   .emit = emit_record,
                                   .prefetch = prefetch_record,
                                   .release = release_record};
    hdx_sink *out = hdx_packer_sink(packer, HDX_FUNCTIONS);
    uint64_t directory;
    hdx_put_u64(&out->bytes, hash_functions(self));
    HDX_TRY(hdx_table_write(&items, NULL, out, &directory, err));
    hdx_put_u64(&out->bytes, directory);
    HDX_TRY(hdx_sink_flush(out, err));
    return hdx_packer_end_section(packer, HDX_FUNCTIONS, self->count, err);
}

static hdx_status write_order(const table_writer *self, hdx_packer *packer, hdx_error *err)
{
    for (size_t i = 0; i < self->count; i++) {
        uint8_t word[sizeof(uint64_t)];
        hdx_store_u64(word, self->functions[i].offset);
        HDX_TRY(hdx_packer_append(packer, HDX_GUID_ORDER, (hdx_bytes){word, sizeof word}, err));
    }
    return hdx_packer_end_section(packer, HDX_GUID_ORDER, self->count, err);
}

hdx_status hdx_records_write(hdx_records *records, hdx_packer *packer, uint64_t *record_count,
                             hdx_error *err)
{
    HDX_TRY(add_catalog(records, err));
    const hdx_env *env = records->env;
    table_writer self = {.records = records,
                         .count = records->list.count,
                         .parts = {{.env = env}, {.env = env}, {.env = env}}};
    *record_count = 0;
    for (size_t i = 0; i < self.count; i++)
        *record_count += records->list.items[i].is_record;
    if (self.count == 0)
        return HDX_OK;

    self.functions = hdx_new_array(env, placed_function, self.count);
    self.hashes = hdx_new_array(env, uint64_t, self.count);
    hdx_status status =
        self.functions && self.hashes ? write_table(&self, packer, err) : hdx_fail_memory(err);
    if (status == HDX_OK)
        status = write_order(&self, packer, err);
    hdx_free(env, self.functions);
    hdx_free(env, self.hashes);
    for (size_t i = 0; i < PARTS; i++)
        hdx_buffer_free(&self.parts[i]);
    return status;
}
