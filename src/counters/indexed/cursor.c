#include "counters/indexed/cursor.h"

#include "base/guid.h"
#include "counters/indexed/union.h"

enum {
    WALK_WINDOW = 64 * HDX_KIB
};

typedef struct counter_reader {
    hdx_kind_reader base;
    hdx_env env;
    hdx_pgo_file file;
    size_t cache_size;
} counter_reader;

static void close_reader(hdx_kind_reader *base)
{
    counter_reader *self = (counter_reader *)base;
    hdx_pgo_file_close(&self->env, &self->file);
    hdx_free(&self->env, self);
}

hdx_status hdx_pgo_reader_verify(const hdx_reader *reader, hdx_error *err)
{
    const counter_reader *self = (const counter_reader *)reader->kinds[HDX_KIND_COUNTERS];
    return hdx_pgo_verify(&reader->env, &self->file, err);
}

hdx_status hdx_pgo_reader_add(const hdx_env *env, hdx_file *file, const hdx_reader_options *options,
                              hdx_reader **reader, hdx_error *err)
{
    counter_reader *self = hdx_new(env, counter_reader);
    if (!self) {
        hdx_file_close(env, file);
        return hdx_fail_memory(err);
    }
    *self = (counter_reader){
        .base.close = close_reader, .env = *env, .cache_size = options ? options->cache_size : 0};
    const hdx_status status = hdx_pgo_file_open(env, file, &self->file, err);
    if (status != HDX_OK) {
        close_reader(&self->base);
        return status;
    }
    HDX_TRY(hdx_reader_add(env, reader, HDX_KIND_COUNTERS, &self->base, err));
    (*reader)->info.has_pgo_counters = self->file.container.has_counters;
    if (!self->file.container.has_counters)
        (*reader)->info.kinds &= ~HDX_KIND_BIT(HDX_KIND_COUNTERS);
    return HDX_OK;
}

const hdx_pgo_file *hdx_pgo_file_of(const hdx_reader *reader)
{
    const counter_reader *self = (const counter_reader *)reader->kinds[HDX_KIND_COUNTERS];
    return reader->info.has_pgo_counters ? &self->file : NULL;
}

uint64_t hdx_pgo_reader_kind(const hdx_reader *reader)
{
    const counter_reader *self = (const counter_reader *)reader->kinds[HDX_KIND_COUNTERS];
    return self ? self->file.container.flags & HDX_PGO_KIND_BITS : 0;
}

hdx_status hdx_pgo_cursor_new(const hdx_reader *reader, hdx_pgo_cursor **out, hdx_error *err)
{
    const hdx_env *env = &reader->env;
    const hdx_pgo_file *file = hdx_pgo_file_of(reader);
    *out = NULL;
    if (!file)
        return HDX_NOT_FOUND;
    if (!(*out = hdx_new(env, hdx_pgo_cursor)))
        return hdx_fail_memory(err);
    const hdx_pgo_place nowhere = {.decoder.env = env, .name.env = env};
    **out = (hdx_pgo_cursor){
        .env = env,
        .file = file,
        .finder = {.env = env,
                   .file = &file->file,
                   .table = &file->table,
                   .cache_size =
                       ((const counter_reader *)reader->kinds[HDX_KIND_COUNTERS])->cache_size},
        .walked = nowhere,
        .found = nowhere,
        .name.env = env};
    return HDX_OK;
}

static void free_place(hdx_pgo_place *place)
{
    hdx_pgo_decoder_free(&place->decoder);
    hdx_buffer_free(&place->name);
}

void hdx_pgo_cursor_free(hdx_pgo_cursor *cursor)
{
    if (!cursor)
        return;
    const hdx_env *env = cursor->env;
    hdx_keyed_walk_close(&cursor->items);
    if (cursor->names)
        hdx_buffer_free(&cursor->names->text);
    hdx_free(env, cursor->names);
    free_place(&cursor->walked);
    free_place(&cursor->found);
    hdx_keyed_finder_close(&cursor->finder);
    hdx_buffer_free(&cursor->name);
    for (size_t i = 0; i < HDX_COUNT_OF(cursor->summaries); i++)
        hdx_vec_free(env, &cursor->summaries[i].cutoffs);
    hdx_pgo_known_extras_free(env, cursor->extras);
    hdx_free(env, cursor);
}

uint64_t hdx_pgo_cursor_kind(const hdx_pgo_cursor *cursor)
{
    return cursor->file->container.flags & HDX_PGO_KIND_BITS;
}

static hdx_status copy_name(hdx_buffer *room, hdx_bytes name, const char **text, hdx_error *err)
{
    room->size = 0;
    hdx_put_bytes(room, name.data, name.size);
    *text = hdx_buffer_text(room);
    return hdx_buffer_check(room, err);
}

