/* What a format of heap profiles implements to stand behind the public reader and cursor. Its own
   structs embed these as their first members. Each operation is as heapdex/reader.h describes it.
 */
#pragma once

#include "kind/reader.h"

typedef struct hdx_reader_ops {
    hdx_status (*verify)(const hdx_reader *reader, hdx_error *err);
    hdx_status (*cursor_new)(const hdx_reader *reader, hdx_cursor **out, hdx_error *err);
    void (*cursor_free)(hdx_cursor *cursor);
    hdx_status (*find)(hdx_cursor *cursor, uint64_t guid, hdx_error *err);
    hdx_status (*next)(hdx_cursor *cursor, uint64_t *guid, hdx_error *err);
    hdx_status (*next_alloc_site)(hdx_cursor *cursor, const hdx_alloc_site **site, hdx_error *err);
    hdx_status (*next_call_site)(hdx_cursor *cursor, const hdx_call_site **site, hdx_error *err);
    hdx_status (*next_context)(hdx_cursor *cursor, const hdx_alloc_site **context, hdx_error *err);
    hdx_status (*next_data_entry)(hdx_cursor *cursor, const hdx_data_entry **entry, hdx_error *err);

    /* NULL in a format that keeps no such thing. */
    hdx_status (*describe)(hdx_cursor *cursor, uint64_t guid, size_t index,
                           const hdx_function **function, hdx_error *err);
    hdx_status (*next_build_id)(hdx_cursor *cursor, const hdx_build_id **build_id, hdx_error *err);
} hdx_reader_ops;

typedef struct hdx_heap_reader {
    hdx_kind_reader base;
    hdx_env env;
    hdx_reader_info info;
} hdx_heap_reader;

struct hdx_cursor {
    const hdx_reader *reader;
    const hdx_reader_ops *ops;   /* NULL if the reader has no heap profile: it finds nothing */
    hdx_status contexts_failure; /* that which ended the walk over contexts, or HDX_OK */
};

/* NULL if the reader has no heap profile. */
static inline const hdx_heap_reader *hdx_heap_reader_of(const hdx_reader *reader)
{
    return (const hdx_heap_reader *)reader->kinds[HDX_KIND_HEAP];
}

/* Gives a reader of `heap` alone if `status`, the result of opening it, is HDX_OK; else closes it.
 */
hdx_status hdx_heap_reader_finish(hdx_heap_reader *heap, hdx_status status, hdx_reader **out,
                                  hdx_error *err);
