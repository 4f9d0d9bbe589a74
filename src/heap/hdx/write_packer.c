#include "heap/hdx/write_packer.h"

#include "base/ordered_queue.h"

#include <zstd.h>

enum {
    MAX_THREADS = 8, /* one thread gathering contexts keeps no more than these busy */
    SLOTS_PER_THREAD = 4,
    COMPRESSION_LEVEL = 1,
    DETAILS_HASH_LOG = 8,
    DETAILS_LEAST_MATCH = 7,
    SMALL_BLOCK_SIZE = 8 * HDX_KIB
};

typedef struct block {
    hdx_buffer plain, compressed;
    hdx_bytes stored; /* one of the two */
    uint64_t checksum;
} block;

/* One page, or a batch, which makes a block of contexts and one of details. */
typedef struct job {
    hdx_section_kind kind;
    hdx_context_batch batch;
    block blocks[2];
} job;

typedef struct worker {
    ZSTD_CCtx *compressor;
    hdx_encoder *encoder;
} worker;

typedef struct section {
    hdx_directory_entry about;
    hdx_buffer page; /* the one being filled */
    hdx_buffer index;
} section;

struct hdx_packer {
    const hdx_env *env;
    hdx_native_shape shape;
    hdx_sink *out;
    hdx_ordered_queue *queue;
    job jobs[MAX_THREADS * SLOTS_PER_THREAD];
    worker workers[MAX_THREADS];
    section sections[HDX_SECTION_KINDS];
    hdx_sink section_sink;
    hdx_section_kind sink_kind;
};

static size_t block_count_of(const job *task)
{
    return task->kind == HDX_CONTEXTS ? 2 : 1;
}

static hdx_section_form form_of(hdx_section_kind kind)
{
    return hdx_section_form_in(HDX_NATIVE_VERSION, kind);
}

/* A record needs a few bytes from each of many pages of these sections. Their pages are small and
   plain, which costs little room: GUIDs and scattered numbers hardly compress. */
static bool serves_look_ups(hdx_section_kind kind)
{
    return kind == HDX_RECORDS || (form_of(kind) == HDX_ROWS && kind < HDX_TIMELINE);
}

/* Columns of counters gain little from matches, unlike stacks and names, so few are sought. 0
   stands for the level's own choice. */
static void tune(ZSTD_CCtx *compressor, bool has_details)
{
    (void)ZSTD_CCtx_setParameter(compressor, ZSTD_c_compressionLevel, COMPRESSION_LEVEL);
    (void)ZSTD_CCtx_setParameter(compressor, ZSTD_c_hashLog, has_details ? DETAILS_HASH_LOG : 0);
    (void)ZSTD_CCtx_setParameter(compressor, ZSTD_c_minMatch,
                                 has_details ? DETAILS_LEAST_MATCH : 0);
}

static hdx_status compress(worker *tools, block *piece, bool has_details, hdx_error *err)
{
    const size_t size = piece->plain.size, bound = ZSTD_compressBound(size);
    if (!tools->compressor)
        tools->compressor = ZSTD_createCCtx();
    uint8_t *room = hdx_buffer_reserve(&piece->compressed, bound);
    if (!tools->compressor || !room)
        return hdx_fail_memory(err);
    tune(tools->compressor, has_details);
    const size_t result = ZSTD_compress2(tools->compressor, room, bound, piece->plain.data, size);
    if (ZSTD_isError(result))
        return hdx_fail(err, HDX_ERR_MEMORY, NULL, "cannot compress: %s",
                        ZSTD_getErrorName(result));
    /* Decompressing has a fixed cost, which a small block must repay. */
    if (result < size - size / (size < SMALL_BLOCK_SIZE ? 4 : 16))
        piece->stored = (hdx_bytes){room, result};
    return HDX_OK;
}

static hdx_status encode(const hdx_env *env, worker *tools, job *task, hdx_error *err)
{
    if (!tools->encoder) {
        tools->encoder = hdx_alloc(env, sizeof *tools->encoder);
        if (!tools->encoder)
            return hdx_fail_memory(err);
        hdx_encoder_init(tools->encoder, env);
    }
    return hdx_context_batch_encode(&task->batch, tools->encoder, &task->blocks[0].plain,
                                    &task->blocks[1].plain, err);
}

static hdx_status prepare_blocks(void *context, unsigned worker_number, size_t slot, hdx_error *err)
{
    hdx_packer *self = context;
    worker *tools = &self->workers[worker_number];
    job *task = &self->jobs[slot];
    if (task->kind == HDX_CONTEXTS)
        HDX_TRY(encode(self->env, tools, task, err));
    for (block *piece = task->blocks; piece < task->blocks + block_count_of(task); piece++) {
        piece->stored = hdx_buffer_bytes(&piece->plain);
        if (self->shape.is_compressed && piece->plain.size && !serves_look_ups(task->kind))
            HDX_TRY(compress(tools, piece, piece != task->blocks, err));
        piece->checksum = hdx_checksum(piece->stored, 0);
    }
    return HDX_OK;
}