static hdx_status enter(const hdx_pgo_cursor *self, hdx_pgo_place *place,
                        const hdx_keyed_item *item, bool folds_aliases, hdx_error *err)
{
    hdx_pgo_record *record = &place->decoder.draft.record;
    record->guid = item->hash;
    HDX_TRY(copy_name(&place->name, item->key, &record->name, err));
    return hdx_pgo_decoder_begin(&place->decoder, self->file, item, folds_aliases, err);
}

static hdx_status begin_walk(hdx_pgo_cursor *self, hdx_error *err)
{
    if (!(self->names = hdx_new(self->env, hdx_pgo_name_check)))
        return hdx_fail_memory(err);
    self->names->text.env = self->env;
    return hdx_keyed_walk_open(&self->items, self->env, &self->file->file, &self->file->table,
                               WALK_WINDOW, err);
}

static hdx_status walk(hdx_pgo_cursor *self, hdx_error *err)
{
    if (!self->names)
        HDX_TRY(begin_walk(self, err));
    hdx_status status = hdx_pgo_decoder_next(&self->walked.decoder, err);
    if (status != HDX_END)
        return status;
    hdx_keyed_item item;
    status = hdx_keyed_next(&self->items, &item, err);
    if (status == HDX_END)
        HDX_TRY(hdx_pgo_check_last_names(self->names, err));
    HDX_TRY(status);
    if (!self->trusts_names)
        HDX_TRY(hdx_pgo_check_name(self->names, &item, self->file->file.name, err));
    HDX_TRY(enter(self, &self->walked, &item, true, err));
    return hdx_pgo_decoder_next(&self->walked.decoder, err);
}

/* HDX_END after a failure would pass a part of the records off as all. */
hdx_status hdx_pgo_cursor_next(hdx_pgo_cursor *cursor, const hdx_pgo_record **record,
                               hdx_error *err)
{
    if (cursor->has_failed)
        return hdx_fail(err, HDX_ERR_CORRUPT, cursor->file->file.name,
                        "an earlier record could not be read");
    const hdx_status status = walk(cursor, err);
    cursor->has_failed = hdx_failed(status);
    *record = &cursor->walked.decoder.draft.record;
    return status;
}

static hdx_status find_name(hdx_pgo_cursor *self, const char *name, hdx_keyed_item *item,
                            hdx_error *err)
{
    const hdx_bytes bytes = {(const uint8_t *)name, strlen(name)};
    return hdx_keyed_find(&self->finder, hdx_hash_name(bytes), bytes, item, err);
}

static hdx_status take_record(hdx_pgo_cursor *self, const hdx_keyed_item *item, size_t index,
                              const hdx_pgo_record **record, hdx_error *err)
{
    hdx_status status = enter(self, &self->found, item, true, err);
    for (size_t i = 0; status == HDX_OK && i <= index; i++)
        status = hdx_pgo_decoder_next(&self->found.decoder, err);
    if (status == HDX_OK)
        *record = &self->found.decoder.draft.record;
    return status == HDX_END ? HDX_NOT_FOUND : status;
}

hdx_status hdx_pgo_cursor_find(hdx_pgo_cursor *cursor, const char *name, size_t index,
                               const hdx_pgo_record **record, hdx_error *err)
{
    hdx_keyed_item item;
    HDX_TRY(find_name(cursor, name, &item, err));
    return take_record(cursor, &item, index, record, err);
}

hdx_status hdx_pgo_cursor_find_guid(hdx_pgo_cursor *cursor, uint64_t guid, size_t index,
                                    const hdx_pgo_record **record, hdx_error *err)
{
    hdx_keyed_item item;
    HDX_TRY(hdx_keyed_find(&cursor->finder, guid, (hdx_bytes){0}, &item, err));
    return take_record(cursor, &item, index, record, err);
}

hdx_status hdx_pgo_cursor_find_hash(hdx_pgo_cursor *cursor, const char *name, uint64_t hash,
                                    const hdx_pgo_record **record, bool *is_mismatch,
                                    hdx_error *err)
{
    const hdx_pgo_record *found = &cursor->found.decoder.draft.record;
    hdx_keyed_item item;
    hdx_status status = find_name(cursor, name, &item, err);
    if (status == HDX_OK)
        status = enter(cursor, &cursor->found, &item, false, err);
    while (status == HDX_OK &&
           (status = hdx_pgo_decoder_next(&cursor->found.decoder, err)) == HDX_OK &&
           found->hash != hash)
        continue;
    if (status == HDX_OK)
        *record = found;
    if (is_mismatch)
        *is_mismatch = status == HDX_END;
    return status == HDX_END ? HDX_NOT_FOUND : status;
}

hdx_status hdx_pgo_cursor_name(hdx_pgo_cursor *cursor, uint64_t guid, const char **name,
                               hdx_error *err)
{
    hdx_keyed_item item;
    const hdx_status status = hdx_keyed_find(&cursor->finder, guid, (hdx_bytes){0}, &item, err);
    if (status == HDX_NOT_FOUND)
        return hdx_pgo_cursor_vtable(cursor, guid, name, err);
    return status == HDX_OK ? copy_name(&cursor->name, item.key, name, err) : status;
}
