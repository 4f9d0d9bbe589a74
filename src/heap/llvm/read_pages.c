#include "heap/llvm/read_pages.h"

#define LEAST_CACHE_SIZE HDX_MIB /* unless the caller wants less */
#define SLOT_SIZE ((size_t)HDX_LLVM_PAGE_SIZE + HDX_LLVM_MAX_PEEK)

enum {
    FREE_EFFORT = 1 << 26,
    EFFORT_PER_BYTE = 64,
    STACK_BYTES_PER_FRAME_BYTE = 4
};

/* A cache of up to `*budget` bytes, which it takes from there. */
static hdx_llvm_cache plan_cache(hdx_extent part, uint64_t wish, size_t *budget)
{
    const uint64_t pages = HDX_MIN(wish, part.end - part.start) / HDX_LLVM_PAGE_SIZE + 2;
    hdx_llvm_cache cache = {.part = part, .slot_count = 1};
    while (cache.slot_count < pages && 2 * cache.slot_count <= *budget / SLOT_SIZE)
        cache.slot_count *= 2;
    *budget -= HDX_MIN(*budget, cache.slot_count * SLOT_SIZE);
    return cache;
}

hdx_llvm_pages hdx_llvm_pages_open(const hdx_env *env, const hdx_file *file, size_t cache_size,
                                   hdx_extent frames, hdx_extent stacks)
{
    size_t budget = cache_size ? cache_size : SIZE_MAX, share = budget / 8;
    budget -= share;
    const uint64_t usual = (frames.end - frames.start) * STACK_BYTES_PER_FRAME_BYTE;
    hdx_llvm_pages pages = {.env = env, .file = file};
    pages.rest = plan_cache((hdx_extent){0, file->size}, LEAST_CACHE_SIZE / 2, &share);
    pages.frames = plan_cache(frames, UINT64_MAX, &budget);
    pages.stacks = plan_cache(stacks, cache_size ? cache_size : usual + LEAST_CACHE_SIZE, &budget);
    return pages;
}

static void close_cache(const hdx_env *env, hdx_llvm_cache *cache)
{
    hdx_free(env, cache->numbers);
    hdx_free(env, cache->bytes);
    cache->numbers = NULL;
    cache->bytes = NULL;
}

void hdx_llvm_pages_close(hdx_llvm_pages *pages)
{
    close_cache(pages->env, &pages->frames);
    close_cache(pages->env, &pages->stacks);
    close_cache(pages->env, &pages->rest);
}

/* The room of a slot becomes resident only when a page is read into it. */
static hdx_status open_cache(const hdx_env *env, hdx_llvm_cache *cache, hdx_error *err)
{
    cache->numbers = hdx_new_array(env, uint64_t, cache->slot_count);
    cache->bytes = hdx_alloc(env, cache->slot_count * SLOT_SIZE);
    if (cache->numbers && cache->bytes)
        return HDX_OK;
    close_cache(env, cache);
    return hdx_fail_memory(err);
}

hdx_status hdx_llvm_pages_load(hdx_llvm_pages *pages, uint64_t offset, size_t size,
                               const uint8_t **bytes, hdx_error *err)
{
    const hdx_file *file = pages->file;
    if (hdx_saturating_add(offset, size) > file->size)
        return hdx_llvm_fail(pages, NULL, offset, "data runs past the end", err);
    if (file->data) {
        *bytes = file->data + offset;
        return HDX_OK;
    }
    const uint64_t number = offset / HDX_LLVM_PAGE_SIZE, start = number * HDX_LLVM_PAGE_SIZE;
    hdx_llvm_cache *cache = hdx_llvm_cache_of(pages, offset);
    if (!cache->numbers)
        HDX_TRY(open_cache(pages->env, cache, err));
    const size_t slot = (size_t)(number & (cache->slot_count - 1));
    uint8_t *page = cache->bytes + slot * SLOT_SIZE;
    cache->numbers[slot] = 0;
    HDX_TRY(hdx_file_read(file, start, page, (size_t)HDX_MIN(SLOT_SIZE, file->size - start), err));
    cache->numbers[slot] = number + 1;
    *bytes = page + (offset - start);
    return HDX_OK;
}

hdx_status hdx_llvm_peek_u64(hdx_llvm_pages *pages, uint64_t offset, uint64_t *value,
                             hdx_error *err)
{
    const uint8_t *bytes;
    HDX_TRY(hdx_llvm_peek(pages, offset, sizeof *value, &bytes, err));
    *value = hdx_load_u64(bytes);
    return HDX_OK;
}

hdx_status hdx_llvm_check_effort(const hdx_llvm_pages *pages, hdx_error *err)
{
    if (pages->effort / EFFORT_PER_BYTE <= FREE_EFFORT / EFFORT_PER_BYTE + pages->file->size)
        return HDX_OK;
    return hdx_fail(err, HDX_ERR_LIMIT, pages->file->name,
                    "its stacks and names unfold past the limit of %d items, and %d more for each "
                    "byte of the file",
                    FREE_EFFORT, EFFORT_PER_BYTE);
}

static hdx_status read_u64(void *pages, uint64_t offset, uint64_t *value, hdx_error *err)
{
    return hdx_llvm_peek_u64(pages, offset, value, err);
}

static hdx_status read_bucket(void *pages, uint64_t *offset, uint64_t *item_count, hdx_error *err)
{
    const uint8_t *bytes;
    HDX_TRY(hdx_llvm_peek(pages, *offset, sizeof(uint16_t), &bytes, err));
    *item_count = hdx_load_u16(bytes);
    *offset += sizeof(uint16_t);
    return HDX_OK;
}

/* The words are the hash, the key's length if there are four, the data's length and the key. */
static hdx_status read_numbered_item(hdx_llvm_pages *pages, uint64_t offset, size_t words,
                                     hdx_table_item *item, hdx_error *err)
{
    const uint8_t *head;
    HDX_TRY(hdx_llvm_peek(pages, offset, 8 * words, &head, err));
    pages->effort++;
    item->hash = hdx_load_u64(head);
    item->key = hdx_load_u64(head + 8 * (words - 1));
    item->data = offset + 8 * words;
    item->end = hdx_saturating_add(item->data, hdx_load_u64(head + 8 * (words - 2)));
    if (item->hash == item->key && (words == 3 || hdx_load_u64(head + 8) == sizeof item->key))
        return HDX_OK;
    return hdx_llvm_fail(pages, "hash table", offset, "an item's key disagrees with its head", err);
}

static hdx_status read_plain_item(void *pages, uint64_t offset, hdx_table_item *item,
                                  hdx_error *err)
{
    return read_numbered_item(pages, offset, 4, item, err);
}

static hdx_status read_stack_item(void *pages, uint64_t offset, hdx_table_item *item,
                                  hdx_error *err)
{
    return read_numbered_item(pages, offset, 3, item, err);
}

const hdx_table_format hdx_llvm_plain_table = {read_u64, read_bucket, read_plain_item};
const hdx_table_format hdx_llvm_stack_table = {read_u64, read_bucket, read_stack_item};
