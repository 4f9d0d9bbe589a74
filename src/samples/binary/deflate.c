#include "samples/binary/deflate.h"

#include "spool/tape_copy.h"

#define ZLIB_CONST
#include <zlib.h>

typedef struct deflater {
    z_stream stream;
    hdx_spool *spool;
    hdx_buffer pending;
    hdx_tape tape;
    uint64_t size; /* on the tape */
} deflater;

static hdx_status pump(deflater *self, int flush, hdx_error *err)
{
    do {
        self->stream.next_out = hdx_buffer_reserve(&self->pending, HDX_BLOCK_SIZE);
        self->stream.avail_out = HDX_BLOCK_SIZE;
        HDX_TRY(hdx_buffer_check(&self->pending, err));
        (void)deflate(&self->stream, flush); /* with room for its output, it cannot fail */
        self->pending.size += HDX_BLOCK_SIZE - self->stream.avail_out;
        self->size += HDX_BLOCK_SIZE - self->stream.avail_out;
        HDX_TRY(hdx_tape_drain(self->spool, &self->tape, &self->pending, err));
    } while (self->stream.avail_out == 0);
    return HDX_OK;
}

static hdx_status take(void *context, uint64_t offset, hdx_bytes data, hdx_error *err)
{
    (void)offset;
    deflater *self = context;
    for (size_t done = 0, size; done < data.size; done += size) {
        size = HDX_MIN(data.size - done, HDX_MIB);
        self->stream.next_in = data.data + done;
        self->stream.avail_in = (uInt)size;
        HDX_TRY(pump(self, Z_NO_FLUSH, err));
    }
    return HDX_OK;
}

static hdx_status finish(deflater *self, hdx_sink *plain, hdx_sink *out, hdx_error *err)
{
    HDX_TRY(hdx_sink_flush(plain, err));
    if (plain->flushed == 0)
        return HDX_OK;
    HDX_TRY(pump(self, Z_FINISH, err));
    HDX_TRY(hdx_tape_flush(self->spool, &self->tape, &self->pending, err));
    hdx_put_varint(&out->bytes, plain->flushed);
    hdx_put_varint(&out->bytes, self->size);
    return hdx_tape_copy(self->spool, &self->tape, out, err);
}

hdx_status hdx_samples_deflate(hdx_spool *spool, hdx_samples_section_fn write, void *context,
                               hdx_sink *out, hdx_error *err)
{
    deflater self = {.spool = spool, .pending.env = out->bytes.env};
    if (deflateInit(&self.stream, Z_BEST_COMPRESSION) != Z_OK)
        return hdx_fail_memory(err);
    hdx_sink plain = {.bytes.env = out->bytes.env, .write = take, .context = &self};
    hdx_status status = write(context, &plain, err);
    if (status == HDX_OK)
        status = finish(&self, &plain, out, err);
    (void)deflateEnd(&self.stream);
    hdx_buffer_free(&plain.bytes);
    hdx_buffer_free(&self.pending);
    hdx_tape_free(spool, &self.tape);
    return status;
}
