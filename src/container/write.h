/* Writes the header and the trailers of an indexed file, between which the kinds of profile put
   their sections: first the counters, then the heap profile. */
#pragma once

#include "base/sink.h"
#include "container/container.h"

/* `(hdx_container_writer){.sink = sink}` is one that has not begun. The sink must be empty. */
typedef struct hdx_container_writer {
    hdx_sink *sink;
    hdx_container header;                   /* whoever writes a section sets its offset */
    hdx_buffer trailers[HDX_TRAILER_COUNT]; /* their content; an empty one is written as such */
} hdx_container_writer;

/* Leaves room for the header. The summaries and the table of counters must follow. */
void hdx_container_begin(hdx_container_writer *writer, uint32_t version, uint64_t flags);

/* Unless the file has begun, begins it with an empty table of counters. */
void hdx_container_begin_without_counters(hdx_container_writer *writer, uint32_t version);

/* If `status` is HDX_OK and the file has begun, ends it. Frees the writer in any case, and gives
   the overall result. */
hdx_status hdx_container_end(hdx_container_writer *writer, hdx_status status, hdx_error *err);

/* Overwrites at most 16 words that were appended before. */
hdx_status hdx_patch_words(hdx_sink *out, uint64_t offset, const uint64_t *words, size_t count,
                           hdx_error *err);
