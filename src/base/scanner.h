/* The bounded cursor that all parsing goes through. It remembers its first failure and gives zeros
   from then on, so a parser reads like the table in the spec and checks once. It covers bytes in
   memory, or a range of a file that it reads through a small window. */
#pragma once

#include "base/buffer.h"
#include "base/file.h"

typedef struct hdx_scanner {
    const uint8_t *start, *at, *end; /* the bytes at hand */
    uint64_t end_offset;             /* the file offset of `end` */
    uint64_t first, limit;           /* the file offsets that bound all reading */
    const char *name;

    const hdx_file *file; /* NULL if all bytes are at hand */
    hdx_buffer window;
    size_t window_size;

    hdx_status status;
    const char *problem;
    int system_error;
    uint64_t failed_at;
} hdx_scanner;

/* Scans bytes that messages place at `offset` of the file `name`. It needs no closing. */
hdx_scanner hdx_scan_bytes(hdx_bytes bytes, const char *name, uint64_t offset);

/* The same for a scanner that is all zeros or came from here, with no name and at offset 0. It is
   several times quicker than making a new one. */
static inline void hdx_scan_restart(hdx_scanner *in, hdx_bytes bytes)
{
    in->start = in->at = bytes.size ? bytes.data : (const uint8_t *)"";
    in->end = in->at + bytes.size;
    in->end_offset = in->limit = bytes.size;
    in->status = HDX_OK;
}

/* As hdx_scan_restart(), with a name and an offset. */
static inline void hdx_scan_place(hdx_scanner *in, hdx_bytes bytes, const char *name,
                                  uint64_t offset)
{
    hdx_scan_restart(in, bytes);
    in->name = name;
    in->first = offset;
    in->end_offset = in->limit = offset + bytes.size;
}

/* Scans `file` from `offset` up to `limit`. A range that leaves the file is a failure. */
hdx_scanner hdx_scan_file(const hdx_env *env, const hdx_file *file, uint64_t offset, uint64_t limit,
                          size_t window_size);

void hdx_scan_close(hdx_scanner *in);

/* Fails with HDX_ERR_CORRUPT, unless it failed before. `problem` must be a literal. */
void hdx_scan_fail(hdx_scanner *in, const char *problem);

hdx_status hdx_scan_report(const hdx_scanner *in, const char *section, hdx_error *err);

/* HDX_OK, or the first failure, placed in `section`. */
static inline hdx_status hdx_scan_check(const hdx_scanner *in, const char *section, hdx_error *err)
{
    return in->status == HDX_OK ? HDX_OK : hdx_scan_report(in, section, err);
}

static inline bool hdx_scan_ok(const hdx_scanner *in)
{
    return in->status == HDX_OK;
}

/* Fails unless `condition` holds, and tells whether all is still well. */
static inline bool hdx_scan_require(hdx_scanner *in, bool condition, const char *problem)
{
    if (!condition)
        hdx_scan_fail(in, problem);
    return condition && hdx_scan_ok(in);
}

static inline uint64_t hdx_scan_offset(const hdx_scanner *in)
{
    return in->end_offset - (uint64_t)(in->end - in->at);
}

/* 0 after a failure. */
static inline uint64_t hdx_scan_left(const hdx_scanner *in)
{
    return in->limit - hdx_scan_offset(in);
}

/* Moves to a file offset within the range. */
void hdx_scan_seek(hdx_scanner *in, uint64_t offset);
void hdx_scan_skip(hdx_scanner *in, uint64_t size);

/* The bytes that can be read without a refill, for a hot loop that then skips what it took. */
static inline hdx_bytes hdx_scan_at_hand(const hdx_scanner *in)
{
    return (hdx_bytes){in->at, (size_t)(in->end - in->at)};
}

/* Starts to fetch the next `size` bytes from memory, as far as they are at hand. */
static inline void hdx_scan_prefetch(const hdx_scanner *in, size_t size)
{
    const size_t cache_line = 64;
    for (size_t at = 0; at < size && at < (size_t)(in->end - in->at); at += cache_line)
        __builtin_prefetch(in->at + at);
}

const uint8_t *hdx_scan_refill(hdx_scanner *in, uint64_t size);

/* The next `size` bytes, valid until the next read; NULL after a failure, and maybe for 0 bytes. */
static inline const uint8_t *hdx_scan_take(hdx_scanner *in, uint64_t size)
{
    const uint8_t *at = in->at;
    if (__builtin_expect(size > (size_t)(in->end - at), 0))
        return hdx_scan_refill(in, size);
    in->at = at + size;
    return at;
}

static inline uint8_t hdx_scan_u8(hdx_scanner *in)
{
    const uint8_t *at = hdx_scan_take(in, 1);
    return at ? *at : 0;
}

static inline uint16_t hdx_scan_u16(hdx_scanner *in)
{
    const uint8_t *at = hdx_scan_take(in, 2);
    return at ? hdx_load_u16(at) : 0;
}

static inline uint32_t hdx_scan_u32(hdx_scanner *in)
{
    const uint8_t *at = hdx_scan_take(in, 4);
    return at ? hdx_load_u32(at) : 0;
}

static inline uint64_t hdx_scan_u64(hdx_scanner *in)
{
    const uint8_t *at = hdx_scan_take(in, 8);
    return at ? hdx_load_u64(at) : 0;
}

/* Moves past the next NUL, and appends what comes before it to `out`, unless that is NULL. */
void hdx_scan_to_nul(hdx_scanner *in, hdx_buffer *out);

uint64_t hdx_scan_long_varint(hdx_scanner *in);

/* Takes a varint of up to four bytes, without a branch on its length. Four must be at hand. */
static inline bool hdx_take_short_varint(const uint8_t **at, uint64_t *value)
{
    const uint32_t word = hdx_load_u32(*at), ends = ~word & 0x80808080;
    if (!ends)
        return false;
    const uint32_t bytes = word & (ends ^ (ends - 1)) & 0x7f7f7f7f;
    const uint32_t pairs = (bytes & 0x007f007f) | (bytes & 0x7f007f00) >> 1;
    *value = (pairs & 0xffff) | pairs >> 16 << 14;
    *at += __builtin_ctz(ends) / 8 + 1;
    return true;
}

/* ULEB128. */
static inline uint64_t hdx_scan_varint(hdx_scanner *in)
{
    if (in->at < in->end && *in->at < 0x80)
        return *in->at++;
    return hdx_scan_long_varint(in);
}

/* Gives `count` if that many items of at least `item_size` bytes remain; else fails and gives 0.
   Every count from a file passes here before it sizes an allocation or a loop. */
static inline size_t hdx_scan_fits(hdx_scanner *in, uint64_t count, size_t item_size)
{
    const bool fits = hdx_saturating_multiply(count, item_size) <= hdx_size_of(hdx_scan_left(in));
    return hdx_scan_require(in, fits, "a count exceeds the bytes that remain") ? (size_t)count : 0;
}
