#include "heap/model/reader.h"

#include "base/bytes.h"

const char *hdx_format_name(hdx_format format)
{
    static const char *const names[] = {
        [HDX_FORMAT_AUTO] = "auto",        [HDX_FORMAT_HDX] = "hdx",
        [HDX_FORMAT_LLVM] = "llvm",        [HDX_FORMAT_YAML] = "yaml",
        [HDX_FORMAT_RAW] = "raw",          [HDX_FORMAT_PROFRAW] = "profraw",
        [HDX_FORMAT_PROFTEXT] = "proftext"};
    return (size_t)format < HDX_COUNT_OF(names) ? names[format] : "unknown";
}

void hdx_reader_close(hdx_reader *reader)
{
    if (reader)
        reader->ops->close(reader);
}

const hdx_reader_info *hdx_reader_get_info(const hdx_reader *reader)
{
    return &reader->info;
}

hdx_status hdx_reader_verify(const hdx_reader *reader, hdx_error *err)
{
    return reader->ops->verify(reader, err);
}

hdx_status hdx_cursor_new(const hdx_reader *reader, hdx_cursor **out, hdx_error *err)
{
    *out = NULL;
    return reader->ops->cursor_new(reader, out, err);
}

void hdx_cursor_free(hdx_cursor *cursor)
{
    if (cursor)
        cursor->reader->ops->cursor_free(cursor);
}

hdx_status hdx_cursor_find(hdx_cursor *cursor, uint64_t guid, hdx_error *err)
{
    return cursor->reader->ops->find(cursor, guid, err);
}

hdx_status hdx_cursor_find_name(hdx_cursor *cursor, const char *name, hdx_error *err)
{
    return hdx_cursor_find(cursor, hdx_guid(name), err);
}

hdx_status hdx_cursor_next(hdx_cursor *cursor, uint64_t *guid, hdx_error *err)
{
    return cursor->reader->ops->next(cursor, guid, err);
}

hdx_status hdx_cursor_next_alloc_site(hdx_cursor *cursor, const hdx_alloc_site **site,
                                      hdx_error *err)
{
    return cursor->reader->ops->next_alloc_site(cursor, site, err);
}

hdx_status hdx_cursor_next_call_site(hdx_cursor *cursor, const hdx_call_site **site, hdx_error *err)
{
    return cursor->reader->ops->next_call_site(cursor, site, err);
}

hdx_status hdx_cursor_next_context(hdx_cursor *cursor, const hdx_alloc_site **context,
                                   hdx_error *err)
{
    /* HDX_END after a failure would pass a part of the contexts off as all. */
    if (cursor->contexts_failure != HDX_OK)
        return hdx_fail(err, cursor->contexts_failure, NULL,
                        "the walk over contexts has failed before");
    const hdx_status status = cursor->reader->ops->next_context(cursor, context, err);
    if (hdx_failed(status))
        cursor->contexts_failure = status;
    return status;
}

hdx_status hdx_cursor_describe(hdx_cursor *cursor, uint64_t guid, size_t index,
                               const hdx_function **function, hdx_error *err)
{
    const hdx_reader_ops *ops = cursor->reader->ops;
    return ops->describe ? ops->describe(cursor, guid, index, function, err) : HDX_NOT_FOUND;
}

hdx_status hdx_cursor_next_build_id(hdx_cursor *cursor, const hdx_build_id **build_id,
                                    hdx_error *err)
{
    const hdx_reader_ops *ops = cursor->reader->ops;
    return ops->next_build_id ? ops->next_build_id(cursor, build_id, err) : HDX_END;
}

hdx_status hdx_cursor_next_data_entry(hdx_cursor *cursor, const hdx_data_entry **entry,
                                      hdx_error *err)
{
    return cursor->reader->ops->next_data_entry(cursor, entry, err);
}