static hdx_status store_block(hdx_sink *out, section *into, block *piece, hdx_error *err)
{
    const hdx_index_entry entry = {.offset = hdx_sink_offset(out),
                                   .stored_size = (uint32_t)piece->stored.size,
                                   .plain_size = (uint32_t)piece->plain.size};
    hdx_put_u64(&into->index, entry.offset);
    hdx_put_u32(&into->index, entry.stored_size);
    hdx_put_u32(&into->index, entry.plain_size);
    hdx_put_u64(&into->index, hdx_block_checksum(&entry, piece->checksum));
    into->about.block_count++;
    into->about.plain_size += entry.plain_size;
    into->about.stored_size += entry.stored_size;
    piece->plain.size = 0;
    HDX_TRY(hdx_buffer_check(&into->index, err));
    return hdx_sink_write(out, piece->stored, err);
}

static hdx_status store_blocks(void *context, size_t slot, hdx_error *err)
{
    hdx_packer *self = context;
    job *task = &self->jobs[slot];
    for (size_t i = 0; i < block_count_of(task); i++)
        HDX_TRY(store_block(self->out, &self->sections[task->kind + i], &task->blocks[i], err));
    return hdx_check_cancelled(self->env, err);
}

static void init_buffers(hdx_packer *self)
{
    const hdx_buffer empty = {.env = self->env};
    const block no_block = {.plain = empty, .compressed = empty};
    for (size_t i = 0; i < HDX_COUNT_OF(self->jobs); i++)
        self->jobs[i] =
            (job){.batch = hdx_context_batch_new(self->env), .blocks = {no_block, no_block}};
    for (hdx_section_kind kind = 0; kind < HDX_SECTION_KINDS; kind++) {
        const uint32_t full = self->shape.page_size;
        const uint32_t page_size =
            form_of(kind) == HDX_BLOCKS ? 0 : full - (serves_look_ups(kind) ? full / 2 : 0);
        self->sections[kind] = (section){{.kind = kind, .page_size = page_size}, empty, empty};
    }
    self->section_sink.bytes = empty;
}

hdx_status hdx_packer_new(const hdx_env *env, const hdx_native_shape *shape, unsigned threads,
                          hdx_sink *sink, hdx_packer **out, hdx_error *err)
{
    hdx_packer *self = *out = hdx_new(env, hdx_packer);
    if (!self)
        return hdx_fail_memory(err);
    self->env = env;
    self->shape = *shape;
    self->out = sink;
    init_buffers(self);
    hdx_put_zeros(&sink->bytes, HDX_HEADER_SIZE);

    threads = HDX_MIN(HDX_MAX(threads, 1), (unsigned)MAX_THREADS);
    const hdx_ordered_queue_plan plan = {.threads = threads,
                                         .slots = threads > 1 ? threads * SLOTS_PER_THREAD : 1,
                                         .context = self,
                                         .work = prepare_blocks,
                                         .finish = store_blocks};
    const hdx_status status = hdx_ordered_queue_new(env, &plan, &self->queue, err);
    if (status != HDX_OK) {
        hdx_packer_free(self);
        *out = NULL;
    }
    return status;
}

static void free_job(job *task)
{
    hdx_context_batch_free(&task->batch);
    for (size_t i = 0; i < HDX_COUNT_OF(task->blocks); i++) {
        hdx_buffer_free(&task->blocks[i].plain);
        hdx_buffer_free(&task->blocks[i].compressed);
    }
}

void hdx_packer_free(hdx_packer *packer)
{
    if (!packer)
        return;
    hdx_ordered_queue_free(packer->queue);
    for (size_t i = 0; i < HDX_COUNT_OF(packer->jobs); i++)
        free_job(&packer->jobs[i]);
    for (worker *tools = packer->workers; tools < packer->workers + MAX_THREADS; tools++) {
        (void)ZSTD_freeCCtx(tools->compressor);
        if (tools->encoder)
            hdx_encoder_free(tools->encoder);
        hdx_free(packer->env, tools->encoder);
    }
    for (size_t kind = 0; kind < HDX_SECTION_KINDS; kind++) {
        hdx_buffer_free(&packer->sections[kind].page);
        hdx_buffer_free(&packer->sections[kind].index);
    }
    hdx_buffer_free(&packer->section_sink.bytes);
    hdx_free(packer->env, packer);
}

static hdx_status take_job(hdx_packer *self, hdx_section_kind kind, job **task, hdx_error *err)
{
    size_t slot;
    HDX_TRY(hdx_ordered_queue_take(self->queue, &slot, err));
    *task = &self->jobs[slot];
    (*task)->kind = kind;
    return HDX_OK;
}

hdx_status hdx_packer_add_batch(hdx_packer *packer, hdx_context_batch *batch, hdx_error *err)
{
    job *task;
    HDX_TRY(take_job(packer, HDX_CONTEXTS, &task, err));
    packer->sections[HDX_CONTEXTS].about.item_count += batch->count;
    const hdx_context_batch empty = task->batch;
    task->batch = *batch;
    *batch = empty;
    hdx_ordered_queue_submit(packer->queue);
    return HDX_OK;
}

