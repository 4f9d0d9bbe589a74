/* Turns what cannot be read at any offset, a pipe or compressed data, into a scratch file. */
#pragma once

#include "base/scanner.h"

/* How much of a file tells its kind. */
#define HDX_HEAD_SIZE (64 * HDX_KIB)

/* Compressed data may grow to HDX_FREE_GROWTH bytes plus HDX_MAX_GROWTH times its own size. */
#define HDX_FREE_GROWTH (64 * HDX_MIB)
enum {
    HDX_MAX_GROWTH = 5000
};

/* Judges the first HDX_HEAD_SIZE bytes of a copy, so that endless junk does not fill the disk. */
typedef hdx_status (*hdx_head_check)(const char *name, hdx_bytes head, hdx_error *err);

static inline bool hdx_is_standard_input(const char *path)
{
    return strcmp(path, "-") == 0;
}

/* Opens a file, a pipe, a device or, for "-", standard input. */
hdx_status hdx_plain_open(const hdx_env *env, const char *path, hdx_head_check check,
                          hdx_file *file, hdx_error *err);

bool hdx_zstd_sniff(hdx_bytes head);

/* Unpacks up to `*size` bytes from the start of zstd data, and tells how many it could. */
hdx_status hdx_zstd_peek(hdx_bytes packed, void *into, size_t *size, hdx_error *err);

/* Gives the content of all zstd frames in `packed`. */
hdx_status hdx_plain_unpack(const hdx_env *env, const hdx_file *packed, hdx_head_check check,
                            hdx_file *file, hdx_error *err);

/* Takes the head of a file, or nothing after a failure. */
static inline hdx_bytes hdx_scan_head(hdx_scanner *in)
{
    const size_t size = (size_t)HDX_MIN(hdx_scan_left(in), HDX_HEAD_SIZE);
    const uint8_t *data = hdx_scan_take(in, size);
    return data ? (hdx_bytes){data, size} : (hdx_bytes){(const uint8_t *)"", 0};
}
