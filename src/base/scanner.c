#include "base/scanner.h"

#define PAST_THE_END "data runs past the end"

/* Stands in for no bytes, so that no arithmetic is done on NULL. */
static const uint8_t nothing[1];

hdx_scanner hdx_scan_bytes(hdx_bytes bytes, const char *name, uint64_t offset)
{
    const uint8_t *data = bytes.size ? bytes.data : nothing;
    const uint64_t limit = offset + bytes.size;
    return (hdx_scanner){.start = data,
                         .at = data,
                         .end = data + bytes.size,
                         .end_offset = limit,
                         .first = offset,
                         .limit = limit,
                         .name = name};
}

hdx_scanner hdx_scan_file(const hdx_env *env, const hdx_file *file, uint64_t offset, uint64_t limit,
                          size_t window_size)
{
    hdx_scanner in = hdx_scan_bytes((hdx_bytes){0}, file->name, offset);
    if (!hdx_scan_require(&in, offset <= limit && limit <= file->size, "an offset is out of range"))
        return in;
    if (file->data)
        return hdx_scan_bytes((hdx_bytes){file->data + offset, (size_t)(limit - offset)},
                              file->name, offset);
    in.limit = limit;
    in.file = file;
    in.window.env = env;
    in.window_size = window_size;
    return in;
}

static void drop_window(hdx_scanner *in, uint64_t offset)
{
    in->start = in->at = in->end = nothing;
    in->end_offset = offset;
}

void hdx_scan_close(hdx_scanner *in)
{
    drop_window(in, in->limit);
    hdx_buffer_free(&in->window);
}

static void stop(hdx_scanner *in, hdx_status status, const char *problem)
{
    if (!hdx_scan_ok(in))
        return;
    in->status = status;
    in->problem = problem;
    in->failed_at = in->limit = hdx_scan_offset(in);
    drop_window(in, in->limit);
}

void hdx_scan_fail(hdx_scanner *in, const char *problem)
{
    stop(in, HDX_ERR_CORRUPT, problem);
}

hdx_status hdx_scan_report(const hdx_scanner *in, const char *section, hdx_error *err)
{
    if (in->status == HDX_ERR_MEMORY)
        return hdx_fail(err, HDX_ERR_MEMORY, in->name, "out of memory");
    if (in->status == HDX_ERR_IO)
        return hdx_fail_read(err, in->system_error, in->name);
    return hdx_fail_at(err, HDX_ERR_CORRUPT, in->name, section, in->failed_at,
                       "truncated or damaged: %s", in->problem);
}

void hdx_scan_seek(hdx_scanner *in, uint64_t offset)
{
    if (!hdx_scan_require(in, offset >= in->first && offset <= in->limit,
                          "an offset is out of range"))
        return;
    if (offset <= in->end_offset && in->end_offset - offset <= (uint64_t)(in->end - in->start))
        in->at = in->end - (in->end_offset - offset);
    else
        drop_window(in, offset);
}

void hdx_scan_skip(hdx_scanner *in, uint64_t size)
{
    if (hdx_scan_require(in, size <= hdx_scan_left(in), PAST_THE_END))
        hdx_scan_seek(in, hdx_scan_offset(in) + size);
}

const uint8_t *hdx_scan_refill(hdx_scanner *in, uint64_t size)
{
    const uint64_t offset = hdx_scan_offset(in), left = hdx_scan_left(in);
    if (!hdx_scan_require(in, in->file && size <= left, PAST_THE_END))
        return NULL;
    drop_window(in, offset);
    const size_t amount = hdx_size_of(HDX_MAX(size, HDX_MIN(in->window_size, left)));
    uint8_t *window = hdx_buffer_reserve(&in->window, amount);
    if (window)
        in->system_error = hdx_read_all(in->file->fd, offset, window, amount);
    if (!window || in->system_error) {
        stop(in, window ? HDX_ERR_IO : HDX_ERR_MEMORY, NULL);
        return NULL;
    }
    in->start = window;
    in->at = window + size;
    in->end = window + amount;
    in->end_offset = offset + amount;
    return window;
}

void hdx_scan_to_nul(hdx_scanner *in, hdx_buffer *out)
{
    for (const uint8_t *first; (first = hdx_scan_take(in, 1));) {
        const uint8_t *nul = memchr(first, '\0', (size_t)(in->end - first));
        if (out)
            hdx_put_bytes(out, first, (size_t)((nul ? nul : in->end) - first));
        in->at = nul ? nul + 1 : in->end;
        if (nul)
            return;
    }
}

uint64_t hdx_scan_long_varint(hdx_scanner *in)
{
    uint64_t value = 0;
    if (in->end - in->at >= 4 && hdx_take_short_varint(&in->at, &value))
        return value;
    for (unsigned shift = 0; shift < 63; shift += 7) {
        const uint64_t byte = hdx_scan_u8(in);
        value |= (byte & 0x7f) << shift;
        if (byte < 0x80)
            return hdx_scan_ok(in) ? value : 0;
    }
    const uint64_t top = hdx_scan_u8(in);
    return hdx_scan_require(in, top <= 1, "a number exceeds 64 bits") ? value | top << 63 : 0;
}
