/* The hash table, in LLVM's framing. The input is a list of keys, from which a table is generated,
   and a list of changes to its bytes. Whatever still verifies must find each item that it holds. */
#include "heap/llvm/read_pages.h"
#include "heap/llvm/write_table.h"
#include "support/sketch.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

enum {
    PAYLOAD = 1,
    MAX_KEYS = 24
};

static hdx_status emit(void *keys, size_t item, hdx_sink *out, hdx_error *err)
{
    hdx_llvm_put_item(&out->bytes, ((const uint64_t *)keys)[item], item % 3);
    hdx_put_zeros(&out->bytes, item % 3);
    return hdx_buffer_check(&out->bytes, err);
}

/* Tells whether the table verifies. */
static bool read_table(hdx_table *table, hdx_llvm_pages *pages)
{
    if (hdx_table_open(table, pages, pages->file->size, NULL) != HDX_OK)
        return false;
    const bool is_sound = hdx_table_verify(&sketch_env, table, pages, NULL) == HDX_OK;
    hdx_table_walk walk = {0};
    hdx_table_item item, found;
    while (hdx_table_next(table, pages, &walk, &item, NULL) == HDX_OK) {
        const hdx_status status = hdx_table_find(table, pages, item.hash, item.key, &found, NULL);
        sketch_require(!is_sound || (status == HDX_OK && found.data == item.data),
                       "a look-up disagrees with the walk");
        (void)hdx_table_find(table, pages, item.hash + 1, item.key + 1, &found, NULL);
    }
    sketch_require(!is_sound || walk.items_seen == table->item_count, "the walk ends early");
    return is_sound;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    hdx_scanner in = hdx_scan_bytes((hdx_bytes){data, size}, "input", 0);
    uint64_t keys[MAX_KEYS];
    const size_t count = hdx_scan_u8(&in) % MAX_KEYS;
    for (size_t i = 0; i < count; i++)
        keys[i] = hdx_scan_u8(&in) | (uint64_t)i << 32;

    hdx_sink sink = hdx_memory_sink(&sketch_env);
    hdx_put_zeros(&sink.bytes, PAYLOAD);
    hdx_table table = {.format = &hdx_llvm_plain_table, .payload = PAYLOAD};
    const hdx_table_items items = {.count = count, .hashes = keys, .context = keys, .emit = emit};
    sketch_check(hdx_llvm_write_table(items, NULL, &sink, &table.directory, &sketch_error));

    const hdx_file file = {.data = sink.bytes.data, .size = sink.bytes.size};
    hdx_llvm_pages pages;
    pages = hdx_llvm_pages_open(&sketch_env, &file, 0, (hdx_extent){0}, (hdx_extent){0});
    sketch_require(read_table(&table, &pages) && table.item_count == count,
                   "a new table does not verify");
    while (hdx_scan_left(&in)) {
        const size_t at = hdx_scan_u16(&in) % sink.bytes.size;
        sink.bytes.data[at] = hdx_scan_u8(&in);
    }
    (void)read_table(&table, &pages);
    hdx_llvm_pages_close(&pages);
    hdx_buffer_free(&sink.bytes);
    return 0;
}
