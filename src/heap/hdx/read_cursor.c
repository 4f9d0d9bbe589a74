#include "heap/hdx/native.h"

#include "heap/hdx/read_contexts.h"
#include "heap/hdx/read_entries.h"
#include "heap/hdx/read_functions.h"
#include "heap/hdx/read_stacks.h"

#define MOST_FOR_CHAINS HDX_MIB

/* Contexts as alloc sites. */
typedef struct site_walk {
    hdx_decoder decoder;
    hdx_stack_maker stacks;
    hdx_alloc_site site;
} site_walk;

typedef struct cursor {
    hdx_cursor base;
    const hdx_env *env;
    hdx_pager pager;
    hdx_function_table functions;
    hdx_record_walk record;

    site_walk *all_contexts; /* made on first use */

    site_walk in_record;
    uint64_t copies, copies_left; /* of each context in the range, and of the one at hand */

    hdx_call_site call_site;
    hdx_frame_vec call_frames;

    hdx_function function;
    hdx_buffer function_text;
    uint8_t function_build_id[HDX_MAX_BUILD_ID_LENGTH];

    uint64_t next_build_id;
    hdx_build_id build_id;
    uint8_t build_id_bytes[HDX_MAX_BUILD_ID_LENGTH];

    uint64_t next_datum;
    hdx_data_entry data_entry;
    hdx_stored_datum datum;
    hdx_buffer data_text;
    HDX_VEC(hdx_data_location) locations;
} cursor;

/* What each of a cursor's two walks may keep of decoded chains. */
static size_t chain_budget(const hdx_archive *archive)
{
    return HDX_MIN(archive->cache_size / 4, MOST_FOR_CHAINS);
}

static void begin_walk(site_walk *walk, hdx_pager *pager)
{
    walk->stacks.pager = pager;
    walk->stacks.budget = chain_budget(pager->archive);
    hdx_decoder_init(&walk->decoder, pager, pager->archive->wanted_fields);
}

static void end_walk(site_walk *walk)
{
    hdx_decoder_free(&walk->decoder);
    hdx_stack_maker_free(&walk->stacks);
}

/* Makes a site of the context that the decoder is at. */
static hdx_status make_site(site_walk *walk, hdx_error *err)
{
    hdx_frame_span stack;
    HDX_TRY(hdx_make_stack(&walk->stacks, &walk->decoder, &stack, err));
    walk->site.frames = stack.frames;
    walk->site.frame_count = stack.count;
    return hdx_decoder_unpack(&walk->decoder, &walk->site.counters, err);
}

static hdx_status cursor_new(const hdx_reader *reader, hdx_cursor **out, hdx_error *err)
{
    const hdx_archive *archive = hdx_archive_of(reader);
    cursor *self = hdx_new(&reader->env, cursor);
    if (!self)
        return hdx_fail_memory(err);
    self->base.reader = reader;
    self->env = self->function_text.env = self->data_text.env = &reader->env;
    hdx_pager_init(&self->pager, archive, archive->cache_size - 2 * chain_budget(archive),
                   HDX_LOOKING_UP);
    self->functions = hdx_function_table_new(&self->pager);
    begin_walk(&self->in_record, &self->pager);
    hdx_record_walk_stop(&self->record);
    *out = &self->base;
    return HDX_OK;
}

static void cursor_free(hdx_cursor *base)
{
    cursor *self = (cursor *)base;
    hdx_pager_clear(&self->pager);
    hdx_record_walk_free(&self->record, self->env);
    end_walk(&self->in_record);
    if (self->all_contexts)
        end_walk(self->all_contexts);
    hdx_free(self->env, self->all_contexts);
    hdx_vec_free(self->env, &self->call_frames);
    hdx_buffer_free(&self->function_text);
    hdx_vec_free(self->env, &self->datum.locations);
    hdx_buffer_free(&self->data_text);
    hdx_vec_free(self->env, &self->locations);
    hdx_free(self->env, self);
}

static void leave_record(cursor *self)
{
    hdx_record_walk_stop(&self->record);
    self->copies = self->copies_left = 0;
}

