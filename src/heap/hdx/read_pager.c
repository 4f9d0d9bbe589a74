#include "heap/hdx/read_pager.h"

#include <inttypes.h>
#include <zstd.h>

#define LEAST_AMPLE_BUDGET (64 * HDX_MIB)

enum {
    WORD = 8,
    FEW_SLOTS = 8,
    BUDGET_PER_SLOT = 2 * HDX_KIB, /* so that no cache takes much of a small budget */
    INDEX_RUN_SIZE = 64 * HDX_INDEX_ENTRY_SIZE,
    V1_FUNCTIONS_PER_BATCH_SLOT = 256,
    MOST_COMPRESSION = 16 /* tables are full of GUIDs, and shrink less than this */
};

void hdx_pager_init(hdx_pager *pager, const hdx_archive *archive, size_t budget, hdx_access access)
{
    const hdx_buffer empty = {.env = &archive->reader.env};
    *pager = (hdx_pager){.archive = archive,
                         .access = access,
                         .budget = budget,
                         .stored = empty,
                         .joined = empty,
                         .last_offset = HDX_NO_OFFSET};
}

size_t hdx_pager_ample_budget(const hdx_archive *archive)
{
    const uint64_t tables = hdx_saturating_multiply(archive->file.size, MOST_COMPRESSION);
    return (size_t)HDX_MIN(hdx_saturating_add(tables, LEAST_AMPLE_BUDGET), (uint64_t)SIZE_MAX);
}

/* How many blocks of a section are worth keeping, if that is more than a few. */
static uint64_t blocks_to_keep(const hdx_pager *self, const hdx_archive_section *section)
{
    const uint64_t all = section->about.block_count;
    const bool looks_up = self->access == HDX_LOOKING_UP;
    switch (section->kind) {
    case HDX_GUIDS:
    case HDX_V1_FUNCTIONS:
        return self->access == HDX_STREAMING ? 0 : all;
    case HDX_FUNCTIONS:
    case HDX_CHAINS:
    case HDX_V1_CHAINS:
    case HDX_INLINED:
    case HDX_BATCHES:
    case HDX_DESCRIPTIONS:
    case HDX_STRINGS:
        return looks_up ? all : 0;
    case HDX_RECORDS:
        return self->finds_records ? all : 0;
    case HDX_CONTEXTS:
    case HDX_DETAILS: /* in version 1, hundreds of functions may share a batch */
        return looks_up ? HDX_MIN(all, hdx_archive_count(self->archive, HDX_V1_FUNCTIONS) /
                                           V1_FUNCTIONS_PER_BATCH_SLOT)
                        : 0;
    default:
        return 0;
    }
}

static hdx_status open_cache(hdx_pager *self, hdx_section_cache *cache, uint64_t blocks,
                             hdx_error *err)
{
    size_t count = FEW_SLOTS;
    while (count < blocks && count < self->budget / BUDGET_PER_SLOT)
        count *= 2;
    cache->slots = hdx_new_array(&self->archive->reader.env, hdx_slot, count);
    if (!cache->slots)
        return hdx_fail_memory(err);
    cache->mask = count - 1;
    self->cached_size += count * sizeof(hdx_slot);
    return HDX_OK;
}

static size_t footprint(size_t size)
{
    return sizeof(hdx_page) + size + HDX_PAGE_PADDING;
}

static void evict(hdx_pager *self, hdx_page *page)
{
    *page->slot = (hdx_slot){0};
    *(page->older ? &page->older->newer : &self->oldest) = page->newer;
    *(page->newer ? &page->newer->older : &self->newest) = page->older;
    self->cached_size -= footprint(page->size);
    hdx_free(&self->archive->reader.env, page);
}

static void evict_down_to(hdx_pager *self, size_t size)
{
    for (hdx_page *oldest = self->oldest, *next; oldest && self->cached_size > size;
         oldest = next) {
        next = oldest->newer;
        evict(self, oldest);
    }
}

/* Puts a page of `size` bytes into a slot. The slot stays free until the caller sets its key. */
static hdx_status make_page(hdx_pager *self, hdx_slot *slot, size_t size, hdx_error *err)
{
    if (slot->page)
        evict(self, slot->page);
    evict_down_to(self, self->budget - HDX_MIN(footprint(size), self->budget));
    hdx_page *page = hdx_alloc(&self->archive->reader.env, footprint(size));
    if (!page)
        return hdx_fail_memory(err);
    *page = (hdx_page){.older = self->newest, .slot = slot, .size = size};
    memset(page->bytes + size, 0, HDX_PAGE_PADDING);
    *(self->newest ? &self->newest->newer : &self->oldest) = page;
    self->newest = page;
    self->cached_size += footprint(size);
    slot->page = page;
    return HDX_OK;
}

