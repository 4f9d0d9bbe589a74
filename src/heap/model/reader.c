#include "heap/model/reader.h"

hdx_status hdx_heap_reader_finish(hdx_heap_reader *heap, hdx_status status, hdx_reader **out,
                                  hdx_error *err)
{
    *out = NULL;
    if (status != HDX_OK) {
        heap->base.close(&heap->base);
        return status;
    }
    HDX_TRY(hdx_reader_add(&heap->env, out, HDX_KIND_HEAP, &heap->base, err));
    (*out)->info = heap->info;
    (*out)->info.kinds = HDX_KIND_BIT(HDX_KIND_HEAP);
    return HDX_OK;
}

void hdx_cursor_free(hdx_cursor *cursor)
{
    if (cursor && cursor->ops)
        cursor->ops->cursor_free(cursor);
    else if (cursor)
        hdx_free(&cursor->reader->env, cursor);
}

hdx_status hdx_cursor_find(hdx_cursor *cursor, uint64_t guid, hdx_error *err)
{
    return cursor->ops ? cursor->ops->find(cursor, guid, err) : HDX_NOT_FOUND;
}

hdx_status hdx_cursor_find_name(hdx_cursor *cursor, const char *name, hdx_error *err)
{
    return hdx_cursor_find(cursor, hdx_guid(name), err);
}

hdx_status hdx_cursor_next(hdx_cursor *cursor, uint64_t *guid, hdx_error *err)
{
    return cursor->ops ? cursor->ops->next(cursor, guid, err) : HDX_END;
}

hdx_status hdx_cursor_next_alloc_site(hdx_cursor *cursor, const hdx_alloc_site **site,
                                      hdx_error *err)
{
    return cursor->ops ? cursor->ops->next_alloc_site(cursor, site, err) : HDX_END;
}

hdx_status hdx_cursor_next_call_site(hdx_cursor *cursor, const hdx_call_site **site, hdx_error *err)
{
    return cursor->ops ? cursor->ops->next_call_site(cursor, site, err) : HDX_END;
}

hdx_status hdx_cursor_next_context(hdx_cursor *cursor, const hdx_alloc_site **context,
                                   hdx_error *err)
{
    /* HDX_END after a failure would pass a part of the contexts off as all. */
    if (cursor->contexts_failure != HDX_OK)
        return hdx_fail(err, cursor->contexts_failure, NULL,
                        "the walk over contexts has failed before");
    const hdx_status status =
        cursor->ops ? cursor->ops->next_context(cursor, context, err) : HDX_END;
    if (hdx_failed(status))
        cursor->contexts_failure = status;
    return status;
}

hdx_status hdx_cursor_describe(hdx_cursor *cursor, uint64_t guid, size_t index,
                               const hdx_function **function, hdx_error *err)
{
    const hdx_reader_ops *ops = cursor->ops;
    return ops && ops->describe ? ops->describe(cursor, guid, index, function, err) : HDX_NOT_FOUND;
}

hdx_status hdx_cursor_next_build_id(hdx_cursor *cursor, const hdx_build_id **build_id,
                                    hdx_error *err)
{
    const hdx_reader_ops *ops = cursor->ops;
    return ops && ops->next_build_id ? ops->next_build_id(cursor, build_id, err) : HDX_END;
}

hdx_status hdx_cursor_next_data_entry(hdx_cursor *cursor, const hdx_data_entry **entry,
                                      hdx_error *err)
{
    return cursor->ops ? cursor->ops->next_data_entry(cursor, entry, err) : HDX_END;
}
