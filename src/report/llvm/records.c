#include "report/llvm/records.h"

#include "counters/indexed/cursor.h"
#include "counters/raw/raw.h"
#include "counters/text/text.h"
#include "merge/open.h"

/* An indexed file is read through its cursor. The readers of the others hand their records and
   names to this sink. */
struct hdx_records {
    hdx_pgo_sink sink;
    const hdx_env *env;
    const hdx_inputs *inputs;
    bool is_bare;
    hdx_file file;
    hdx_format format;
    hdx_record_visitor visit;
    void *context;

    hdx_reader *reader;
    hdx_pgo_cursor *cursor; /* NULL if it has no counters */
    bool has_walked;

    hdx_binaries binaries;
    hdx_profraw_cache cache;
    hdx_profraw_file raw;
    hdx_pgo_metadata text;
    hdx_pgo_known_extras *extras;

    hdx_set guids;       /* of the names that are known, or were asked for */
    hdx_u64_vec offsets; /* numbered as those: where its name lies in `names`, or 0 */
    hdx_buffer names;
    bool has_questions;
};

static hdx_status add_guid(hdx_records *self, uint64_t guid, uint32_t *number, hdx_error *err)
{
    HDX_TRY(hdx_vec_reserve(self->env, &self->offsets, self->offsets.count + 1, err));
    HDX_TRY(hdx_set_add(self->env, &self->guids, &guid, sizeof guid, number, err));
    if (*number == self->offsets.count)
        self->offsets.items[self->offsets.count++] = 0;
    return HDX_OK;
}

static hdx_status add_name(hdx_pgo_sink *sink, uint64_t guid, hdx_bytes name, uint64_t expected,
                           hdx_error *err)
{
    (void)expected;
    hdx_records *self = (hdx_records *)sink;
    uint32_t number = hdx_set_find(&self->guids, &guid, sizeof guid);
    if (number == HDX_NO_ID && !self->has_questions)
        HDX_TRY(add_guid(self, guid, &number, err));
    if (number == HDX_NO_ID || self->offsets.items[number])
        return HDX_OK;
    hdx_put_u8(&self->names, '\0');
    self->offsets.items[number] = self->names.size;
    hdx_put_bytes(&self->names, name.data, name.size);
    (void)hdx_buffer_text(&self->names);
    return hdx_buffer_check(&self->names, err);
}

static hdx_status add_text_name(hdx_pgo_sink *sink, uint64_t guid, const char *name, hdx_error *err)
{
    if (((hdx_records *)sink)->is_bare)
        return HDX_OK;
    return add_name(sink, guid, (hdx_bytes){(const uint8_t *)name, strlen(name)}, 0, err);
}

static const char *known_name(const hdx_records *self, uint64_t guid)
{
    const uint32_t number = hdx_set_find(&self->guids, &guid, sizeof guid);
    const uint64_t offset = number == HDX_NO_ID ? 0 : self->offsets.items[number];
    return offset ? (const char *)self->names.data + offset : "";
}

static hdx_status add_record(hdx_pgo_sink *sink, const hdx_pgo_record *record, unsigned flags,
                             uint64_t weight, hdx_error *err)
{
    (void)flags, (void)weight;
    hdx_records *self = (hdx_records *)sink;
    hdx_pgo_record named = *record;
    if (record->name)
        HDX_TRY(add_text_name(sink, record->guid, record->name, err));
    else if (!self->is_bare)
        named.name = known_name(self, record->guid);
    return self->visit ? self->visit(self->context, &named, err) : HDX_OK;
}

static hdx_status add_vtable_names(hdx_records *self, const hdx_set *names, hdx_error *err)
{
    for (uint32_t i = 0; i < hdx_set_count(names); i++) {
        const char *name = (const char *)hdx_set_member(names, i).data;
        HDX_TRY(add_text_name(&self->sink, hdx_pgo_guid(name), name, err));
    }
    return HDX_OK;
}

