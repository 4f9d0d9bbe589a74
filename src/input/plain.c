#include "input/plain.h"

#include "base/output.h"
#include "base/scanner.h"

#include <inttypes.h>
#include <zstd.h>
#include <zstd_errors.h>

#define MAX_STREAM_SIZE (UINT64_C(16) << 30)

/* Adds what comes next to `room`, or gives HDX_END. */
typedef hdx_status (*produce_fn)(void *context, ZSTD_outBuffer *room, hdx_error *err);

typedef struct copy_job {
    const char *name;
    hdx_head_check check;
    produce_fn produce;
    void *context;
    uint64_t limit;
} copy_job;

static hdx_status copy_piece(const copy_job *job, hdx_sink *sink, hdx_error *err)
{
    ZSTD_outBuffer room = {hdx_buffer_reserve(&sink->bytes, HDX_HEAD_SIZE), HDX_HEAD_SIZE, 0};
    if (!room.dst)
        return hdx_fail_memory(err);
    hdx_status status = HDX_OK;
    while (status == HDX_OK && room.pos < room.size)
        status = job->produce(job->context, &room, err);
    if (status == HDX_OK && hdx_sink_offset(sink) == 0)
        HDX_TRY(job->check(job->name, (hdx_bytes){room.dst, room.pos}, err));
    sink->bytes.size += room.pos;
    return status == HDX_OK ? hdx_sink_drain(sink, err) : status;
}

/* A copy leaves a quarter of the free space to others. */
static hdx_status check_size(const hdx_env *env, const copy_job *job, uint64_t room, uint64_t size,
                             hdx_error *err)
{
    if (size > job->limit)
        hdx_error_set(err, HDX_ERR_LIMIT, job->name, NULL, HDX_NO_OFFSET,
                      "passes the limit of %" PRIu64 " GiB for a stream", job->limit >> 30);
    else if (size > room)
        hdx_error_set(err, HDX_ERR_LIMIT, job->name, NULL, HDX_NO_OFFSET,
                      "passes the limit of %" PRIu64 " MiB, three quarters of what is free in %s",
                      room / HDX_MIB, hdx_temp_dir(env));
    else
        return HDX_OK;
    hdx_error_hint(err, "a plain file is read in place, whatever its size");
    return HDX_ERR_LIMIT;
}

static hdx_status copy_to_scratch(const hdx_env *env, const copy_job *job, hdx_file *file,
                                  hdx_error *err)
{
    hdx_output *output;
    HDX_TRY(hdx_output_open_scratch(env, &output, err));
    hdx_status status = HDX_OK;
    const uint64_t room = hdx_free_space(hdx_temp_dir(env)) / 4 * 3;
    hdx_sink *sink = hdx_output_sink(output);
    while (status == HDX_OK && (status = copy_piece(job, sink, err)) == HDX_OK)
        status = check_size(env, job, room, hdx_sink_offset(sink), err);
    return hdx_output_read_back(output, hdx_ended(status), job->name, file, err);
}

typedef struct stream {
    const hdx_env *env;
    const char *name;
    int fd;
} stream;

static hdx_status read_stream(void *context, ZSTD_outBuffer *room, hdx_error *err)
{
    const stream *in = context;
    size_t got;
    const int code =
        hdx_read_some(in->fd, (uint8_t *)room->dst + room->pos, room->size - room->pos, &got);
    if (code && code != EINTR)
        return hdx_fail_system(err, code, in->name, "read");
    if (!code && !got)
        return HDX_END;
    room->pos += got;
    return hdx_check_cancelled(in->env, err);
}

/* Files under /proc claim to be empty, and standard input may have been read from already. */
static bool can_be_read_in_place(int fd)
{
    hdx_file_info about;
    return hdx_examine_open(fd, &about) == 0 && about.type == HDX_REGULAR_FILE && about.size > 0 &&
           hdx_is_at_start(fd);
}

hdx_status hdx_plain_open(const hdx_env *env, const char *path, hdx_head_check check,
                          hdx_file *file, hdx_error *err)
{
    *file = (hdx_file){0};
    const bool is_standard = hdx_is_standard_input(path);
    const char *name = is_standard ? "standard input" : path;
    int fd;
    const int code =
        is_standard ? hdx_duplicate(HDX_STANDARD_INPUT, &fd) : hdx_open(path, HDX_OPEN_READ, &fd);
    if (code)
        return hdx_fail_system(err, code, name, "open");
    if (can_be_read_in_place(fd))
        return hdx_file_adopt(env, name, fd, file, err);
    stream in = {env, name, fd};
    const hdx_status status = copy_to_scratch(
        env, &(copy_job){name, check, read_stream, &in, MAX_STREAM_SIZE}, file, err);
    (void)hdx_close(fd);
    return status;
}