static hdx_status find(hdx_cursor *base, uint64_t guid, hdx_error *err)
{
    cursor *self = (cursor *)base;
    hdx_function_item item;
    leave_record(self);
    self->pager.finds_records = true;
    HDX_TRY(hdx_function_find(&self->functions, guid, &item, err));
    if (!item.is_record)
        return HDX_NOT_FOUND;
    return hdx_record_walk_begin(&self->record, &self->pager, &item, err);
}

static hdx_status next(hdx_cursor *base, uint64_t *guid, hdx_error *err)
{
    cursor *self = (cursor *)base;
    hdx_function_item item;
    leave_record(self);
    do
        HDX_TRY(hdx_function_next(&self->functions, &item, err));
    while (!item.is_record);
    *guid = item.guid;
    return hdx_record_walk_begin(&self->record, &self->pager, &item, err);
}

static hdx_status advance_in_record(cursor *self, hdx_error *err)
{
    hdx_decoder *decoder = &self->in_record.decoder;
    const hdx_status status = self->copies ? hdx_decoder_next(decoder, err) : HDX_END;
    if (status != HDX_END)
        return status;
    hdx_range range;
    HDX_TRY(hdx_record_next_range(&self->record, &self->pager, &range, err));
    HDX_TRY(hdx_decoder_seek(decoder, range.first, range.count, err));
    self->copies = range.copies;
    return hdx_decoder_next(decoder, err);
}

static hdx_status load_alloc_site(cursor *self, hdx_error *err)
{
    HDX_TRY(advance_in_record(self, err));
    self->copies_left = self->copies;
    return make_site(&self->in_record, err);
}

static hdx_status next_alloc_site(hdx_cursor *base, const hdx_alloc_site **site, hdx_error *err)
{
    cursor *self = (cursor *)base;
    const hdx_status status = self->copies_left ? HDX_OK : load_alloc_site(self, err);
    if (hdx_failed(status))
        leave_record(self); /* each stack builds on the one before, so none can follow */
    HDX_TRY(status);
    self->copies_left--;
    *site = &self->in_record.site;
    return HDX_OK;
}

static hdx_status load_context(cursor *self, hdx_error *err)
{
    if (!self->all_contexts) {
        self->all_contexts = hdx_new(self->env, site_walk);
        if (!self->all_contexts)
            return hdx_fail_memory(err);
        begin_walk(self->all_contexts, &self->pager);
        const uint64_t count = hdx_archive_count(self->pager.archive, HDX_CONTEXTS);
        HDX_TRY(hdx_decoder_seek(&self->all_contexts->decoder, 0, count, err));
    }
    HDX_TRY(hdx_decoder_next(&self->all_contexts->decoder, err));
    return make_site(self->all_contexts, err);
}

static hdx_status next_context(hdx_cursor *base, const hdx_alloc_site **context, hdx_error *err)
{
    cursor *self = (cursor *)base;
    HDX_TRY(load_context(self, err));
    *context = &self->all_contexts->site;
    return HDX_OK;
}

static hdx_status next_call_site(hdx_cursor *base, const hdx_call_site **site, hdx_error *err)
{
    cursor *self = (cursor *)base;
    uint32_t number;
    hdx_frame_span chain;
    HDX_TRY(hdx_record_next_call_site(&self->record, &self->pager, &number, err));
    HDX_TRY(hdx_make_chain(&self->in_record.stacks, number, &chain, err));
    HDX_TRY(hdx_vec_reserve(self->env, &self->call_frames, chain.count + 1, err));
    memcpy(self->call_frames.items, chain.frames, chain.count * sizeof *chain.frames);
    self->call_site = (hdx_call_site){self->call_frames.items, chain.count,
                                      self->record.callees.items, self->record.callees.count};
    *site = &self->call_site;
    return HDX_OK;
}

static const char *string_after(const char *text)
{
    return text + strlen(text) + 1;
}