static hdx_status open_raw(hdx_records *self, hdx_error *err)
{
    const hdx_inputs *inputs = self->inputs;
    self->cache = (hdx_profraw_cache){.env = self->env,
                                      .binaries = &self->binaries,
                                      .sink = &self->sink,
                                      .lock = PTHREAD_MUTEX_INITIALIZER,
                                      .is_bare = self->is_bare};
    self->raw = (hdx_profraw_file){.cache = &self->cache, .file = &self->file};
    HDX_TRY(hdx_spool_new(self->env, HDX_RECORDS_SPOOL_SIZE, &self->cache.spool, err));
    HDX_TRY(
        hdx_binaries_open(self->env, &inputs->binaries, &inputs->debug_dirs, &self->binaries, err));
    HDX_TRY(hdx_profraw_read(&self->raw, err));
    hdx_profraw_names_free(&self->cache.names);
    for (size_t i = 0; i < self->raw.runs.count; i++)
        HDX_TRY(add_vtable_names(self, &self->raw.runs.items[i].run.layout->vtable_names, err));
    return HDX_OK;
}

static hdx_status renew_cursor(hdx_records *self, hdx_error *err)
{
    if (!self->reader)
        HDX_TRY(hdx_inputs_open_file(self->inputs, &self->file, self->format, &self->reader, err));
    hdx_pgo_cursor_free(self->cursor);
    const hdx_status status = hdx_pgo_cursor_new(self->reader, &self->cursor, err);
    if (status == HDX_OK)
        self->cursor->trusts_names = true; /* as LLVM's listings do; `verify` does not */
    return status == HDX_NOT_FOUND ? HDX_OK : status;
}

static hdx_status open_file(hdx_records *self, hdx_error *err)
{
    HDX_TRY(hdx_input_open(self->env, self->inputs->list.items, &self->file, &self->format, err));
    if (self->format == HDX_FORMAT_LLVM)
        return renew_cursor(self, err);
    if (self->format == HDX_FORMAT_PROFRAW)
        return open_raw(self, err);
    if (self->format == HDX_FORMAT_PROFTEXT)
        return HDX_OK;
    return hdx_fail(err, HDX_ERR_FORMAT, self->file.name,
                    "this is a profile of another kind (%s), without counters",
                    hdx_format_name(self->format));
}

hdx_status hdx_records_open(const hdx_inputs *inputs, bool is_bare, hdx_records **out,
                            hdx_error *err)
{
    hdx_records *self = hdx_new(&inputs->env, hdx_records);
    *out = NULL;
    if (!self)
        return hdx_fail_memory(err);
    *self = (hdx_records){
        .sink = {.add_record = add_record, .add_name = add_name, .add_target = add_text_name},
        .env = &inputs->env,
        .inputs = inputs,
        .is_bare = is_bare,
        .names.env = &inputs->env};
    const hdx_status status = open_file(self, err);
    if (status == HDX_OK)
        *out = self;
    else
        hdx_records_close(self);
    return status;
}

void hdx_records_close(hdx_records *records)
{
    if (!records)
        return;
    const hdx_env *env = records->env;
    hdx_pgo_cursor_free(records->cursor);
    hdx_reader_close(records->reader);
    hdx_pgo_known_extras_free(env, records->extras);
    hdx_profraw_free(&records->raw);
    if (records->cache.env)
        hdx_profraw_cache_free(&records->cache);
    hdx_spool_free(records->cache.spool);
    hdx_binaries_close(&records->binaries);
    hdx_pgo_metadata_free(env, &records->text);
    hdx_set_free(env, &records->guids);
    hdx_vec_free(env, &records->offsets);
    hdx_buffer_free(&records->names);
    hdx_file_close(env, &records->file);
    hdx_free(env, records);
}

static hdx_status walk_indexed(hdx_records *self, hdx_error *err)
{
    if (self->has_walked)
        HDX_TRY(renew_cursor(self, err));
    for (const hdx_pgo_record *record; self->cursor;) {
        HDX_TRY(hdx_pgo_cursor_next(self->cursor, &record, err));
        HDX_TRY(self->visit(self->context, record, err));
    }
    return HDX_END;
}

