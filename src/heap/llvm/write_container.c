#include "heap/llvm/write_container.h"

/* Offsets in the header. */
enum {
    VERSION_AT = 8,
    COUNTER_DIRECTORY_AT = 32,
    MEMPROF_AT = 40,
    TRAILERS_AT = 48
};

hdx_status hdx_llvm_patch_words(hdx_sink *out, uint64_t offset, const uint64_t *words, size_t count,
                                hdx_error *err)
{
    uint8_t bytes[HDX_LLVM_SUMMARY_WORDS * 8] = {0};
    for (size_t i = 0; i < count; i++)
        hdx_store_u64(bytes + 8 * i, words[i]);
    return hdx_sink_patch(out, offset, (hdx_bytes){bytes, 8 * count}, err);
}

static hdx_status copy_extent(const hdx_file *file, hdx_llvm_extent extent, hdx_sink *out,
                              hdx_error *err)
{
    for (uint64_t at = extent.start; at < extent.end; at += HDX_SINK_BUFFER_SIZE) {
        const size_t size = HDX_MIN(HDX_SINK_BUFFER_SIZE, extent.end - at);
        uint8_t *room = hdx_buffer_extend(&out->bytes, size);
        HDX_TRY(hdx_buffer_check(&out->bytes, err));
        HDX_TRY(hdx_file_read(file, at, room, size, err));
        HDX_TRY(hdx_sink_drain(out, err));
    }
    return HDX_OK;
}

/* clang 16 crashes on a summary without cutoffs. */
static void put_empty_summary(hdx_buffer *out)
{
    const size_t totals = 6;
    hdx_put_u64(out, totals);
    hdx_put_u64(out, HDX_LLVM_CUTOFF_COUNT);
    hdx_put_zeros(out, 8 * totals);
    for (size_t i = 0; i < HDX_LLVM_CUTOFF_COUNT; i++) {
        hdx_put_u64(out, hdx_llvm_cutoffs[i]);
        hdx_put_zeros(out, 16);
    }
}

static hdx_status write_without_counters(uint32_t version, hdx_sink *out, hdx_error *err)
{
    hdx_put_u64(&out->bytes, HDX_LLVM_MAGIC);
    hdx_put_zeros(&out->bytes, TRAILERS_AT - VERSION_AT + 8 * hdx_llvm_trailer_count(version));
    put_empty_summary(&out->bytes);
    const uint64_t directory = hdx_sink_offset(out);
    hdx_put_u64(&out->bytes, 1); /* one bucket, no items, and that bucket is empty */
    hdx_put_zeros(&out->bytes, 16);
    return hdx_llvm_patch_words(out, COUNTER_DIRECTORY_AT, &directory, 1, err);
}

hdx_status hdx_llvm_begin_container(const hdx_llvm_layout *layout, hdx_sink *out, uint64_t *memprof,
                                    hdx_error *err)
{
    /* The counter table holds file offsets, so it stays where it is. */
    const hdx_llvm_extent front = {0, layout->container.counters.end};
    HDX_TRY(layout->pgo ? copy_extent(layout->pgo, front, out, err)
                        : write_without_counters(layout->container.version, out, err));
    *memprof = hdx_sink_offset(out);
    return HDX_OK;
}

static hdx_status write_trailer(const hdx_llvm_layout *layout, hdx_llvm_trailer trailer,
                                hdx_sink *out, uint64_t *offset, hdx_error *err)
{
    if (trailer == HDX_LLVM_TRACES && !(layout->container.flags & HDX_LLVM_HAS_TRACES))
        return HDX_OK;
    hdx_put_zeros(&out->bytes, -hdx_sink_offset(out) % 8);
    *offset = hdx_sink_offset(out);
    if (layout->pgo)
        return copy_extent(layout->pgo, layout->container.trailers[trailer], out, err);
    hdx_put_u64(&out->bytes, 0);
    return HDX_OK;
}

hdx_status hdx_llvm_end_container(const hdx_llvm_layout *layout, uint64_t memprof, hdx_sink *out,
                                  hdx_error *err)
{
    const hdx_llvm_container *container = &layout->container;
    const size_t count = hdx_llvm_trailer_count(container->version);
    uint64_t offsets[1 + HDX_LLVM_TRAILER_COUNT] = {memprof};
    for (size_t i = 0; i < count; i++)
        HDX_TRY(write_trailer(layout, (hdx_llvm_trailer)i, out, &offsets[1 + i], err));
    const uint64_t version = container->version | container->flags | HDX_LLVM_HAS_MEMPROF;
    HDX_TRY(hdx_llvm_patch_words(out, VERSION_AT, &version, 1, err));
    return hdx_llvm_patch_words(out, MEMPROF_AT, offsets, 1 + count, err);
}
