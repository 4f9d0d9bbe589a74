#include "base/varints.h"

enum {
    WORD = 8
};

/* The top bit of each byte that ends a varint. */
static uint64_t last_bytes(uint64_t word)
{
    return ~word & UINT64_C(0x8080808080808080);
}

/* Joins the low 7 bits of each byte. */
static uint64_t squeeze(uint64_t word)
{
    word = (word & UINT64_C(0x007f007f007f007f)) | (word & UINT64_C(0x7f007f007f007f00)) >> 1;
    word = (word & UINT64_C(0x00003fff00003fff)) | (word & UINT64_C(0x3fff00003fff0000)) >> 2;
    return (word & UINT64_C(0x000000000fffffff)) | (word & UINT64_C(0x0fffffff00000000)) >> 4;
}

/* Stores a number below 2^14 without a branch on its length. It overwrites two bytes. */
static uint8_t *store_in_pair(uint8_t *at, uint64_t value)
{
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
    for (size_t i = 0; i < count; i++) {
        if (values[i] < 1 << 14)
            at = store_in_pair(at, values[i]);
        else
            at = hdx_store_varint(at, values[i]);
    }
    hdx_buffer_end_at(out, at);
}

/* Takes the varints that end in the next word, without a branch on their lengths. `room` is at
   least 1. Gives how many it took. */
static size_t take_from_word(hdx_scanner *in, uint64_t *values, size_t room)
{
    const uint64_t word = hdx_load_u64(in->at);
    uint64_t ends = last_bytes(word);
    if (ends == last_bytes(0) && room >= WORD) {
        for (unsigned i = 0; i < WORD; i++)
            values[i] = in->at[i];
        in->at += WORD;
        return WORD;
    }
    size_t count = 0;
    unsigned used_bits = 0;
    for (; ends && count < room; ends &= ends - 1) {
        values[count++] = squeeze((word & (ends ^ (ends - 1))) >> used_bits);
        used_bits = (unsigned)__builtin_ctzll(ends) + 1;
    }
    in->at += used_bits / 8;
    return count;
}

void hdx_scan_varints(hdx_scanner *in, uint64_t *values, size_t count)
{
    for (size_t done = 0; done < count;) {
        const bool has_word = in->end - in->at >= WORD;
        const size_t taken = has_word ? take_from_word(in, values + done, count - done) : 0;
        done += taken;
        if (!taken)
            values[done++] = hdx_scan_varint(in);
    }
}

void hdx_scan_skip_varints(hdx_scanner *in, uint64_t count)
{
    for (; count > WORD && in->end - in->at >= WORD; in->at += WORD)
        count -= (last_bytes(hdx_load_u64(in->at)) >> 7) * UINT64_C(0x0101010101010101) >> 56;
    while (count && hdx_scan_ok(in))
        count -= hdx_scan_u8(in) < 0x80;
}
