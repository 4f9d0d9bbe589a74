#include "spool/spill.h"

#include "base/file.h"
#include "port/thread.h"

#include <stdatomic.h>
#include <zstd.h>

#define NO_ROOM_HINT                                                                               \
    "make room there, set TMPDIR to a larger disk, or raise hdx_merge_options.memory_limit"

/* The data is prefix-coded already and lives for seconds: speed counts for more than size. */
enum {
    LEVEL = -5
};

/* Most blocks that are not compressed are just over a tape's block size. They get slots of one
   size, which are used again: one tape is often written as another is used up. */
enum {
    LEAST_IN_SLOT = 32 * HDX_KIB,
    SLOT_SIZE = 34 * HDX_KIB,
    MOST_FREE_SLOTS = 512
};

typedef struct block_header {
    uint64_t next;
    uint64_t size;
    uint64_t compressed_size; /* 0 if it is stored as it is */
} block_header;

/* What one thread needs for one call. Idle ones wait in a list. */
typedef struct codec {
    struct codec *next;
    ZSTD_CCtx *compressor;
    ZSTD_DCtx *decompressor;
    hdx_buffer compressed;
} codec;

struct hdx_spill {
    const hdx_env *env;
    bool compresses;
    _Atomic uint64_t size;
    pthread_mutex_t lock; /* for what follows */
    codec *idle;
    int fd;
    size_t free_count;
    uint64_t free_slots[MOST_FREE_SLOTS];
};

hdx_spill *hdx_spill_new(const hdx_env *env, bool compresses)
{
    hdx_spill *spill = hdx_new(env, hdx_spill);
    if (spill)
        *spill = (hdx_spill){
            .env = env, .compresses = compresses, .lock = PTHREAD_MUTEX_INITIALIZER, .fd = -1};
    return spill;
}

void hdx_spill_free(hdx_spill *spill)
{
    if (!spill)
        return;
    while (spill->idle) {
        codec *coder = spill->idle;
        spill->idle = coder->next;
        ZSTD_freeCCtx(coder->compressor);
        ZSTD_freeDCtx(coder->decompressor);
        hdx_buffer_free(&coder->compressed);
        hdx_free(spill->env, coder);
    }
    if (spill->fd >= 0)
        (void)hdx_close(spill->fd);
    hdx_free(spill->env, spill);
}

uint64_t hdx_spill_size(const hdx_spill *spill)
{
    return atomic_load(&spill->size);
}

static hdx_status borrow_codec(hdx_spill *spill, codec **out, hdx_error *err)
{
    (void)pthread_mutex_lock(&spill->lock);
    const hdx_status status =
        spill->fd < 0 ? hdx_scratch_open(spill->env, &spill->fd, err) : HDX_OK;
    codec *coder = status == HDX_OK ? spill->idle : NULL;
    if (coder)
        spill->idle = coder->next;
    (void)pthread_mutex_unlock(&spill->lock);
    HDX_TRY(status);
    *out = coder ? coder : hdx_new(spill->env, codec);
    if (!*out)
        return hdx_fail_memory(err);
    (*out)->compressed.env = spill->env;
    return HDX_OK;
}

static void return_codec(hdx_spill *spill, codec *coder)
{
    (void)pthread_mutex_lock(&spill->lock);
    coder->next = spill->idle;
    spill->idle = coder;
    (void)pthread_mutex_unlock(&spill->lock);
}

static hdx_status write_at(const hdx_spill *spill, uint64_t offset, const void *data, size_t size,
                           hdx_error *err)
{
    const int code = hdx_write_all(spill->fd, offset, data, size);
    if (code == 0)
        return HDX_OK;
    const hdx_status status =
        hdx_fail_system(err, code, hdx_temp_dir(spill->env), "spill to a temporary file");
    hdx_error_hint(err, NO_ROOM_HINT);
    return status;
}

hdx_status hdx_spill_refuse(const hdx_spill *spill, hdx_error *err)
{
    hdx_error_set(err, HDX_ERR_IO, hdx_temp_dir(spill->env), NULL, HDX_NO_OFFSET,
                  "cannot spill to a temporary file, and the rest does not fit into memory");
    hdx_error_hint(err, NO_ROOM_HINT);
    return HDX_ERR_IO;
}

static hdx_status read_at(const hdx_spill *spill, uint64_t offset, void *into, size_t size,
                          hdx_error *err)
{
    const int code = hdx_read_all(spill->fd, offset, into, size);
    if (code == 0)
        return HDX_OK;
    return hdx_fail_system(err, code, hdx_temp_dir(spill->env), "read back a temporary file");
}