hdx_status hdx_records_visit(hdx_records *records, hdx_record_visitor visit, void *context,
                             hdx_error *err)
{
    records->visit = visit;
    records->context = context;
    hdx_status status = HDX_OK;
    if (records->format == HDX_FORMAT_LLVM) {
        status = hdx_ended(walk_indexed(records, err));
    } else if (records->format == HDX_FORMAT_PROFTEXT) {
        hdx_pgo_metadata_free(records->env, &records->text);
        records->text = (hdx_pgo_metadata){0};
        status =
            hdx_pgo_read_text(records->env, &records->file, 1, &records->sink, &records->text, err);
    }
    for (size_t i = 0; status == HDX_OK && i < records->raw.runs.count; i++)
        status = hdx_profraw_run_emit(&records->raw.runs.items[i].run, 1, &records->sink, err);
    records->has_walked = true;
    return status;
}

hdx_format hdx_records_format(const hdx_records *records)
{
    return records->format;
}

uint64_t hdx_records_kind(const hdx_records *records)
{
    if (records->format == HDX_FORMAT_LLVM)
        return hdx_pgo_reader_kind(records->reader);
    return records->raw.metadata.kind | records->text.kind;
}

uint64_t hdx_records_version(const hdx_records *records)
{
    if (records->format == HDX_FORMAT_LLVM)
        return records->reader->info.container_version;
    return records->raw.runs.count ? records->raw.runs.items->run.profile.dialect.version_word : 0;
}

hdx_status hdx_records_ask_name(hdx_records *records, uint64_t guid, hdx_error *err)
{
    records->has_questions = true;
    return add_guid(records, guid, &(uint32_t){0}, err);
}

static hdx_status answer_questions(hdx_records *self, hdx_error *err)
{
    hdx_profraw_names names = {.env = self->env, .sink = &self->sink, .forgets = true};
    hdx_status status = HDX_OK;
    for (size_t i = 0; status == HDX_OK && i < self->raw.runs.count; i++)
        status = hdx_profraw_names_read(&names, &self->raw.runs.items[i].run.profile, NULL, err);
    hdx_profraw_names_free(&names);
    self->has_questions = false;
    return status;
}

hdx_status hdx_records_name(hdx_records *records, uint64_t guid, const char **name, hdx_error *err)
{
    if (records->has_questions)
        HDX_TRY(answer_questions(records, err));
    *name = known_name(records, guid);
    if (records->format != HDX_FORMAT_LLVM || !records->cursor)
        return HDX_OK;
    const hdx_status status = hdx_pgo_cursor_name(records->cursor, guid, name, err);
    return status == HDX_NOT_FOUND ? HDX_OK : status;
}

hdx_status hdx_records_extras(hdx_records *records, const hdx_pgo_extras **extras, hdx_error *err)
{
    if (records->format == HDX_FORMAT_LLVM && records->cursor)
        return hdx_pgo_cursor_extras(records->cursor, extras, err);
    if (records->format == HDX_FORMAT_PROFTEXT && !records->has_walked)
        HDX_TRY(hdx_records_visit(records, NULL, NULL, err));
    if (!records->extras) {
        if (!(records->extras = hdx_new(records->env, hdx_pgo_known_extras)))
            return hdx_fail_memory(err);
        const hdx_pgo_metadata *all = records->raw.cache ? &records->raw.metadata : &records->text;
        HDX_TRY(hdx_pgo_list_extras(records->env, all, records->extras, err));
    }
    *extras = &records->extras->extras;
    return HDX_OK;
}

hdx_status hdx_records_cursor(hdx_records *records, hdx_pgo_cursor **cursor, hdx_error *err)
{
    HDX_TRY(renew_cursor(records, err));
    *cursor = records->cursor;
    return HDX_OK;
}
