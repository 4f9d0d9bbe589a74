/* One thread's access to the plain bytes of an archive, through a bounded cache of blocks. Bytes
   that it hands out are valid until its next call.

   Each section has a cache, on which a block's number decides its slot. A section that is read all
   over has a slot for every block, so that each is read and checked once; any other has a few. */
#pragma once

#include "heap/hdx/read_archive.h"

/* Enough for a page of histograms to outlast the blocks of a batch. */
#define HDX_STREAMING_BUDGET (256 * HDX_KIB)

enum {
    HDX_PAGE_PADDING = 16 /* bytes behind a block that may be loaded, and mean nothing */
};

/* How a pager's user goes through the file. */
typedef enum hdx_access {
    HDX_STREAMING,  /* each section from its start to its end */
    HDX_LOADING,    /* the whole catalog */
    HDX_LOOKING_UP, /* record by record */
} hdx_access;

typedef struct hdx_page {
    struct hdx_page *older, *newer;
    struct hdx_slot *slot;
    size_t size;
    uint8_t bytes[];
} hdx_page;

typedef struct hdx_slot {
    uint64_t key;    /* the file offset of the block's index entry; 0 in a free slot */
    uint64_t offset; /* that of the block */
    hdx_page *page;
    size_t size; /* as in the page, whose head would be one more miss of the processor's cache */
} hdx_slot;

typedef struct hdx_section_cache {
    hdx_slot *slots; /* NULL until it is used */
    size_t mask;     /* one less than their number, which is a power of two */
} hdx_section_cache;

typedef struct hdx_pager {
    const hdx_archive *archive;
    hdx_access access;
    bool finds_records; /* in any order, rather than taking them in turn */
    size_t budget;      /* the newest block is kept even if it is larger */
    size_t cached_size;
    hdx_section_cache caches[HDX_SECTION_KINDS];
    hdx_section_cache offset_caches[HDX_SECTION_KINDS]; /* a list is read in two places by turns */
    hdx_section_cache index_cache;                      /* runs of index entries */
    hdx_page *oldest, *newest;
    struct ZSTD_DCtx_s *decompressor;
    hdx_buffer stored, joined;
    uint64_t last_offset; /* in the file, of the block that was used last */
} hdx_pager;

/* It must not move afterwards. */
void hdx_pager_init(hdx_pager *pager, const hdx_archive *archive, size_t budget, hdx_access access);

/* A budget that holds all caches of a sound file, and still bounds those of a crafted one. */
size_t hdx_pager_ample_budget(const hdx_archive *archive);

/* Gives all memory back. The pager can still be used. */
void hdx_pager_clear(hdx_pager *pager);

/* The slot of a block that is in the cache, or NULL. */
static inline const hdx_slot *hdx_section_cache_find(const hdx_section_cache *cache,
                                                     const hdx_archive_section *section,
                                                     uint64_t number)
{
    const hdx_slot *slot = cache->slots ? &cache->slots[number & cache->mask] : NULL;
    return slot && slot->key == section->index_offset + number * HDX_INDEX_ENTRY_SIZE ? slot : NULL;
}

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

/* Has the processor fetch those of several entries that are in the cache, side by side. */
void hdx_pager_prefetch_entries(const hdx_pager *pager, hdx_section_kind kind,
                                const uint32_t *numbers, size_t count);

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
    static const hdx_scanner none;
    hdx_scanner in = none;
    hdx_scan_restart(&in, bytes);
    return in;
}

/* Empties a buffer and forgives its failure to grow, so that a cursor can go on after one. */
static inline void hdx_buffer_reuse(hdx_buffer *buffer)
{
    buffer->size = 0;
    buffer->failed = false;
}

/* Scans a copy of `bytes`, which outlasts the pager's next call. */
hdx_status hdx_scan_copy(hdx_bytes bytes, hdx_buffer *copy, hdx_scanner *in, hdx_error *err);