static void close_cache(const hdx_pager *self, hdx_section_cache *cache)
{
    hdx_free(&self->archive->reader.env, cache->slots);
    *cache = (hdx_section_cache){0};
}

void hdx_pager_clear(hdx_pager *pager)
{
    evict_down_to(pager, 0);
    for (size_t kind = 0; kind < HDX_SECTION_KINDS; kind++) {
        close_cache(pager, &pager->caches[kind]);
        close_cache(pager, &pager->offset_caches[kind]);
    }
    close_cache(pager, &pager->index_cache);
    pager->cached_size = 0;
    (void)ZSTD_freeDCtx(pager->decompressor);
    pager->decompressor = NULL;
    hdx_buffer_free(&pager->stored);
    hdx_buffer_free(&pager->joined);
}

/* Index entries are read in runs, to save a system call for each block. They need no check of
   their own: that of the block covers its entry. `key` is where the entry lies. */
static hdx_status read_entry(hdx_pager *self, uint64_t key, hdx_index_entry *entry, hdx_error *err)
{
    const hdx_file *file = &self->archive->file;
    const uint64_t first = self->archive->sections[0].index_offset;
    const uint64_t run = (key - first) / INDEX_RUN_SIZE, start = first + run * INDEX_RUN_SIZE;
    const uint64_t runs = self->access == HDX_STREAMING ? 0 : (file->size - first) / INDEX_RUN_SIZE;
    hdx_section_cache *cache = &self->index_cache;
    if (!cache->slots)
        HDX_TRY(open_cache(self, cache, runs + 1, err));
    hdx_slot *slot = &cache->slots[run & cache->mask];
    if (slot->key != start) {
        HDX_TRY(make_page(self, slot, (size_t)HDX_MIN(file->size - start, (uint64_t)INDEX_RUN_SIZE),
                          err));
        HDX_TRY(hdx_file_read(file, start, slot->page->bytes, slot->page->size, err));
        slot->key = start;
    }
    hdx_scanner in = hdx_scan_plain((hdx_bytes){slot->page->bytes, slot->page->size});
    hdx_scan_skip(&in, key - start);
    *entry = hdx_scan_index_entry(&in);
    return HDX_OK;
}

static hdx_status check_entry(hdx_pager *self, uint32_t kind, uint64_t key,
                              const hdx_index_entry *entry, hdx_error *err)
{
    const bool fits =
        entry->stored_size <= HDX_MIN(entry->plain_size, (uint32_t)HDX_MAX_BLOCK_SIZE) &&
        hdx_saturating_add(entry->offset, entry->stored_size) <= key;
    self->last_offset = fits ? entry->offset : key;
    return hdx_pager_require(self, fits, kind, "an entry of the block index is out of range", err);
}

static hdx_status read_stored(hdx_pager *self, uint32_t kind, const hdx_index_entry *entry,
                              uint8_t *into, hdx_error *err)
{
    HDX_TRY(hdx_file_read(&self->archive->file, entry->offset, into, entry->stored_size, err));
    const uint64_t checksum =
        hdx_block_checksum(entry, hdx_checksum((hdx_bytes){into, entry->stored_size}, 0));
    return hdx_pager_require(self, hdx_checksums_agree(checksum, entry->checksum), kind,
                             "wrong checksum of a block", err);
}

static hdx_status check_plain_size(const hdx_pager *self, const hdx_archive_section *section,
                                   uint64_t number, uint32_t size, hdx_error *err)
{
    if (size > HDX_MAX_BLOCK_SIZE)
        return hdx_fail_at(err, HDX_ERR_LIMIT, self->archive->file.name,
                           hdx_section_name(section->kind), self->last_offset,
                           "a block of %" PRIu32 " bytes passes the limit of %d", size,
                           HDX_MAX_BLOCK_SIZE);
    const uint64_t full = section->about.page_size;
    return hdx_pager_require(
        self, !full || size == HDX_MIN(full, section->about.plain_size - number * full),
        section->kind, "a page has the wrong size", err);
}