static hdx_status describe(hdx_cursor *base, uint64_t guid, size_t index,
                           const hdx_function **function, hdx_error *err)
{
    cursor *self = (cursor *)base;
    hdx_function_item item;
    hdx_symbol symbol;
    HDX_TRY(hdx_function_find(&self->functions, guid, &item, err));
    HDX_TRY(hdx_read_description(&self->pager, &item, index, &symbol, err));
    hdx_buffer *text = &self->function_text;
    hdx_buffer_reuse(text);
    HDX_TRY(hdx_read_string(&self->pager, symbol.name, text, err));
    HDX_TRY(hdx_read_string(&self->pager, symbol.file, text, err));
    HDX_TRY(hdx_read_string(&self->pager, symbol.build_id, text, err));

    const char *name = (const char *)text->data, *file = string_after(name);
    self->function = (hdx_function){.guid = guid, .name = name, .file = file, .line = symbol.line};
    *function = &self->function;
    return hdx_parse_build_id(&self->pager, string_after(file), self->function_build_id,
                              &self->function.build_id, err);
}

static hdx_status next_build_id(hdx_cursor *base, const hdx_build_id **build_id, hdx_error *err)
{
    cursor *self = (cursor *)base;
    if (self->next_build_id == hdx_archive_count(self->pager.archive, HDX_BUILD_IDS))
        return HDX_END;
    uint32_t string;
    HDX_TRY(hdx_read_build_id(&self->pager, self->next_build_id, &string, err));
    hdx_buffer text = {.env = self->env};
    hdx_status status = hdx_read_string(&self->pager, string, &text, err);
    if (status == HDX_OK)
        status = hdx_parse_build_id(&self->pager, (const char *)text.data, self->build_id_bytes,
                                    &self->build_id, err);
    hdx_buffer_free(&text);
    self->next_build_id += status == HDX_OK;
    *build_id = &self->build_id;
    return status;
}

static bool names_another_file(const hdx_stored_datum *datum, size_t location)
{
    const hdx_datum_location *all = datum->locations.items;
    return location == 0 || all[location].file != all[location - 1].file;
}

/* Reads the datum's symbol, or an empty string, and then each of its files once. */
static hdx_status read_data_text(cursor *self, hdx_error *err)
{
    const hdx_stored_datum *datum = &self->datum;
    hdx_buffer *text = &self->data_text;
    hdx_buffer_reuse(text);
    if (hdx_datum_is_symbol(&datum->datum))
        HDX_TRY(hdx_read_string(&self->pager, datum->datum.subject, text, err));
    else
        hdx_put_u8(text, 0);
    for (size_t i = 0; i < datum->locations.count; i++)
        if (names_another_file(datum, i))
            HDX_TRY(hdx_read_string(&self->pager, datum->locations.items[i].file, text, err));
    return hdx_buffer_check(text, err);
}

static hdx_status next_data_entry(hdx_cursor *base, const hdx_data_entry **entry, hdx_error *err)
{
    cursor *self = (cursor *)base;
    if (self->next_datum == hdx_archive_count(self->pager.archive, HDX_DATA))
        return HDX_END;
    hdx_stored_datum *datum = &self->datum;
    HDX_TRY(hdx_read_datum(&self->pager, self->next_datum, datum, err));
    HDX_TRY(read_data_text(self, err));
    HDX_TRY(hdx_vec_reserve(self->env, &self->locations, datum->locations.count, err));

    const char *text = (const char *)self->data_text.data;
    const bool is_symbol = hdx_datum_is_symbol(&datum->datum);
    self->data_entry = (hdx_data_entry){.kind = (hdx_data_kind)datum->datum.kind,
                                        .symbol = is_symbol ? text : NULL,
                                        .hash = is_symbol ? 0 : datum->datum.subject,
                                        .access_count = datum->access_count,
                                        .locations = self->locations.items,
                                        .location_count = datum->locations.count};
    for (size_t i = 0; i < datum->locations.count; i++) {
        text = names_another_file(datum, i) ? string_after(text) : text;
        self->locations.items[i] = (hdx_data_location){text, datum->locations.items[i].line};
    }
    self->next_datum++;
    *entry = &self->data_entry;
    return HDX_OK;
}

const hdx_reader_ops hdx_native_ops = {.verify = hdx_native_verify,
                                       .cursor_new = cursor_new,
                                       .cursor_free = cursor_free,
                                       .find = find,
                                       .next = next,
                                       .next_alloc_site = next_alloc_site,
                                       .next_call_site = next_call_site,
                                       .next_context = next_context,
                                       .next_data_entry = next_data_entry,
                                       .describe = describe,
                                       .next_build_id = next_build_id};
