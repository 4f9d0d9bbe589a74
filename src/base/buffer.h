/* Growable bytes that remember running out of memory, so that a writer reads like the table in the
   spec and checks once. `(hdx_buffer){.env = env}` is an empty one. Integers are little-endian. */
#pragma once

#include "base/bytes.h"
#include "base/env.h"

typedef struct hdx_buffer {
    const hdx_env *env;
    uint8_t *data;
    size_t size;
    size_t capacity;
    bool failed;
} hdx_buffer;

/* Leaves an empty buffer. */
void hdx_buffer_free(hdx_buffer *buffer);

uint8_t *hdx_buffer_grow(hdx_buffer *buffer, uint64_t extra);

/* Gives room for `extra` bytes after the end, or NULL. The caller adds what it used to `size`. */
static inline uint8_t *hdx_buffer_reserve(hdx_buffer *buffer, uint64_t extra)
{
    if (extra < buffer->capacity - buffer->size)
        return buffer->data + buffer->size;
    return hdx_buffer_grow(buffer, extra);
}

/* Appends `size` bytes for the caller to fill, or gives NULL. */
static inline uint8_t *hdx_buffer_extend(hdx_buffer *buffer, uint64_t size)
{
    uint8_t *room = hdx_buffer_reserve(buffer, size);
    if (room)
        buffer->size += (size_t)size;
    return room;
}

/* Ends the content at `end`, which lies in reserved room. */
static inline void hdx_buffer_end_at(hdx_buffer *buffer, const uint8_t *end)
{
    buffer->size = (size_t)(end - buffer->data);
}

static inline hdx_status hdx_buffer_check(const hdx_buffer *buffer, hdx_error *err)
{
    return buffer->failed ? hdx_fail_memory(err) : HDX_OK;
}

static inline hdx_bytes hdx_buffer_bytes(const hdx_buffer *buffer)
{
    return (hdx_bytes){buffer->data, buffer->size};
}

/* The content with a NUL after it, which `size` does not count; "" after a failure. */
const char *hdx_buffer_text(hdx_buffer *buffer);

static inline void hdx_put_bytes(hdx_buffer *out, const void *data, size_t size)
{
    uint8_t *room = hdx_buffer_extend(out, size);
    if (room && size)
        memcpy(room, data, size);
}

static inline void hdx_put_text(hdx_buffer *out, const char *text)
{
    hdx_put_bytes(out, text, strlen(text));
}

static inline void hdx_put_u8(hdx_buffer *out, uint8_t value)
{
    hdx_put_bytes(out, &value, 1);
}

static inline void hdx_put_u16(hdx_buffer *out, uint16_t value)
{
    value = HDX_LITTLE_ENDIAN_OF(16, value);
    hdx_put_bytes(out, &value, sizeof value);
}

static inline void hdx_put_u32(hdx_buffer *out, uint32_t value)
{
    value = HDX_LITTLE_ENDIAN_OF(32, value);
    hdx_put_bytes(out, &value, sizeof value);
}

static inline void hdx_put_u64(hdx_buffer *out, uint64_t value)
{
    value = HDX_LITTLE_ENDIAN_OF(64, value);
    hdx_put_bytes(out, &value, sizeof value);
}

static inline void hdx_put_varint(hdx_buffer *out, uint64_t value)
{
    uint8_t *room = hdx_buffer_reserve(out, HDX_MAX_VARINT_SIZE);
    if (room)
        hdx_buffer_end_at(out, hdx_store_varint(room, value));
}

void hdx_put_zeros(hdx_buffer *out, size_t count);

/* The zeros that bring `size` bytes to a multiple of 8. */
static inline void hdx_put_padding(hdx_buffer *out, uint64_t size)
{
    hdx_put_zeros(out, (size_t)(-size % sizeof(uint64_t)));
}

void hdx_put_format(hdx_buffer *out, const char *format, ...) HDX_PRINTF(2, 3);
