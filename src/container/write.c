#include "container/write.h"

enum {
    WORD = 8,
    MAX_PATCH = 16,
    FIXED_WORDS = 5 /* of the header, up to the offset of the counters' directory */
};

hdx_status hdx_patch_words(hdx_sink *out, uint64_t offset, const uint64_t *words, size_t count,
                           hdx_error *err)
{
    uint8_t bytes[MAX_PATCH * WORD] = {0};
    for (size_t i = 0; i < count; i++)
        hdx_store_u64(bytes + WORD * i, words[i]);
    return hdx_sink_patch(out, offset, (hdx_bytes){bytes, WORD * count}, err);
}

static size_t header_words(uint32_t version)
{
    return FIXED_WORDS + (size_t)(version >= HDX_SINCE_MEMPROF) + hdx_trailer_count(version);
}

void hdx_container_begin(hdx_container_writer *writer, uint32_t version, uint64_t flags)
{
    writer->header = (hdx_container){.version = version, .flags = flags};
    for (size_t i = 0; i < HDX_TRAILER_COUNT; i++)
        writer->trailers[i].env = writer->sink->bytes.env;
    hdx_put_zeros(&writer->sink->bytes, WORD * header_words(version));
}

/* clang 16 crashes on a summary without cutoffs. */
static void put_empty_summary(hdx_buffer *out)
{
    hdx_put_u64(out, HDX_SUMMARY_TOTALS);
    hdx_put_u64(out, HDX_SUMMARY_CUTOFFS);
    hdx_put_zeros(out, (size_t)WORD * HDX_SUMMARY_TOTALS);
    for (size_t i = 0; i < HDX_SUMMARY_CUTOFFS; i++) {
        hdx_put_u64(out, hdx_summary_shares[i]);
        hdx_put_zeros(out, 2 * (size_t)WORD);
    }
}

void hdx_container_begin_without_counters(hdx_container_writer *writer, uint32_t version)
{
    if (writer->header.version)
        return;
    hdx_buffer *out = &writer->sink->bytes;
    hdx_container_begin(writer, version, 0);
    put_empty_summary(out);
    writer->header.counter_directory = hdx_sink_offset(writer->sink);
    hdx_put_u64(out, 1); /* one bucket, no items, and that bucket is empty */
    hdx_put_zeros(out, 2 * (size_t)WORD);
}

static hdx_status write_trailer(hdx_container_writer *writer, hdx_trailer trailer, uint64_t *offset,
                                hdx_error *err)
{
    hdx_sink *out = writer->sink;
    hdx_buffer *content = &writer->trailers[trailer];
    if (trailer == HDX_TRAILER_TRACES && !(writer->header.flags & HDX_PGO_TEMPORAL))
        return HDX_OK;
    hdx_put_padding(&out->bytes, hdx_sink_offset(out));
    *offset = hdx_sink_offset(out);
    if (content->size == 0)
        hdx_put_u64(content, 0);
    HDX_TRY(hdx_buffer_check(content, err));
    return hdx_sink_write(out, hdx_buffer_bytes(content), err);
}

static hdx_status write_rest(hdx_container_writer *writer, hdx_error *err)
{
    const hdx_container *header = &writer->header;
    uint64_t words[FIXED_WORDS + 1 + HDX_TRAILER_COUNT] = {
        HDX_CONTAINER_MAGIC,
        header->version | header->flags | (header->memprof ? HDX_CONTAINER_HAS_MEMPROF : 0),
        header->remark,
        0, /* the hash function is MD5 */
        header->counter_directory,
        header->memprof};
    for (size_t i = 0; i < hdx_trailer_count(header->version); i++)
        HDX_TRY(write_trailer(writer, (hdx_trailer)i, &words[FIXED_WORDS + 1 + i], err));
    return hdx_patch_words(writer->sink, 0, words, header_words(header->version), err);
}

hdx_status hdx_container_end(hdx_container_writer *writer, hdx_status status, hdx_error *err)
{
    if (!writer->header.version)
        return status;
    if (status == HDX_OK)
        status = write_rest(writer, err);
    for (size_t i = 0; i < HDX_TRAILER_COUNT; i++)
        hdx_buffer_free(&writer->trailers[i]);
    return status;
}