static hdx_status expand(hdx_pager *self, uint32_t kind, hdx_page *into, hdx_error *err)
{
    const hdx_buffer *stored = &self->stored;
    if (!self->decompressor)
        self->decompressor = ZSTD_createDCtx();
    if (!self->decompressor)
        return hdx_fail_memory(err);
    /* The library would also take frames of its obsolete formats. */
    const bool is_whole =
        stored->size >= sizeof(uint32_t) && hdx_load_u32(stored->data) == ZSTD_MAGICNUMBER &&
        ZSTD_findFrameCompressedSize(stored->data, stored->size) == stored->size &&
        ZSTD_decompressDCtx(self->decompressor, into->bytes, into->size, stored->data,
                            stored->size) == into->size;
    return hdx_pager_require(self, is_whole, kind, "a block does not decompress", err);
}

static hdx_status fill_plain(hdx_pager *self, const hdx_archive_section *section, uint64_t number,
                             const hdx_index_entry *entry, hdx_slot *slot, hdx_error *err)
{
    HDX_TRY(make_page(self, slot, entry->stored_size, err));
    HDX_TRY(read_stored(self, section->kind, entry, slot->page->bytes, err));
    return check_plain_size(self, section, number, entry->plain_size, err);
}

static hdx_status fill_compressed(hdx_pager *self, const hdx_archive_section *section,
                                  uint64_t number, const hdx_index_entry *entry, hdx_slot *slot,
                                  hdx_error *err)
{
    hdx_buffer_reuse(&self->stored);
    uint8_t *stored = hdx_buffer_extend(&self->stored, entry->stored_size);
    if (!stored)
        return hdx_fail_memory(err);
    HDX_TRY(read_stored(self, section->kind, entry, stored, err));
    HDX_TRY(check_plain_size(self, section, number, entry->plain_size, err));
    HDX_TRY(make_page(self, slot, entry->plain_size, err));
    return expand(self, section->kind, slot->page, err);
}

static hdx_status load_block(hdx_pager *self, hdx_section_cache *cache,
                             const hdx_archive_section *section, uint64_t number,
                             const hdx_slot **out, hdx_error *err)
{
    const uint64_t key = section->index_offset + number * HDX_INDEX_ENTRY_SIZE;
    hdx_index_entry entry;
    HDX_TRY(hdx_check_cancelled(&self->archive->reader.env, err));
    if (!cache->slots)
        HDX_TRY(open_cache(self, cache, blocks_to_keep(self, section), err));
    HDX_TRY(read_entry(self, key, &entry, err));
    HDX_TRY(check_entry(self, section->kind, key, &entry, err));
    hdx_slot *slot = &cache->slots[number & cache->mask];
    HDX_TRY(entry.stored_size == entry.plain_size
                ? fill_plain(self, section, number, &entry, slot, err)
                : fill_compressed(self, section, number, &entry, slot, err));
    *slot = (hdx_slot){key, entry.offset, slot->page, entry.plain_size};
    *out = slot;
    return HDX_OK;
}

static inline hdx_status get_block(hdx_pager *self, hdx_section_cache *cache,
                                   const hdx_archive_section *section, uint64_t number,
                                   hdx_bytes *bytes, hdx_error *err)
{
    const hdx_slot *slot = hdx_section_cache_find(cache, section, number);
    if (!slot)
        HDX_TRY(load_block(self, cache, section, number, &slot, err));
    self->last_offset = slot->offset;
    *bytes = (hdx_bytes){slot->page->bytes, slot->size};
    return HDX_OK;
}

hdx_status hdx_pager_block(hdx_pager *pager, const hdx_archive_section *section, uint64_t number,
                           hdx_bytes *bytes, hdx_error *err)
{
    HDX_TRY(hdx_pager_require(pager, number < section->about.block_count, section->kind,
                              "a block is missing", err));
    return get_block(pager, &pager->caches[section->kind], section, number, bytes, err);
}

/* Dividing 64 bits takes some processors as long as the rest of a read. */
static uint64_t page_of(const hdx_archive_section *section, uint64_t offset)
{
    const uint32_t size = section->about.page_size;
    return size & (size - 1) ? offset / size : offset >> __builtin_ctz(size);
}

/* As much of a range, which is not empty, as lies in its first page. */
static hdx_status read_piece(hdx_pager *self, hdx_section_cache *cache,
                             const hdx_archive_section *section, uint64_t offset, uint64_t size,
                             hdx_bytes *piece, hdx_error *err)
{
    const uint64_t number = page_of(section, offset);
    const size_t start = (size_t)(offset - number * section->about.page_size);
    HDX_TRY(get_block(self, cache, section, number, piece, err));
    *piece = (hdx_bytes){piece->data + start, (size_t)HDX_MIN(piece->size - start, size)};
    return HDX_OK;
}

