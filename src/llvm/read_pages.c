#include "llvm/read_pages.h"

#include "model/guid.h"

#define DEFAULT_CACHE_SIZE (2 * HDX_MIB)
#define SLOT_SIZE ((size_t)HDX_LLVM_PAGE_SIZE + HDX_LLVM_MAX_PEEK)

enum {
    FREE_EFFORT = 1 << 26,
    EFFORT_PER_BYTE = 64
};

hdx_status hdx_llvm_pages_open(const hdx_env *env, const hdx_file *file, size_t cache_size,
                               hdx_llvm_pages *pages, hdx_error *err)
{
    *pages = (hdx_llvm_pages){.env = env, .file = file};
    if (file->data)
        return HDX_OK;
    const size_t most = cache_size ? HDX_MIN(cache_size, 2 * file->size) : DEFAULT_CACHE_SIZE;
    pages->slot_count = 1;
    while (2 * pages->slot_count <= most / HDX_LLVM_PAGE_SIZE)
        pages->slot_count *= 2;
    pages->numbers = hdx_new_array(env, uint64_t, pages->slot_count);
    pages->bytes = hdx_alloc(env, pages->slot_count * SLOT_SIZE);
    return pages->numbers && pages->bytes ? HDX_OK : hdx_fail_memory(err);
}

void hdx_llvm_pages_close(hdx_llvm_pages *pages)
{
    hdx_free(pages->env, pages->numbers);
    hdx_free(pages->env, pages->bytes);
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
    const size_t slot = number & (pages->slot_count - 1);
    uint8_t *page = pages->bytes + slot * SLOT_SIZE;
    pages->numbers[slot] = 0;
    HDX_TRY(hdx_file_read(file, start, page, HDX_MIN(SLOT_SIZE, file->size - start), err));
    pages->numbers[slot] = number + 1;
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

static hdx_status hash_name_at(const hdx_llvm_pages *pages, uint64_t offset, size_t size,
                               uint64_t *hash, hdx_error *err)
{
    uint8_t *name = hdx_alloc(pages->env, size);
    if (!name)
        return hdx_fail_memory(err);
    const hdx_status status = hdx_file_read(pages->file, offset, name, size, err);
    if (status == HDX_OK)
        *hash = hdx_hash_name((hdx_bytes){name, size});
    hdx_free(pages->env, name);
    return status;
}

static hdx_status read_counter_item(void *context, uint64_t offset, hdx_table_item *item,
                                    hdx_error *err)
{
    hdx_llvm_pages *pages = context;
    const size_t head_size = 3 * sizeof(uint64_t);
    const uint8_t *head;
    HDX_TRY(hdx_llvm_peek(pages, offset, head_size, &head, err));
    const uint64_t name = offset + head_size, name_size = hdx_load_u64(head + 8);
    item->hash = hdx_load_u64(head);
    item->data = hdx_saturating_add(name, name_size);
    item->end = hdx_saturating_add(item->data, hdx_load_u64(head + 16));
    if (item->end > pages->file->size)
        return hdx_llvm_fail(pages, "PGO counters", offset, "data runs past the end", err);
    HDX_TRY(hash_name_at(pages, name, name_size, &item->key, err));
    if (item->hash == item->key)
        return HDX_OK;
    return hdx_llvm_fail(pages, "PGO counters", offset, "a name disagrees with its hash", err);
}

const hdx_table_format hdx_llvm_plain_table = {read_u64, read_bucket, read_plain_item};
const hdx_table_format hdx_llvm_stack_table = {read_u64, read_bucket, read_stack_item};
const hdx_table_format hdx_llvm_counter_table = {read_u64, read_bucket, read_counter_item};
