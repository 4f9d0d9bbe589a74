#include "base/buffer.h"

#include <stdarg.h>
#include <stdio.h>

void hdx_buffer_free(hdx_buffer *buffer)
{
    hdx_free(buffer->env, buffer->data);
    *buffer = (hdx_buffer){.env = buffer->env};
}

uint8_t *hdx_buffer_grow(hdx_buffer *buffer, uint64_t extra)
{
    /* One spare byte keeps the inline test in hdx_buffer_reserve() to a single comparison. */
    const size_t needed = hdx_size_of(hdx_saturating_add(buffer->size + 1, extra));
    const size_t capacity = HDX_MAX(needed, buffer->capacity + buffer->capacity / 2 + 32);
    uint8_t *data = buffer->failed ? NULL : hdx_realloc(buffer->env, buffer->data, capacity);
    if (!data) {
        buffer->failed = true;
        return NULL;
    }
    buffer->data = data;
    buffer->capacity = capacity;
    return data + buffer->size;
}

const char *hdx_buffer_text(hdx_buffer *buffer)
{
    uint8_t *end = hdx_buffer_reserve(buffer, 0);
    if (!end || buffer->failed)
        return "";
    *end = '\0';
    return (const char *)buffer->data;
}

void hdx_put_zeros(hdx_buffer *out, size_t count)
{
    uint8_t *room = hdx_buffer_extend(out, count);
    if (room)
        memset(room, 0, count);
}

void hdx_put_format(hdx_buffer *out, const char *format, ...)
{
    for (size_t size = 128;;) {
        char *room = (char *)hdx_buffer_reserve(out, size);
        if (!room)
            return;
        va_list args;
        va_start(args, format);
        const int length = vsnprintf(room, size, format, args);
        va_end(args);
        if (length < 0) {
            out->failed = true;
            return;
        }
        if ((size_t)length < size) {
            out->size += (size_t)length;
            return;
        }
        size = (size_t)length + 1;
    }
}
