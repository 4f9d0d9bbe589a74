/* Buffered output. A writer puts small items into `bytes` with the hdx_put_ functions and calls
   hdx_sink_drain() between them. A sink without a `write` function keeps everything in `bytes`. */
#pragma once

#include "base/buffer.h"

typedef struct hdx_sink {
    hdx_buffer bytes;
    uint64_t flushed; /* how much came before `bytes` */

    /* Stores `data` at `offset`, which is `flushed` except for a patch. */
    hdx_status (*write)(void *context, uint64_t offset, hdx_bytes data, hdx_error *err);
    void *context;
} hdx_sink;

#define HDX_SINK_BUFFER_SIZE (128 * HDX_KIB)

static inline hdx_sink hdx_memory_sink(const hdx_env *env)
{
    return (hdx_sink){.bytes.env = env};
}

static inline uint64_t hdx_sink_offset(const hdx_sink *sink)
{
    return sink->flushed + sink->bytes.size;
}

/* Passes on what is buffered, and reports any failure so far, or cancellation. */
hdx_status hdx_sink_flush(hdx_sink *sink, hdx_error *err);

hdx_status hdx_sink_flush_stretches(hdx_sink *sink, hdx_error *err);

/* Flushes most of the buffer if it is full. */
static inline hdx_status hdx_sink_drain(hdx_sink *sink, hdx_error *err)
{
    if (sink->bytes.size < HDX_SINK_BUFFER_SIZE && !sink->bytes.failed)
        return HDX_OK;
    return hdx_sink_flush_stretches(sink, err);
}

/* Appends bytes, without copying them if they are many. */
hdx_status hdx_sink_write(hdx_sink *sink, hdx_bytes data, hdx_error *err);

/* Overwrites bytes that were appended before. */
hdx_status hdx_sink_patch(hdx_sink *sink, uint64_t offset, hdx_bytes data, hdx_error *err);
