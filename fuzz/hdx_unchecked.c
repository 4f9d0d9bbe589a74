/* An .hdx file whose checksums count as right, to reach the parsers behind them. The switch for
   that exists only in fuzzing builds; elsewhere the checksums are made right instead. */
#include "heap/hdx/layout.h"
#include "support/hdx_walk.h"
#include "support/sketch.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    hdx_fuzzing_ignores_checksums = true;
    walk_hdx(data, size);
    return 0;
}

#else

/* The checksum of a range, or 0 if that leaves the file. */
static uint64_t checksum_at(const hdx_buffer *file, uint64_t offset, uint64_t size)
{
    const bool is_inside = hdx_saturating_add(offset, size) <= file->size;
    return is_inside ? hdx_checksum((hdx_bytes){file->data + offset, size}, 0) : 0;
}

/* Seals as much of an index as the file has, and gives its end. */
static uint64_t seal_index(const hdx_buffer *file, uint64_t offset, uint64_t block_count)
{
    for (; block_count && offset <= file->size - HDX_INDEX_ENTRY_SIZE; block_count--) {
        uint8_t *at = file->data + offset;
        const hdx_index_entry entry = {hdx_load_u64(at), hdx_load_u32(at + 8),
                                       hdx_load_u32(at + 12)};
        const uint64_t content = checksum_at(file, entry.offset, entry.stored_size);
        hdx_store_u64(at + 16, hdx_block_checksum(&entry, content));
        offset += HDX_INDEX_ENTRY_SIZE;
    }
    return offset;
}

static void seal(const hdx_buffer *file)
{
    const int entry_size =
        hdx_load_u32(file->data + 8) == 1 ? HDX_V1_DIRECTORY_ENTRY_SIZE : HDX_DIRECTORY_ENTRY_SIZE;
    const uint64_t size = (uint64_t)hdx_load_u32(file->data + 20) * (uint64_t)entry_size;
    uint8_t *const end = file->data + file->size;
    uint8_t *const directory = end - HDX_MIN(size, file->size);
    uint64_t index = HDX_HEADER_SIZE;
    for (uint8_t *at = directory; end - at >= entry_size; at += entry_size)
        index += hdx_load_u64(at + 32);
    for (uint8_t *at = directory; end - at >= entry_size; at += entry_size) {
        const uint64_t start = index;
        index = seal_index(file, start, hdx_load_u64(at + 16));
        hdx_store_u64(at + 40, checksum_at(file, start, index - start));
    }
    hdx_store_u64(file->data + 32, checksum_at(file, file->size - size, size));
    hdx_store_u64(file->data + 40, checksum_at(file, 0, 40));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    hdx_buffer file = {.env = &sketch_env};
    hdx_put_bytes(&file, data, size);
    if (file.size >= HDX_HEADER_SIZE)
        seal(&file);
    walk_hdx(file.data, file.size);
    hdx_buffer_free(&file);
    return 0;
}

#endif
