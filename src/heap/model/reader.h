/* What a format implements to stand behind the public reader and cursor. Its own structs embed
   these as their first members. Each operation is as heapdex/reader.h describes it. */
#pragma once

#include "base/env.h"

#include <heapdex/reader.h>

typedef struct hdx_reader_ops {
    void (*close)(hdx_reader *reader);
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

struct hdx_reader {
    const hdx_reader_ops *ops;
    hdx_env env;
    hdx_reader_info info;
    const struct hdx_file *counters; /* an indexed file with its PGO counters, or NULL */
    bool has_only_counters;
};

struct hdx_cursor {
    const hdx_reader *reader;
    hdx_status contexts_failure; /* that which ended the walk over contexts, or HDX_OK */
};
