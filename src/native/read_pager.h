/* One thread's access to the plain bytes of an archive, through a bounded cache of blocks. Bytes
   that it hands out are valid until its next call. */
#pragma once

#include "native/read_archive.h"

#include <sys/queue.h>

typedef struct hdx_pager {
    const hdx_archive *archive;
    size_t budget; /* the newest block is kept even if it is larger */
    size_t cached_size, page_count;
    LIST_HEAD(hdx_page_bucket, hdx_page) * buckets;
    size_t bucket_count; /* 0 or a power of two, and at least `page_count` */
    TAILQ_HEAD(hdx_page_queue, hdx_page) by_age; /* the least recently used first */
    struct ZSTD_DCtx_s *decompressor;
    hdx_buffer stored, joined;
    uint64_t last_offset; /* in the file, of the block that was used last */
} hdx_pager;

/* It must not move afterwards. */
void hdx_pager_init(hdx_pager *pager, const hdx_archive *archive, size_t budget);

/* The budget for a walk over all functions. They are stored by hash and walked by GUID, so that a
   smaller cache would decompress a page for each. */
size_t hdx_pager_walking_budget(const hdx_archive *archive);

/* Gives all memory back. The pager can still be used. */
void hdx_pager_clear(hdx_pager *pager);

hdx_status hdx_pager_block(hdx_pager *pager, const hdx_archive_section *section, uint64_t number,
                           hdx_bytes *bytes, hdx_error *err);

/* A range of a paged section. */
hdx_status hdx_pager_read(hdx_pager *pager, hdx_section_kind kind, uint64_t offset, uint64_t size,
                          hdx_bytes *bytes, hdx_error *err);
hdx_status hdx_pager_u64(hdx_pager *pager, hdx_section_kind kind, uint64_t offset, uint64_t *value,
                         hdx_error *err);

/* An entry of a list, which must have at most `limit` bytes. */
hdx_status hdx_pager_entry(hdx_pager *pager, hdx_section_kind kind, uint64_t number, uint64_t limit,
                           hdx_bytes *bytes, hdx_error *err);

/* Plain bytes have no place in the file, so these two name that of the last block instead. */

static inline hdx_status hdx_pager_require(const hdx_pager *pager, bool condition,
                                           hdx_section_kind kind, const char *problem,
                                           hdx_error *err)
{
    if (condition)
        return HDX_OK;
    hdx_archive_blame(pager->archive, hdx_section_name(kind), pager->last_offset, problem, err);
    return HDX_ERR_CORRUPT;
}

static inline hdx_status hdx_pager_check(const hdx_pager *pager, const hdx_scanner *in,
                                         hdx_section_kind kind, hdx_error *err)
{
    return hdx_pager_require(pager, hdx_scan_ok(in), kind, in->problem, err);
}

static inline hdx_scanner hdx_scan_plain(hdx_bytes bytes)
{
    return hdx_scan_bytes(bytes, NULL, 0);
}

/* Empties a buffer and forgives its failure to grow, so that a cursor can go on after one. */
static inline void hdx_buffer_reuse(hdx_buffer *buffer)
{
    buffer->size = 0;
    buffer->failed = false;
}

/* Scans a copy of `bytes`, which outlasts the pager's next call. */
hdx_status hdx_scan_copy(hdx_bytes bytes, hdx_buffer *copy, hdx_scanner *in, hdx_error *err);
