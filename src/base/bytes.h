/* Integers to and from bytes, and arithmetic that does not wrap. Nothing here checks bounds: input
   is parsed through base/scanner.h. */
#pragma once

#include "port/compiler.h"
#include "port/libc.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define HDX_COUNT_OF(array) (sizeof(array) / sizeof *(array))
#define HDX_MIN(a, b) ((a) < (b) ? (a) : (b))
#define HDX_MAX(a, b) ((a) > (b) ? (a) : (b))

/* -1, 0 or 1, as comparators return. */
#define HDX_ORDER(a, b) (((a) > (b)) - ((a) < (b)))

#define HDX_KIB ((size_t)1 << 10)
#define HDX_MIB ((size_t)1 << 20)

enum {
    HDX_MAX_VARINT_SIZE = 10
};

/* Borrowed bytes. */
typedef struct hdx_bytes {
    const uint8_t *data;
    size_t size;
} hdx_bytes;

static inline int hdx_bytes_compare(hdx_bytes a, hdx_bytes b)
{
    const size_t common = HDX_MIN(a.size, b.size);
    const int order = common ? memcmp(a.data, b.data, common) : 0;
    return order ? order : HDX_ORDER(a.size, b.size);
}

#define HDX_DEFINE_LITTLE_ENDIAN(bits)                                                             \
    static inline uint##bits##_t hdx_load_u##bits(const uint8_t *at)                               \
    {                                                                                              \
        uint##bits##_t value;                                                                      \
        memcpy(&value, at, sizeof value);                                                          \
        return HDX_LITTLE_ENDIAN_OF(bits, value);                                                  \
    }                                                                                              \
    static inline void hdx_store_u##bits(uint8_t *at, uint##bits##_t value)                        \
    {                                                                                              \
        value = HDX_LITTLE_ENDIAN_OF(bits, value);                                                 \
        memcpy(at, &value, sizeof value);                                                          \
    }

/* hdx_load_u16() to hdx_store_u64(). */
HDX_DEFINE_LITTLE_ENDIAN(16)
HDX_DEFINE_LITTLE_ENDIAN(32)
HDX_DEFINE_LITTLE_ENDIAN(64)

enum {
    HDX_COPY_SLACK = 32
};

/* For a few bytes whose number varies, where memcpy() would guess wrong. It may read and write up
   to HDX_COPY_SLACK bytes more. Gives the end. */
static inline uint8_t *hdx_copy_short(uint8_t *restrict to, hdx_bytes from)
{
    size_t done = 0;
    do
        memcpy(to + done, from.data + done, HDX_COPY_SLACK);
    while ((done += HDX_COPY_SLACK) < from.size);
    return to + from.size;
}

/* Big-endian, for sort keys: their bytes then compare as the numbers do. */
static inline uint64_t hdx_load_key64(const uint8_t *at)
{
    return __builtin_bswap64(hdx_load_u64(at));
}

static inline void hdx_store_key64(uint8_t *at, uint64_t value)
{
    hdx_store_u64(at, __builtin_bswap64(value));
}

/* Writes ULEB128 and gives the end. */
static inline uint8_t *hdx_store_varint(uint8_t *at, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        *at++ = (uint8_t)(value | 0x80);
    *at++ = (uint8_t)value;
    return at;
}

/* Reads ULEB128 that this process wrote, and moves `*at` past it. */
static inline uint64_t hdx_load_varint(const uint8_t **at)
{
    const uint8_t *next = *at;
    uint64_t value = *next++;
    if (value >= 0x80) {
        value &= 0x7f;
        unsigned shift = 7;
        for (; *next >= 0x80; shift += 7)
            value |= (uint64_t)(*next++ & 0x7f) << shift;
        value |= (uint64_t)*next++ << shift;
    }
    *at = next;
    return value;
}

/* A bit for each of 32 bytes that would end a varint. With it, one is found without reading those
   before it, whose lengths no branch could foresee. */
static inline uint32_t hdx_varint_ends(const uint8_t *at)
{
    return ~(hdx_top_bits(at) | hdx_top_bits(at + 16) << 16);
}

static inline uint64_t hdx_saturating_add(uint64_t a, uint64_t b)
{
    uint64_t sum;
    return __builtin_add_overflow(a, b, &sum) ? UINT64_MAX : sum;
}

static inline uint64_t hdx_saturating_multiply(uint64_t a, uint64_t b)
{
    uint64_t product;
    return __builtin_mul_overflow(a, b, &product) ? UINT64_MAX : product;
}

/* A size from a file as one in memory. Where it does not fit, no allocation can have the result. */
static inline size_t hdx_size_of(uint64_t size)
{
    return (size_t)HDX_MIN(size, SIZE_MAX);
}

static inline int hdx_compare_wide(hdx_u128 a, hdx_u128 b)
{
    return a.high != b.high ? HDX_ORDER(a.high, b.high) : HDX_ORDER(a.low, b.low);
}

/* (a * b + addend) / divisor, rounded down, with no overflow on the way. It saturates. */
uint64_t hdx_multiply_divide(uint64_t a, uint64_t b, uint64_t addend, uint64_t divisor);

/* Writes the bytes as hex, cut to fit `size`, and gives `text`. */
static inline const char *hdx_hex(char *text, size_t size, hdx_bytes bytes)
{
    const size_t count = HDX_MIN(bytes.size, (size - 1) / 2);
    for (size_t i = 0; i < count; i++) {
        text[2 * i] = "0123456789abcdef"[bytes.data[i] >> 4];
        text[2 * i + 1] = "0123456789abcdef"[bytes.data[i] & 15];
    }
    text[2 * count] = '\0';
    return text;
}
