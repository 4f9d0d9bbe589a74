/* Prints the pieces of YAML, laid out as LLVM does. */
#pragma once

#include "base/buffer.h"

/* These write a number without leading zeros, and give the end. They need 20 bytes of room. */

static inline uint8_t *hdx_store_decimal(uint8_t *at, uint64_t value)
{
    uint8_t *end = at + 1;
    for (uint64_t left = value; left >= 10; left /= 10)
        end++;
    for (uint8_t *digit = end; digit > at; value /= 10)
        *--digit = (uint8_t)('0' + value % 10);
    return end;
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

/* `prefix` is the indentation, and the dash that begins an item. The value is to follow. */
void hdx_yaml_put_key(hdx_buffer *out, const char *prefix, const char *key);

/* The key, a decimal number and the end of the line. */
void hdx_yaml_put_number(hdx_buffer *out, const char *prefix, const char *key, uint64_t value);

/* Quoted where it has to be. YAML is Unicode, so a byte that is not part of valid UTF-8 is printed
   as the Latin-1 character; the result tells whether there was no such byte. */
bool hdx_yaml_put_string(hdx_buffer *out, const char *text);

/* A comment at the end of a line, cut short if it is long. */
void hdx_yaml_put_comment(hdx_buffer *out, const char *text);
