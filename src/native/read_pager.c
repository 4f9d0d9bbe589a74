#include "native/read_pager.h"

#include <inttypes.h>
#include <zstd.h>

#define LEAST_WALKING_BUDGET (64 * HDX_MIB)

enum {
    WORD = 8,
    LEAST_BUCKETS = 64,
    MOST_COMPRESSION = 16 /* tables are full of GUIDs, and shrink less than this */
};

typedef struct hdx_page {
    LIST_ENTRY(hdx_page) in_bucket;
    TAILQ_ENTRY(hdx_page) in_queue;
    uint64_t key;    /* the file offset of its index entry */
    uint64_t offset; /* that of the block */
    size_t size;
    uint8_t bytes[];
} page;

void hdx_pager_init(hdx_pager *pager, const hdx_archive *archive, size_t budget)
{
    const hdx_buffer empty = {.env = &archive->reader.env};
    *pager = (hdx_pager){.archive = archive,
                         .budget = budget,
                         .stored = empty,
                         .joined = empty,
                         .last_offset = HDX_NO_OFFSET};
    TAILQ_INIT(&pager->by_age);
}

size_t hdx_pager_walking_budget(const hdx_archive *archive)
{
    const uint64_t tables = hdx_saturating_multiply(archive->file.size, MOST_COMPRESSION);
    return (size_t)HDX_MIN(hdx_saturating_add(tables, LEAST_WALKING_BUDGET), (uint64_t)SIZE_MAX);
}

static struct hdx_page_bucket *bucket_of(const hdx_pager *self, uint64_t key)
{
    return &self->buckets[key / HDX_INDEX_ENTRY_SIZE & (self->bucket_count - 1)];
}

static page *find_page(const hdx_pager *self, uint64_t key)
{
    page *found = self->buckets ? LIST_FIRST(bucket_of(self, key)) : NULL;
    while (found && found->key != key)
        found = LIST_NEXT(found, in_bucket);
    return found;
}

static hdx_status grow_buckets(hdx_pager *self, hdx_error *err)
{
    const hdx_env *env = &self->archive->reader.env;
    const size_t count = self->buckets ? 2 * self->bucket_count : LEAST_BUCKETS;
    struct hdx_page_bucket *buckets = hdx_new_array(env, struct hdx_page_bucket, count);
    if (!buckets)
        return hdx_fail_memory(err);
    hdx_free(env, self->buckets);
    self->buckets = buckets;
    self->bucket_count = count;
    for (page *each = TAILQ_FIRST(&self->by_age); each; each = TAILQ_NEXT(each, in_queue))
        LIST_INSERT_HEAD(bucket_of(self, each->key), each, in_bucket);
    return HDX_OK;
}

static void evict_down_to(hdx_pager *self, size_t size)
{
    for (page *oldest = TAILQ_FIRST(&self->by_age), *next; oldest && self->cached_size > size;
         oldest = next) {
        next = TAILQ_NEXT(oldest, in_queue);
        TAILQ_REMOVE(&self->by_age, oldest, in_queue);
        LIST_REMOVE(oldest, in_bucket);
        self->cached_size -= sizeof *oldest + oldest->size;
        self->page_count--;
        hdx_free(&self->archive->reader.env, oldest);
    }
}

void hdx_pager_clear(hdx_pager *pager)
{
    evict_down_to(pager, 0);
    hdx_free(&pager->archive->reader.env, pager->buckets);
    pager->buckets = NULL;
    pager->bucket_count = 0;
    (void)ZSTD_freeDCtx(pager->decompressor);
    pager->decompressor = NULL;
    hdx_buffer_free(&pager->stored);
    hdx_buffer_free(&pager->joined);
}

/* Reads a block into `stored` and checks it. `key` is where its index entry lies. */
static hdx_status read_stored(hdx_pager *self, uint32_t kind, uint64_t key, hdx_index_entry *entry,
                              hdx_error *err)
{
    const hdx_file *file = &self->archive->file;
    uint8_t raw[HDX_INDEX_ENTRY_SIZE];
    HDX_TRY(hdx_file_read(file, key, raw, sizeof raw, err));
    hdx_scanner in = hdx_scan_plain((hdx_bytes){raw, sizeof raw});
    *entry = hdx_scan_index_entry(&in);
    const bool fits =
        entry->stored_size <= HDX_MIN(entry->plain_size, (uint32_t)HDX_MAX_BLOCK_SIZE) &&
        hdx_saturating_add(entry->offset, entry->stored_size) <= key;
    self->last_offset = fits ? entry->offset : key;
    HDX_TRY(
        hdx_pager_require(self, fits, kind, "an entry of the block index is out of range", err));

    hdx_buffer_reuse(&self->stored);
    uint8_t *stored = hdx_buffer_extend(&self->stored, entry->stored_size);
    if (!stored)
        return hdx_fail_memory(err);
    HDX_TRY(hdx_file_read(file, entry->offset, stored, entry->stored_size, err));
    const uint64_t checksum =
        hdx_block_checksum(entry, hdx_checksum(hdx_buffer_bytes(&self->stored), 0));
    return hdx_pager_require(self, hdx_checksums_agree(checksum, entry->checksum), kind,
                             "wrong checksum of a block", err);
}