static hdx_status read_range(hdx_pager *self, hdx_section_cache *caches, hdx_section_kind kind,
                             uint64_t offset, uint64_t size, hdx_bytes *bytes, hdx_error *err)
{
    const hdx_archive_section *section = &self->archive->known[kind];
    HDX_TRY(hdx_pager_require(self, hdx_saturating_add(offset, size) <= section->about.plain_size,
                              kind, "data runs past the end of its section", err));
    hdx_buffer *joined = &self->joined;
    hdx_buffer_reuse(joined);
    while (joined->size < size) {
        HDX_TRY(read_piece(self, &caches[kind], section, offset + joined->size, size - joined->size,
                           bytes, err));
        if (bytes->size == size)
            return HDX_OK;
        hdx_put_bytes(joined, bytes->data, bytes->size);
        HDX_TRY(hdx_buffer_check(joined, err));
    }
    *bytes = hdx_buffer_bytes(joined);
    return HDX_OK;
}

hdx_status hdx_pager_read(hdx_pager *pager, hdx_section_kind kind, uint64_t offset, uint64_t size,
                          hdx_bytes *bytes, hdx_error *err)
{
    return read_range(pager, pager->caches, kind, offset, size, bytes, err);
}

hdx_status hdx_pager_u64(hdx_pager *pager, hdx_section_kind kind, uint64_t offset, uint64_t *value,
                         hdx_error *err)
{
    hdx_bytes bytes;
    HDX_TRY(hdx_pager_read(pager, kind, offset, WORD, &bytes, err));
    hdx_scanner in = hdx_scan_plain(bytes);
    *value = hdx_scan_u64(&in);
    return HDX_OK;
}

hdx_status hdx_pager_entry(hdx_pager *pager, hdx_section_kind kind, uint64_t number, uint64_t limit,
                           hdx_bytes *bytes, hdx_error *err)
{
    const hdx_directory_entry *about = &pager->archive->known[kind].about;
    HDX_TRY(hdx_pager_require(pager, number < about->item_count, kind,
                              "an entry is named that is not there", err));
    HDX_TRY(hdx_pager_require(pager, about->item_count < about->plain_size / WORD, kind,
                              "the entries exceed their section", err));
    const uint64_t offsets = about->plain_size - (about->item_count + 1) * WORD;
    HDX_TRY(read_range(pager, pager->offset_caches, kind, offsets + number * WORD,
                       2 * (uint64_t)WORD, bytes, err));
    const uint64_t start = hdx_load_u64(bytes->data), end = hdx_load_u64(bytes->data + WORD);
    HDX_TRY(hdx_pager_require(pager, start <= end && end <= offsets, kind,
                              "an entry's offsets are out of range", err));
    if (end - start > limit)
        return hdx_fail_at(err, HDX_ERR_LIMIT, pager->archive->file.name, hdx_section_name(kind),
                           pager->last_offset,
                           "an entry of %" PRIu64 " bytes passes the limit of %" PRIu64,
                           end - start, limit);
    return hdx_pager_read(pager, kind, start, end - start, bytes, err);
}

/* A word of a paged section that is in the cache, or NULL. It may run into the padding. */
static const uint8_t *peek(const hdx_section_cache *cache, const hdx_archive_section *section,
                           uint64_t offset)
{
    const hdx_slot *slot = offset < section->about.plain_size
                               ? hdx_section_cache_find(cache, section, page_of(section, offset))
                               : NULL;
    return slot ? slot->page->bytes + (offset - page_of(section, offset) * section->about.page_size)
                : NULL;
}

void hdx_pager_prefetch_entries(const hdx_pager *pager, hdx_section_kind kind,
                                const uint32_t *numbers, size_t count)
{
    const hdx_archive_section *section = &pager->archive->known[kind];
    const hdx_section_cache *offset_cache = &pager->offset_caches[kind];
    const uint64_t offsets = section->about.plain_size - (section->about.item_count + 1) * WORD;
    for (size_t i = 0; i < count; i++)
        __builtin_prefetch(peek(offset_cache, section, offsets + (uint64_t)numbers[i] * WORD));
    for (size_t i = 0; i < count; i++) {
        const uint8_t *start = peek(offset_cache, section, offsets + (uint64_t)numbers[i] * WORD);
        if (start)
            __builtin_prefetch(peek(&pager->caches[kind], section, hdx_load_u64(start)));
    }
}

hdx_status hdx_scan_copy(hdx_bytes bytes, hdx_buffer *copy, hdx_scanner *in, hdx_error *err)
{
    hdx_buffer_reuse(copy);
    hdx_put_bytes(copy, bytes.data, bytes.size);
    *in = hdx_scan_plain(hdx_buffer_bytes(copy));
    return hdx_buffer_check(copy, err);
}