/* Gives the size of the result, or 0 if memory runs out. */
static size_t compress(codec *coder, hdx_bytes block, uint8_t *room, size_t room_size)
{
    if (!coder->compressor && !(coder->compressor = ZSTD_createCCtx()))
        return 0;
    const size_t size =
        ZSTD_compressCCtx(coder->compressor, room, room_size, block.data, block.size, LEVEL);
    return ZSTD_isError(size) ? 0 : size;
}

static bool has_slot(const block_header *header)
{
    return !header->compressed_size && header->size >= LEAST_IN_SLOT &&
           header->size <= SLOT_SIZE - sizeof *header;
}

static uint64_t take_slot(hdx_spill *spill)
{
    (void)pthread_mutex_lock(&spill->lock);
    const uint64_t offset = spill->free_count ? spill->free_slots[--spill->free_count]
                                              : atomic_fetch_add(&spill->size, SLOT_SIZE) + 1;
    (void)pthread_mutex_unlock(&spill->lock);
    return offset;
}

static void free_slot(hdx_spill *spill, uint64_t offset)
{
    (void)pthread_mutex_lock(&spill->lock);
    if (spill->free_count < MOST_FREE_SLOTS)
        spill->free_slots[spill->free_count++] = offset;
    (void)pthread_mutex_unlock(&spill->lock);
}

static hdx_status write_block(hdx_spill *spill, codec *coder, hdx_bytes block, uint64_t *offset,
                              hdx_error *err)
{
    block_header header = {.size = block.size};
    const size_t bound = ZSTD_compressBound(block.size);
    uint8_t *room = hdx_buffer_reserve(&coder->compressed, sizeof header + bound);
    if (!room)
        return hdx_fail_memory(err);
    if (!spill->compresses)
        memcpy(room + sizeof header, block.data, block.size);
    else if (!(header.compressed_size = compress(coder, block, room + sizeof header, bound)))
        return hdx_fail_memory(err);
    memcpy(room, &header, sizeof header);
    const size_t size =
        sizeof header + (size_t)(spill->compresses ? header.compressed_size : block.size);
    *offset = has_slot(&header) ? take_slot(spill) : atomic_fetch_add(&spill->size, size) + 1;
    return write_at(spill, *offset, room, size, err);
}

hdx_status hdx_spill_write(hdx_spill *spill, hdx_bytes block, uint64_t *offset, hdx_error *err)
{
    codec *coder;
    HDX_TRY(borrow_codec(spill, &coder, err));
    const hdx_status status = write_block(spill, coder, block, offset, err);
    return_codec(spill, coder);
    return status;
}

hdx_status hdx_spill_link(hdx_spill *spill, uint64_t offset, uint64_t next, hdx_error *err)
{
    return write_at(spill, offset + offsetof(block_header, next), &next, sizeof next, err);
}

static hdx_status read_block(const hdx_spill *spill, codec *coder, uint64_t start,
                             block_header header, hdx_buffer *block, hdx_error *err)
{
    block->size = 0;
    uint8_t *plain = hdx_buffer_extend(block, header.size);
    if (plain && !header.compressed_size)
        return read_at(spill, start, plain, (size_t)header.size, err);
    uint8_t *compressed = hdx_buffer_reserve(&coder->compressed, header.compressed_size);
    if (!coder->decompressor)
        coder->decompressor = ZSTD_createDCtx();
    if (!plain || !compressed || !coder->decompressor)
        return hdx_fail_memory(err);
    HDX_TRY(read_at(spill, start, compressed, (size_t)header.compressed_size, err));
    if (ZSTD_decompressDCtx(coder->decompressor, plain, (size_t)header.size, compressed,
                            (size_t)header.compressed_size) != header.size)
        return hdx_fail(err, HDX_ERR_IO, hdx_temp_dir(spill->env), "a temporary file was damaged");
    return HDX_OK;
}

hdx_status hdx_spill_read(hdx_spill *spill, uint64_t *offset, bool is_last_time, hdx_buffer *block,
                          hdx_error *err)
{
    block_header header;
    codec *coder;
    HDX_TRY(read_at(spill, *offset, &header, sizeof header, err));
    HDX_TRY(borrow_codec(spill, &coder, err));
    const hdx_status status = read_block(spill, coder, *offset + sizeof header, header, block, err);
    return_codec(spill, coder);
    if (is_last_time && has_slot(&header))
        free_slot(spill, *offset);
    *offset = header.next;
    return status;
}
