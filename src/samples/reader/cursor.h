/* The cursor of samples.h, for those who want functions and not records. */
#pragma once

#include "samples/reader/reader.h"

struct hdx_samples_cursor {
    const hdx_samples_reader *reader;
    hdx_samples_function function; /* the last that was loaded; its names are the reader's */

    uint32_t mask;
    uint64_t next_number;
    hdx_samples_decoder decoder;
    hdx_samples_function piece;
    hdx_buffer key;
    hdx_samples_totals totals;

    hdx_samples_record record;
    HDX_VEC(hdx_samples_frame) callers;
    HDX_VEC(hdx_samples_entry) entries;
};

hdx_status hdx_samples_cursor_load(hdx_samples_cursor *cursor, uint32_t rank, hdx_error *err);

/* How often a body of that function, once it is measured, was entered. Only with contexts is the
   head as the profiler gave it to be trusted. */
uint64_t hdx_samples_cursor_entries(const hdx_samples_cursor *cursor, uint32_t body);

/* An hdx_samples_walk_fn, whose subject is a cursor: it loads each function in the file's order. */
hdx_status hdx_samples_cursor_walk(const void *subject, hdx_samples_visitor visit, void *context,
                                   hdx_error *err);
