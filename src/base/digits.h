/* Reads and writes numbers, many times faster than strtoull() and printf(). What stores one writes
   no leading zeros, gives the end, and needs HDX_MAX_DECIMAL_SIZE bytes of room. */
#pragma once

#include "base/buffer.h"

enum {
    HDX_MAX_DECIMAL_SIZE = 20
};

/* Gives the end of the digits that `text` begins with; NULL if there are none, or too many. */
static inline const char *hdx_parse_decimal(const char *text, uint64_t *value)
{
    const char *at = text;
    uint64_t number = 0;
    for (unsigned digit; (digit = (unsigned)(*at - '0')) < 10; at++) {
        if (number >= UINT64_MAX / 10 && number > (UINT64_MAX - digit) / 10)
            return NULL;
        number = number * 10 + digit;
    }
    *value = number;
    return at == text ? NULL : at;
}

static inline uint8_t *hdx_store_decimal(uint8_t *at, uint64_t value)
{
    uint8_t *end = at + 1;
    for (uint64_t left = value; left >= 10; left /= 10)
        end++;
    for (uint8_t *digit = end; digit > at; value /= 10)
        *--digit = (uint8_t)('0' + value % 10);
    return end;
}

/* A number between two texts. */
static inline void hdx_put_labelled(hdx_buffer *out, const char *before, uint64_t number,
                                    const char *after)
{
    hdx_put_text(out, before);
    uint8_t *at = hdx_buffer_reserve(out, HDX_MAX_DECIMAL_SIZE);
    if (at)
        hdx_buffer_end_at(out, hdx_store_decimal(at, number));
    hdx_put_text(out, after);
}

/* Eight digits at once: each nibble moves to a byte of its own. */
static inline uint64_t hdx_hex_digits(uint64_t half)
{
    const uint64_t ones = UINT64_C(0x0101010101010101);
    half = (half | half << 16) & UINT64_C(0x0000ffff0000ffff);
    half = (half | half << 8) & UINT64_C(0x00ff00ff00ff00ff);
    half = (half | half << 4) & ones * 0x0f;
    return half + ones * '0' + ((half + ones * 6) >> 4 & ones) * ('a' - '9' - 1);
}

static inline uint8_t *hdx_store_hex(uint8_t *at, uint64_t value)
{
    const int zeros = __builtin_clzll(value | 1) / 4;
    value <<= 4 * zeros;
    hdx_store_key64(at, hdx_hex_digits(value >> 32));
    hdx_store_key64(at + 8, hdx_hex_digits(value & UINT32_MAX));
    return at + 16 - zeros;
}
