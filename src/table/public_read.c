#include "table/public.h"

#include "table/keyed.h"

enum {
    WALK_WINDOW = 64 * HDX_KIB
};

struct hdx_table_reader {
    hdx_env env;
    hdx_file file;
    hdx_table table;
};

struct hdx_table_cursor {
    hdx_keyed_finder finder;
    hdx_keyed_walk walk;
    bool is_walking, has_failed;
};

static hdx_status read_header(hdx_table_reader *self, hdx_error *err)
{
    uint8_t header[HDX_TABLE_HEADER_SIZE] = {0};
    if (self->file.size >= sizeof header)
        HDX_TRY(hdx_file_read(&self->file, 0, header, sizeof header, err));
    if (hdx_load_u64(header) != HDX_TABLE_MAGIC)
        return hdx_fail(
            err, HDX_ERR_FORMAT, self->file.name,
            "is no table from hdx_table_generator_write(), or one from a later release");
    self->table = (hdx_table){.section = "table",
                              .payload = sizeof header,
                              .directory = hdx_load_u64(header + sizeof(uint64_t))};
    return hdx_keyed_open(&self->table, &self->env, &self->file, err);
}

/* Without a path, it opens the bytes. */
static hdx_status open_reader(const hdx_env *env, const char *path, hdx_bytes bytes,
                              hdx_table_reader **out, hdx_error *err)
{
    hdx_env hooks;
    *out = NULL;
    HDX_TRY(hdx_env_copy(&hooks, env, err));
    hdx_table_reader *self = hdx_new(&hooks, hdx_table_reader);
    if (!self)
        return hdx_fail_memory(err);
    self->env = hooks;
    hdx_status status =
        path ? hdx_file_open(&hooks, path, &self->file, err)
             : hdx_file_wrap(&hooks, "(buffer)", bytes.data, bytes.size, &self->file, err);
    if (status == HDX_OK)
        status = read_header(self, err);
    if (status == HDX_OK)
        *out = self;
    else
        hdx_table_reader_close(self);
    return status;
}

hdx_status hdx_table_reader_open(const hdx_env *env, const char *path, hdx_table_reader **out,
                                 hdx_error *err)
{
    return open_reader(env, path, (hdx_bytes){0}, out, err);
}

hdx_status hdx_table_reader_open_buffer(const hdx_env *env, const void *data, size_t size,
                                        hdx_table_reader **out, hdx_error *err)
{
    return open_reader(env, NULL, (hdx_bytes){data, size}, out, err);
}

void hdx_table_reader_close(hdx_table_reader *reader)
{
    if (!reader)
        return;
    hdx_file_close(&reader->env, &reader->file);
    hdx_free(&reader->env, reader);
}

uint64_t hdx_table_reader_count(const hdx_table_reader *reader)
{
    return reader->table.item_count;
}

hdx_status hdx_table_cursor_new(const hdx_table_reader *reader, hdx_table_cursor **out,
                                hdx_error *err)
{
    if (!(*out = hdx_new(&reader->env, hdx_table_cursor)))
        return hdx_fail_memory(err);
    (*out)->finder =
        (hdx_keyed_finder){.env = &reader->env, .file = &reader->file, .table = &reader->table};
    return HDX_OK;
}

void hdx_table_cursor_free(hdx_table_cursor *cursor)
{
    if (!cursor)
        return;
    hdx_keyed_walk_close(&cursor->walk);
    hdx_keyed_finder_close(&cursor->finder);
    hdx_free(cursor->finder.env, cursor);
}

static hdx_table_entry entry_of(hdx_keyed_item item)
{
    return (hdx_table_entry){item.hash, item.key.data, item.key.size, item.data.data,
                             item.data.size};
}

hdx_status hdx_table_cursor_find(hdx_table_cursor *cursor, uint64_t hash, const void *key,
                                 size_t key_size, hdx_table_entry *entry, hdx_error *err)
{
    hdx_keyed_item item;
    HDX_TRY(hdx_keyed_find(&cursor->finder, hash, (hdx_bytes){key_size ? key : "", key_size}, &item,
                           err));
    *entry = entry_of(item);
    return HDX_OK;
}

static hdx_status walk(hdx_table_cursor *self, hdx_table_entry *entry, hdx_error *err)
{
    const hdx_keyed_finder *of = &self->finder;
    hdx_keyed_item item;
    if (!self->is_walking)
        HDX_TRY(hdx_keyed_walk_open(&self->walk, of->env, of->file, of->table, WALK_WINDOW, err));
    self->is_walking = true;
    HDX_TRY(hdx_keyed_next(&self->walk, &item, err));
    *entry = entry_of(item);
    return HDX_OK;
}

/* HDX_END after a failure would pass a part of the entries off as all. */
hdx_status hdx_table_cursor_next(hdx_table_cursor *cursor, hdx_table_entry *entry, hdx_error *err)
{
    if (cursor->has_failed)
        return hdx_fail(err, HDX_ERR_CORRUPT, cursor->finder.file->name,
                        "an earlier entry could not be read");
    const hdx_status status = walk(cursor, entry, err);
    cursor->has_failed = hdx_failed(status);
    return status;
}