static hdx_status check_plain_size(const hdx_pager *self, const hdx_directory_entry *about,
                                   uint64_t number, uint32_t size, hdx_error *err)
{
    if (size > HDX_MAX_BLOCK_SIZE)
        return hdx_fail_at(err, HDX_ERR_LIMIT, self->archive->file.name,
                           hdx_section_name(about->kind), self->last_offset,
                           "a block of %" PRIu32 " bytes passes the limit of %d", size,
                           HDX_MAX_BLOCK_SIZE);
    const uint64_t full = about->page_size;
    return hdx_pager_require(self,
                             !full || size == HDX_MIN(full, about->plain_size - number * full),
                             about->kind, "a page has the wrong size", err);
}

static hdx_status expand(hdx_pager *self, uint32_t kind, page *into, hdx_error *err)
{
    const hdx_buffer *stored = &self->stored;
    if (stored->size == into->size) {
        memcpy(into->bytes, stored->data, into->size);
        return HDX_OK;
    }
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

static hdx_status load_page(hdx_pager *self, const hdx_directory_entry *about, uint64_t number,
                            uint64_t key, page **out, hdx_error *err)
{
    const hdx_env *env = &self->archive->reader.env;
    hdx_index_entry entry;
    HDX_TRY(hdx_check_cancelled(env, err));
    HDX_TRY(read_stored(self, about->kind, key, &entry, err));
    HDX_TRY(check_plain_size(self, about, number, entry.plain_size, err));
    const size_t size = sizeof(page) + entry.plain_size;
    evict_down_to(self, self->budget - HDX_MIN(size, self->budget));
    if (self->page_count == self->bucket_count)
        HDX_TRY(grow_buckets(self, err));
    page *fresh = hdx_alloc(env, size);
    if (!fresh)
        return hdx_fail_memory(err);
    *fresh = (page){.key = key, .offset = entry.offset, .size = entry.plain_size};
    const hdx_status status = expand(self, about->kind, fresh, err);
    if (status != HDX_OK) {
        hdx_free(env, fresh);
        return status;
    }
    LIST_INSERT_HEAD(bucket_of(self, key), fresh, in_bucket);
    self->cached_size += size;
    self->page_count++;
    *out = fresh;
    return HDX_OK;
}

hdx_status hdx_pager_block(hdx_pager *pager, const hdx_archive_section *section, uint64_t number,
                           hdx_bytes *bytes, hdx_error *err)
{
    HDX_TRY(hdx_pager_require(pager, number < section->about.block_count, section->about.kind,
                              "a block is missing", err));
    const uint64_t key = section->index_offset + number * HDX_INDEX_ENTRY_SIZE;
    page *found = find_page(pager, key);
    if (found)
        TAILQ_REMOVE(&pager->by_age, found, in_queue);
    else
        HDX_TRY(load_page(pager, &section->about, number, key, &found, err));
    TAILQ_INSERT_TAIL(&pager->by_age, found, in_queue);
    pager->last_offset = found->offset;
    *bytes = (hdx_bytes){found->bytes, found->size};
    return HDX_OK;
}

/* As much of a range, which is not empty, as lies in its first page. */
static hdx_status read_piece(hdx_pager *self, const hdx_archive_section *section, uint64_t offset,
                             uint64_t size, hdx_bytes *piece, hdx_error *err)
{
    const uint32_t page_size = section->about.page_size;
    HDX_TRY(hdx_pager_block(self, section, offset / page_size, piece, err));
    const size_t start = offset % page_size;
    *piece = (hdx_bytes){piece->data + start, HDX_MIN(piece->size - start, size)};
    return HDX_OK;
}

hdx_status hdx_pager_read(hdx_pager *pager, hdx_section_kind kind, uint64_t offset, uint64_t size,
                          hdx_bytes *bytes, hdx_error *err)
{
    const hdx_archive_section *section = &pager->archive->known[kind];
    HDX_TRY(hdx_pager_require(pager, hdx_saturating_add(offset, size) <= section->about.plain_size,
                              kind, "data runs past the end of its section", err));
    hdx_buffer *joined = &pager->joined;
    hdx_buffer_reuse(joined);
    while (joined->size < size) {
        HDX_TRY(read_piece(pager, section, offset + joined->size, size - joined->size, bytes, err));
        if (bytes->size == size)
            return HDX_OK;
        hdx_put_bytes(joined, bytes->data, bytes->size);
        HDX_TRY(hdx_buffer_check(joined, err));
    }
    *bytes = hdx_buffer_bytes(joined);
    return HDX_OK;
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
    HDX_TRY(hdx_pager_read(pager, kind, offsets + number * WORD, 2 * (uint64_t)WORD, bytes, err));
    hdx_scanner in = hdx_scan_plain(*bytes);
    const uint64_t start = hdx_scan_u64(&in), end = hdx_scan_u64(&in);
    HDX_TRY(hdx_pager_require(pager, start <= end && end <= offsets, kind,
                              "an entry's offsets are out of range", err));
    if (end - start > limit)
        return hdx_fail_at(err, HDX_ERR_LIMIT, pager->archive->file.name, hdx_section_name(kind),
                           pager->last_offset,
                           "an entry of %" PRIu64 " bytes passes the limit of %" PRIu64,
                           end - start, limit);
    return hdx_pager_read(pager, kind, start, end - start, bytes, err);
}

hdx_status hdx_scan_copy(hdx_bytes bytes, hdx_buffer *copy, hdx_scanner *in, hdx_error *err)
{
    hdx_buffer_reuse(copy);
    hdx_put_bytes(copy, bytes.data, bytes.size);
    *in = hdx_scan_plain(hdx_buffer_bytes(copy));
    return hdx_buffer_check(copy, err);
}