bool hdx_zstd_sniff(hdx_bytes head)
{
    const uint32_t magic = head.size >= sizeof magic ? hdx_load_u32(head.data) : 0;
    return magic == ZSTD_MAGICNUMBER ||
           (magic & ZSTD_MAGIC_SKIPPABLE_MASK) == ZSTD_MAGIC_SKIPPABLE_START;
}

hdx_status hdx_zstd_peek(hdx_bytes packed, void *into, size_t *size, hdx_error *err)
{
    ZSTD_DCtx *decoder = ZSTD_createDCtx();
    if (!decoder)
        return hdx_fail_memory(err);
    ZSTD_inBuffer in = {packed.data, packed.size, 0};
    ZSTD_outBuffer room = {into, *size, 0};
    size_t result = 0;
    while (!ZSTD_isError(result) && room.pos < room.size && in.pos < in.size)
        result = ZSTD_decompressStream(decoder, &room, &in);
    ZSTD_freeDCtx(decoder);
    *size = room.pos;
    return ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation ? hdx_fail_memory(err)
                                                                     : HDX_OK;
}

typedef struct unpacker {
    ZSTD_DCtx *decoder;
    hdx_scanner in;
    ZSTD_inBuffer piece;
    bool is_inside_frame;
    uint64_t produced;
} unpacker;

static hdx_status fail_to_unpack(const unpacker *self, size_t code, hdx_error *err)
{
    if (ZSTD_getErrorCode(code) == ZSTD_error_memory_allocation)
        return hdx_fail_memory(err);
    if (ZSTD_getErrorCode(code) != ZSTD_error_frameParameter_windowTooLarge)
        return hdx_fail(err, HDX_ERR_CORRUPT, self->in.name, "damaged zstd data: %s",
                        ZSTD_getErrorName(code));
    hdx_error_set(err, HDX_ERR_LIMIT, self->in.name, NULL, HDX_NO_OFFSET,
                  "the zstd window passes the limit of 128 MiB");
    hdx_error_hint(err, "decompress it first: zstd -d --long=31 '%s'", self->in.name);
    return HDX_ERR_LIMIT;
}

static hdx_status check_growth(const unpacker *self, hdx_error *err)
{
    const uint64_t consumed = hdx_scan_offset(&self->in) - (self->piece.size - self->piece.pos);
    if (self->produced <= HDX_FREE_GROWTH + consumed * HDX_MAX_GROWTH)
        return HDX_OK;
    hdx_error_set(err, HDX_ERR_LIMIT, self->in.name, NULL, HDX_NO_OFFSET,
                  "the compressed data grows past the limit of %d times its size", HDX_MAX_GROWTH);
    hdx_error_hint(err, "if it is a profile, decompress it first: zstd -d '%s'", self->in.name);
    return HDX_ERR_LIMIT;
}

static hdx_status unpack_some(void *context, ZSTD_outBuffer *room, hdx_error *err)
{
    unpacker *self = context;
    if (self->piece.pos == self->piece.size) {
        const size_t size = (size_t)HDX_MIN(hdx_scan_left(&self->in), HDX_HEAD_SIZE);
        self->piece = (ZSTD_inBuffer){hdx_scan_take(&self->in, size), size, 0};
        HDX_TRY(hdx_scan_check(&self->in, "zstd data", err));
    }
    if (self->piece.size == 0 && !self->is_inside_frame)
        return HDX_END;
    const size_t before = room->pos;
    const size_t result = ZSTD_decompressStream(self->decoder, room, &self->piece);
    if (ZSTD_isError(result))
        return fail_to_unpack(self, result, err);
    self->is_inside_frame = result != 0;
    if (self->is_inside_frame && self->piece.size == 0 && room->pos == before)
        return hdx_fail(err, HDX_ERR_CORRUPT, self->in.name, "the zstd data is truncated");
    self->produced += room->pos - before;
    return check_growth(self, err);
}

hdx_status hdx_plain_unpack(const hdx_env *env, const hdx_file *packed, hdx_head_check check,
                            hdx_file *file, hdx_error *err)
{
    *file = (hdx_file){0};
    unpacker self = {.decoder = ZSTD_createDCtx()};
    if (!self.decoder)
        return hdx_fail_memory(err);
    self.in = hdx_scan_file(env, packed, 0, packed->size, HDX_HEAD_SIZE);
    const hdx_status status = copy_to_scratch(
        env, &(copy_job){packed->name, check, unpack_some, &self, UINT64_MAX}, file, err);
    hdx_scan_close(&self.in);
    ZSTD_freeDCtx(self.decoder);
    return status;
}
