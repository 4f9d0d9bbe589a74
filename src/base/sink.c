#include "base/sink.h"

static hdx_status pass_on(hdx_sink *sink, hdx_bytes data, hdx_error *err)
{
    HDX_TRY(hdx_check_cancelled(sink->bytes.env, err));
    if (data.size)
        HDX_TRY(sink->write(sink->context, sink->flushed, data, err));
    sink->flushed += data.size;
    return HDX_OK;
}

hdx_status hdx_sink_flush(hdx_sink *sink, hdx_error *err)
{
    HDX_TRY(hdx_buffer_check(&sink->bytes, err));
    if (sink->write) {
        HDX_TRY(pass_on(sink, hdx_buffer_bytes(&sink->bytes), err));
        sink->bytes.size = 0;
    }
    return HDX_OK;
}

/* File systems take whole, aligned stretches with a third less work. */
hdx_status hdx_sink_flush_stretches(hdx_sink *sink, hdx_error *err)
{
    hdx_buffer *bytes = &sink->bytes;
    HDX_TRY(hdx_buffer_check(bytes, err));
    if (!sink->write)
        return HDX_OK;
    const size_t rest = hdx_sink_offset(sink) % HDX_SINK_BUFFER_SIZE;
    HDX_TRY(pass_on(sink, (hdx_bytes){bytes->data, bytes->size - rest}, err));
    memmove(bytes->data, bytes->data + bytes->size - rest, rest);
    bytes->size = rest;
    return HDX_OK;
}

hdx_status hdx_sink_write(hdx_sink *sink, hdx_bytes data, hdx_error *err)
{
    if (sink->write && data.size >= HDX_SINK_BUFFER_SIZE) {
        HDX_TRY(hdx_sink_flush(sink, err));
        return pass_on(sink, data, err);
    }
    hdx_put_bytes(&sink->bytes, data.data, data.size);
    return hdx_sink_drain(sink, err);
}

hdx_status hdx_sink_patch(hdx_sink *sink, uint64_t offset, hdx_bytes data, hdx_error *err)
{
    HDX_TRY(hdx_sink_flush(sink, err));
    if (sink->write)
        return sink->write(sink->context, offset, data, err);
    memcpy(sink->bytes.data + offset, data.data, data.size);
    return HDX_OK;
}