static hdx_status submit_page(hdx_packer *self, hdx_section_kind kind, hdx_error *err)
{
    hdx_buffer *page = &self->sections[kind].page;
    job *task;
    HDX_TRY(take_job(self, kind, &task, err));
    hdx_put_bytes(&task->blocks[0].plain, page->data, page->size);
    page->size = 0;
    HDX_TRY(hdx_buffer_check(&task->blocks[0].plain, err));
    hdx_ordered_queue_submit(self->queue);
    return HDX_OK;
}

hdx_status hdx_packer_append(hdx_packer *packer, hdx_section_kind kind, hdx_bytes bytes,
                             hdx_error *err)
{
    hdx_buffer *page = &packer->sections[kind].page;
    const uint32_t page_size = packer->sections[kind].about.page_size;
    const size_t full = page_size ? page_size : HDX_MAX_BLOCK_SIZE;
    for (size_t done = 0; done < bytes.size;) {
        const size_t size = HDX_MIN(bytes.size - done, full - page->size);
        hdx_put_bytes(page, bytes.data + done, size);
        HDX_TRY(hdx_buffer_check(page, err));
        done += size;
        if (page->size == full)
            HDX_TRY(submit_page(packer, kind, err));
    }
    return HDX_OK;
}

hdx_status hdx_packer_end_section(hdx_packer *packer, hdx_section_kind kind, uint64_t item_count,
                                  hdx_error *err)
{
    packer->sections[kind].about.item_count = item_count;
    return packer->sections[kind].page.size ? submit_page(packer, kind, err) : HDX_OK;
}

static hdx_status append_from_sink(void *context, uint64_t offset, hdx_bytes data, hdx_error *err)
{
    (void)offset;
    hdx_packer *self = context;
    return hdx_packer_append(self, self->sink_kind, data, err);
}

hdx_sink *hdx_packer_sink(hdx_packer *packer, hdx_section_kind kind)
{
    packer->sink_kind = kind;
    packer->section_sink = (hdx_sink){
        .bytes = packer->section_sink.bytes, .write = append_from_sink, .context = packer};
    return &packer->section_sink;
}

void hdx_packer_begin_rows(hdx_packer *packer, hdx_section_kind kind,
                           const uint8_t widths[HDX_MAX_CELLS])
{
    hdx_directory_entry *about = &packer->sections[kind].about;
    memcpy(about->widths, widths, sizeof about->widths);
    uint32_t size = hdx_row_size(widths);
    while (2 * size <= about->page_size)
        size *= 2;
    about->page_size = size;
}

static void put_directory_entry(hdx_buffer *out, const section *part)
{
    hdx_put_u32(out, part->about.kind);
    hdx_put_u32(out, part->about.page_size);
    hdx_put_u64(out, part->about.item_count);
    hdx_put_u64(out, part->about.block_count);
    hdx_put_u64(out, part->about.plain_size);
    hdx_put_u64(out, part->about.stored_size);
    hdx_put_u64(out, hdx_checksum(hdx_buffer_bytes(&part->index), 0));
    hdx_put_bytes(out, part->about.widths, sizeof part->about.widths);
}

static void put_header(hdx_buffer *out, hdx_bytes directory, uint64_t file_size)
{
    hdx_put_bytes(out, HDX_MAGIC, HDX_MAGIC_SIZE);
    hdx_put_u32(out, HDX_NATIVE_VERSION);
    hdx_put_u32(out, 0); /* required features */
    hdx_put_u32(out, 0); /* optional features */
    hdx_put_u32(out, (uint32_t)(directory.size / HDX_DIRECTORY_ENTRY_SIZE));
    hdx_put_u64(out, file_size);
    hdx_put_u64(out, hdx_checksum(directory, 0));
    hdx_put_u64(out, hdx_checksum(hdx_buffer_bytes(out), 0));
}

static hdx_status write_frame(hdx_packer *self, hdx_buffer *directory, hdx_buffer *header,
                              hdx_error *err)
{
    for (const section *part = self->sections; part < self->sections + HDX_SECTION_KINDS; part++) {
        if (part->about.plain_size == 0)
            continue;
        HDX_TRY(hdx_sink_write(self->out, hdx_buffer_bytes(&part->index), err));
        put_directory_entry(directory, part);
    }
    HDX_TRY(hdx_buffer_check(directory, err));
    HDX_TRY(hdx_sink_write(self->out, hdx_buffer_bytes(directory), err));
    put_header(header, hdx_buffer_bytes(directory), hdx_sink_offset(self->out));
    HDX_TRY(hdx_buffer_check(header, err));
    return hdx_sink_patch(self->out, 0, hdx_buffer_bytes(header), err);
}

hdx_status hdx_packer_finish(hdx_packer *packer, hdx_error *err)
{
    HDX_TRY(hdx_ordered_queue_drain(packer->queue, err));
    hdx_buffer directory = {.env = packer->env}, header = {.env = packer->env};
    const hdx_status status = write_frame(packer, &directory, &header, err);
    hdx_buffer_free(&directory);
    hdx_buffer_free(&header);
    return status;
}
