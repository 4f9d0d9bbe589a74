#include "base/varints.h"

enum {
    WORD = 8
};

/* The top bit of each byte that ends a varint. */
static uint64_t last_bytes(uint64_t word)
{
    return ~word & UINT64_C(0x8080808080808080);
}

/* As hdx_store_varint(), but without a branch between one byte and two, so it needs room for two.
 */
static uint8_t *store_in_room(uint8_t *at, uint64_t value)
{
    if (value >= 1 << 14)
        return hdx_store_varint(at, value);
    const unsigned is_long = value >= 0x80;
    at[0] = (uint8_t)(value | is_long << 7);
    at[1] = (uint8_t)(value >> 7);
    return at + 1 + is_long;
}

void hdx_put_varints(hdx_buffer *out, const uint64_t *values, size_t count)
{
    uint8_t *at = hdx_buffer_reserve(out, count * HDX_MAX_VARINT_SIZE);
    if (!at)
        return;
    size_t done = 0;
    for (; count - done >= WORD; done += WORD) {
        uint64_t bits = 0, bytes = 0;
        _Pragma("GCC unroll 8") for (size_t i = 0; i < WORD; i++)
        {
            bits |= values[done + i];
            bytes |= values[done + i] << 8 * i;
        }
        if (bits >= 0x80)
            break;
        hdx_store_u64(at, bytes);
        at += WORD;
    }
    for (; done < count; done++)
        at = store_in_room(at, values[done]);
    hdx_buffer_end_at(out, at);
}

/* Takes numbers of one byte, then of up to two, then of up to four, as long as a word is at hand.
   Gives how many it took. */
static size_t take_short(hdx_scanner *in, uint64_t *restrict values, size_t count)
{
    const uint8_t *at = in->at, *const end = in->end;
    size_t done = 0;
    while (count - done >= WORD && end - at >= WORD &&
           last_bytes(hdx_load_u64(at)) == last_bytes(0)) {
        for (size_t i = 0; i < WORD; i++)
            values[done + i] = at[i];
        at += WORD;
        done += WORD;
    }
    for (; done < count && end - at >= WORD && (at[0] & at[1]) < 0x80; done++) {
        const uint64_t is_long = at[0] >> 7;
        values[done] = (at[0] & 0x7f) | ((uint64_t)at[1] << 7 & -is_long);
        at += 1 + is_long;
    }
    while (done < count && end - at >= WORD && hdx_take_short_varint(&at, &values[done]))
        done++;
    in->at = at;
    return done;
}

void hdx_scan_varints(hdx_scanner *in, uint64_t *values, size_t count)
{
    for (size_t done = 0; (done += take_short(in, values + done, count - done)) < count;)
        values[done++] = hdx_scan_long_varint(in);
}

void hdx_scan_skip_varints(hdx_scanner *in, uint64_t count)
{
    for (; count > WORD && in->end - in->at >= WORD; in->at += WORD)
        count -= (last_bytes(hdx_load_u64(in->at)) >> 7) * UINT64_C(0x0101010101010101) >> 56;
    while (count && hdx_scan_ok(in))
        count -= hdx_scan_u8(in) < 0x80;
}
