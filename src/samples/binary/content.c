#include "samples/binary/content.h"

#include "samples/binary/layout.h"

#define ZLIB_CONST
#include <zlib.h>

#define WINDOW_SIZE (64 * HDX_KIB)

enum {
    MAX_DEFLATE_RATIO = 1032
};

static hdx_status allocate(const hdx_env *env, hdx_samples_content *content, hdx_error *err)
{
    content->loaded = content->size < SIZE_MAX ? hdx_alloc(env, (size_t)content->size) : NULL;
    return content->loaded ? HDX_OK : hdx_fail_memory(err);
}

static hdx_status inflate_all(hdx_scanner *in, hdx_samples_content *content, hdx_error *err)
{
    z_stream stream = {.next_out = content->loaded};
    int result = inflateInit(&stream);
    while (result == Z_OK) {
        if (stream.avail_in == 0) {
            const size_t size = (size_t)HDX_MIN(hdx_scan_left(in), WINDOW_SIZE);
            stream.next_in = hdx_scan_take(in, size);
            stream.avail_in = stream.next_in ? (uInt)size : 0;
        }
        const uint64_t room = content->size - (uint64_t)(stream.next_out - content->loaded);
        stream.avail_out = (uInt)HDX_MIN(room, UINT32_MAX);
        result = inflate(&stream, Z_NO_FLUSH);
    }
    const bool is_whole = result == Z_STREAM_END && stream.avail_in == 0 &&
                          stream.next_out == content->loaded + content->size;
    (void)inflateEnd(&stream);
    if (result == Z_MEM_ERROR)
        return hdx_fail_memory(err);
    hdx_scan_require(in, is_whole, "zlib cannot uncompress it");
    return HDX_OK;
}

static hdx_status uncompress_section(const hdx_env *env, hdx_scanner *in,
                                     hdx_samples_content *content, hdx_error *err)
{
    content->size = hdx_scan_varint(in);
    const uint64_t compressed_size = hdx_scan_varint(in);
    const bool fits = compressed_size == hdx_scan_left(in) &&
                      content->size / MAX_DEFLATE_RATIO <= compressed_size;
    if (!hdx_scan_require(in, fits, "its sizes do not agree"))
        return HDX_OK;
    HDX_TRY(allocate(env, content, err));
    return inflate_all(in, content, err);
}

hdx_status hdx_samples_content_open(const hdx_env *env, const hdx_file *file,
                                    const hdx_samples_section *section, bool is_loaded,
                                    hdx_samples_content *content, hdx_error *err)
{
    *content = (hdx_samples_content){section->offset, section->size, NULL};
    if (section->size && section->flags & HDX_SECTION_COMPRESSED) {
        hdx_scanner in = hdx_samples_content_scan(env, file, content, WINDOW_SIZE);
        const hdx_status status = uncompress_section(env, &in, content, err);
        return hdx_samples_end_scan(&in, "compressed section", status, err);
    }
    if (!is_loaded)
        return HDX_OK;
    HDX_TRY(allocate(env, content, err));
    return hdx_file_read(file, content->offset, content->loaded, (size_t)content->size, err);
}

hdx_scanner hdx_samples_content_scan(const hdx_env *env, const hdx_file *file,
                                     const hdx_samples_content *content, size_t window_size)
{
    if (content->loaded)
        return hdx_scan_bytes((hdx_bytes){content->loaded, (size_t)content->size}, file->name,
                              content->offset);
    return hdx_scan_file(env, file, content->offset, content->offset + content->size, window_size);
}

hdx_status hdx_samples_end_scan(hdx_scanner *in, const char *section, hdx_status status,
                                hdx_error *err)
{
    hdx_scan_require(in, hdx_scan_left(in) == 0, "bytes are left over");
    if (status == HDX_OK)
        status = hdx_scan_check(in, section, err);
    hdx_scan_close(in);
    return status;
}
