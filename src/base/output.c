#include "base/output.h"

#include "base/replace.h"

#define RESERVE_STEP (4 * HDX_MIB)

/* Bytes go to the first of these that is open: the replacement, the scratch file, the stream. */
struct hdx_output {
    const hdx_env *env;
    hdx_sink sink;
    hdx_destination destination;
    hdx_replacement replacement;
    uint64_t reserved; /* bytes of the replacement that have their blocks */
    int scratch_fd;
    int stream_fd; /* unless the destination has a `write` function */
};

static hdx_status write_stream(hdx_output *output, hdx_bytes data, hdx_error *err)
{
    const hdx_destination *to = &output->destination;
    const int code = to->write
                         ? to->write(to->context, data.data, data.size)
                         : hdx_write_all(output->stream_fd, HDX_NO_OFFSET, data.data, data.size);
    return code ? hdx_fail_system(err, code, to->path, "write") : HDX_OK;
}

/* A file system finds blocks for a large file more cheaply in advance. If it cannot, writing will
   tell. */
static void reserve(hdx_output *output, uint64_t end)
{
    if (end < RESERVE_STEP || end < output->reserved)
        return;
    hdx_reserve_blocks(output->replacement.fd, end, RESERVE_STEP);
    output->reserved = end + RESERVE_STEP;
}

static hdx_status write_at(void *context, uint64_t offset, hdx_bytes data, hdx_error *err)
{
    hdx_output *output = context;
    const bool replaces = output->replacement.fd >= 0;
    if (!replaces && output->scratch_fd < 0)
        return write_stream(output, data, err);
    const int fd = replaces ? output->replacement.fd : output->scratch_fd;
    const int code = hdx_write_all(fd, offset, data.data, data.size);
    if (replaces && code == 0)
        reserve(output, offset + data.size);
    if (code == 0)
        return HDX_OK;
    if (replaces)
        return hdx_fail_system(err, code, output->destination.path, "write");
    return hdx_fail_system(err, code, hdx_temp_dir(output->env), "write a temporary file");
}

static hdx_status output_new(const hdx_env *env, hdx_output **out, hdx_error *err)
{
    hdx_output *output = *out = hdx_new(env, hdx_output);
    if (!output)
        return hdx_fail_memory(err);
    output->env = env;
    output->sink = (hdx_sink){.bytes.env = env, .write = write_at, .context = output};
    output->replacement.fd = output->scratch_fd = output->stream_fd = -1;
    return HDX_OK;
}

static hdx_status keep_if_open(hdx_output **output, hdx_status status)
{
    if (status != HDX_OK) {
        (void)hdx_output_close(*output, status, NULL);
        *output = NULL;
    }
    return status;
}

static hdx_status connect_to(hdx_output *output, const hdx_destination *destination,
                             hdx_output_mode mode, hdx_error *err)
{
    hdx_destination *to = &output->destination;
    HDX_TRY(hdx_options_copy(to, sizeof *to, destination, err));
    if (!to->write) {
        if (!to->path || !to->path[0])
            return hdx_fail(err, HDX_ERR_USAGE, NULL, "the output has no name");
        const hdx_status status =
            hdx_replacement_open(output->env, to->path, &output->replacement, err);
        if (status != HDX_NOT_FOUND)
            return status;
        /* Behind /dev/stdout may lie a regular file that the shell opened with >>. */
        const int code = hdx_open(to->path, HDX_OPEN_APPEND, &output->stream_fd);
        if (code)
            return hdx_fail_system(err, code, to->path, "write");
    }
    if (mode == HDX_OUTPUT_WHOLE)
        return hdx_scratch_open(output->env, &output->scratch_fd, err);
    return HDX_OK;
}

hdx_status hdx_output_open(const hdx_env *env, const hdx_destination *destination,
                           hdx_output_mode mode, hdx_output **out, hdx_error *err)
{
    HDX_TRY(output_new(env, out, err));
    return keep_if_open(out, connect_to(*out, destination, mode, err));
}

hdx_status hdx_output_open_scratch(const hdx_env *env, hdx_output **out, hdx_error *err)
{
    HDX_TRY(output_new(env, out, err));
    return keep_if_open(out, hdx_scratch_open(env, &(*out)->scratch_fd, err));
}

hdx_sink *hdx_output_sink(hdx_output *output)
{
    return &output->sink;
}

static hdx_status copy_scratch_to_stream(hdx_output *output, hdx_error *err)
{
    uint8_t *piece = hdx_buffer_reserve(&output->sink.bytes, HDX_SINK_BUFFER_SIZE);
    HDX_TRY(hdx_buffer_check(&output->sink.bytes, err));
    for (uint64_t at = 0; at < output->sink.flushed; at += HDX_SINK_BUFFER_SIZE) {
        const size_t size = (size_t)HDX_MIN(HDX_SINK_BUFFER_SIZE, output->sink.flushed - at);
        const int code = hdx_read_all(output->scratch_fd, at, piece, size);
        if (code)
            return hdx_fail_read(err, code, hdx_temp_dir(output->env));
        HDX_TRY(hdx_check_cancelled(output->env, err));
        HDX_TRY(write_stream(output, (hdx_bytes){piece, size}, err));
    }
    return HDX_OK;
}

static hdx_status commit(hdx_output *output, hdx_error *err)
{
    HDX_TRY(hdx_sink_flush(&output->sink, err));
    const int code =
        output->reserved ? hdx_truncate(output->replacement.fd, output->sink.flushed) : 0;
    if (code)
        return hdx_fail_system(err, code, output->destination.path, "write");
    if (output->replacement.fd >= 0)
        return hdx_replacement_commit(&output->replacement, err);
    return output->scratch_fd >= 0 ? copy_scratch_to_stream(output, err) : HDX_OK;
}

hdx_status hdx_output_close(hdx_output *output, hdx_status status, hdx_error *err)
{
    if (!output)
        return status;
    if (status == HDX_OK)
        status = commit(output, err);
    const int code = output->stream_fd >= 0 ? hdx_close(output->stream_fd) : 0;
    if (code && status == HDX_OK)
        status = hdx_fail_system(err, code, output->destination.path, "write");
    if (output->scratch_fd >= 0)
        (void)hdx_close(output->scratch_fd);
    hdx_replacement_close(&output->replacement);
    hdx_buffer_free(&output->sink.bytes);
    hdx_free(output->env, output);
    return status;
}

hdx_status hdx_output_read_back(hdx_output *output, hdx_status status, const char *name,
                                hdx_file *file, hdx_error *err)
{
    *file = (hdx_file){0};
    if (status == HDX_OK)
        status = hdx_sink_flush(&output->sink, err);
    if (status == HDX_OK) {
        status = hdx_file_adopt(output->env, name, output->scratch_fd, file, err);
        output->scratch_fd = -1;
    }
    const hdx_env *env = output->env;
    status = hdx_output_close(output, status, err);
    if (status != HDX_OK)
        hdx_file_close(env, file);
    return status;
}
