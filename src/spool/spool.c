#include "spool/spool.h"

#include "port/memory.h"
#include "spool/spill.h"

#include <stdatomic.h>

typedef struct hdx_block {
    struct hdx_block *next;
    size_t size;
    uint8_t data[];
} hdx_block;

#define BRIEF_BUDGET (2 * HDX_MIB)

struct hdx_spool {
    const hdx_env *env;
    const hdx_spool *parent; /* of a brief one */
    hdx_spill *spill;
    atomic_bool lacks_disk;
    atomic_size_t budget;
    atomic_size_t resident;
    atomic_size_t freed; /* since memory was last handed back to the system */
};

static hdx_status make(const hdx_env *env, const hdx_spool *parent, size_t budget, hdx_spool **out,
                       hdx_error *err)
{
    hdx_spill *spill = hdx_spill_new(env, !parent);
    *out = spill ? hdx_new(env, hdx_spool) : NULL;
    if (!*out) {
        hdx_spill_free(spill);
        return hdx_fail_memory(err);
    }
    **out = (hdx_spool){.env = env, .parent = parent, .spill = spill, .budget = budget};
    return HDX_OK;
}

hdx_status hdx_spool_new(const hdx_env *env, size_t budget, hdx_spool **out, hdx_error *err)
{
    return make(env, NULL, budget, out, err);
}

hdx_status hdx_spool_new_brief(const hdx_spool *parent, hdx_spool **out, hdx_error *err)
{
    return make(parent->env, parent, BRIEF_BUDGET, out, err);
}

void hdx_spool_free(hdx_spool *spool)
{
    if (!spool)
        return;
    hdx_spill_free(spool->spill);
    hdx_free(spool->env, spool);
}

void hdx_spool_set_budget(hdx_spool *spool, size_t budget)
{
    atomic_store(&spool->budget, budget);
}

size_t hdx_spool_budget(const hdx_spool *spool)
{
    return atomic_load(spool->parent ? &spool->parent->budget : &spool->budget);
}

size_t hdx_spool_resident(const hdx_spool *spool)
{
    return atomic_load(&spool->resident);
}

uint64_t hdx_spool_spilled(const hdx_spool *spool)
{
    return hdx_spill_size(spool->spill);
}

/* A block's cost, with what malloc() adds. */
static size_t cost_of(size_t size)
{
    return sizeof(hdx_block) + size + HDX_COPY_SLACK + 16;
}

static void free_block(hdx_spool *spool, hdx_block *block)
{
    if (!block)
        return;
    const size_t cost = cost_of(block->size);
    hdx_free(spool->env, block);
    atomic_fetch_sub(&spool->resident, cost);
    if (atomic_fetch_add(&spool->freed, cost) > HDX_MAX(hdx_spool_budget(spool) / 4, HDX_MIB)) {
        atomic_store(&spool->freed, 0);
        hdx_release_memory();
    }
}

static hdx_status append_in_memory(hdx_spool *spool, hdx_tape *tape, hdx_bytes data, hdx_error *err)
{
    hdx_block *block = hdx_alloc(spool->env, sizeof *block + data.size + HDX_COPY_SLACK);
    if (!block)
        return hdx_fail_memory(err);
    atomic_fetch_add(&spool->resident, cost_of(data.size));
    block->next = NULL;
    block->size = data.size;
    memcpy(block->data, data.data, data.size);
    hdx_block **first = tape->first_on_disk ? &tape->first_late : &tape->first;
    *(*first ? &tape->last->next : first) = block;
    tape->last = block;
    return HDX_OK;
}

static hdx_status append_on_disk(hdx_spool *spool, hdx_tape *tape, hdx_bytes data, hdx_error *err)
{
    uint64_t offset;
    HDX_TRY(hdx_spill_write(spool->spill, data, &offset, err));
    if (tape->last_on_disk)
        HDX_TRY(hdx_spill_link(spool->spill, tape->last_on_disk, offset, err));
    else
        tape->first_on_disk = offset;
    tape->last_on_disk = offset;
    return HDX_OK;
}

hdx_status hdx_tape_append(hdx_spool *spool, hdx_tape *tape, hdx_bytes block, hdx_error *err)
{
    if (block.size == 0)
        return HDX_OK;
    HDX_TRY(hdx_check_cancelled(spool->env, err));
    const size_t resident = hdx_spool_resident(spool) + cost_of(block.size);
    const bool fits = resident <= hdx_spool_budget(spool);
    if (fits && resident <= atomic_load(&spool->budget) && !tape->first_on_disk)
        return append_in_memory(spool, tape, block, err);
    if (tape->first_late || (fits && atomic_load(&spool->lacks_disk)))
        return fits ? append_in_memory(spool, tape, block, err)
                    : hdx_spill_refuse(spool->spill, err);
    const hdx_status status = append_on_disk(spool, tape, block, err);
    if (status != HDX_ERR_IO || !spool->parent || !fits)
        return status;
    atomic_store(&spool->lacks_disk, true);
    return append_in_memory(spool, tape, block, err);
}

hdx_status hdx_tape_flush(hdx_spool *spool, hdx_tape *tape, hdx_buffer *pending, hdx_error *err)
{
    HDX_TRY(hdx_buffer_check(pending, err));
    HDX_TRY(hdx_tape_append(spool, tape, hdx_buffer_bytes(pending), err));
    pending->size = 0;
    return HDX_OK;
}

hdx_status hdx_tape_spill(hdx_spool *spool, hdx_tape *tape, hdx_error *err)
{
    if (!tape->first || tape->first_late)
        return HDX_OK;
    hdx_tape moved = {0};
    for (const hdx_block *block = tape->first; block; block = block->next)
        HDX_TRY(append_on_disk(spool, &moved, (hdx_bytes){block->data, block->size}, err));
    if (tape->first_on_disk) {
        HDX_TRY(hdx_spill_link(spool->spill, moved.last_on_disk, tape->first_on_disk, err));
        moved.last_on_disk = tape->last_on_disk;
    }
    hdx_tape_free(spool, tape);
    *tape = moved;
    return HDX_OK;
}

static void free_blocks(hdx_spool *spool, hdx_block *block)
{
    for (hdx_block *next; block; block = next) {
        next = block->next;
        free_block(spool, block);
    }
}

void hdx_tape_free(hdx_spool *spool, hdx_tape *tape)
{
    free_blocks(spool, tape->first);
    free_blocks(spool, tape->first_late);
    *tape = (hdx_tape){0};
}

hdx_tape_reader hdx_tape_read(hdx_spool *spool, const hdx_tape *tape)
{
    return (hdx_tape_reader){.spool = spool, .rest = *tape, .loaded.env = spool->env};
}

hdx_tape_reader hdx_tape_consume(hdx_spool *spool, hdx_tape *tape)
{
    hdx_tape_reader reader = hdx_tape_read(spool, tape);
    reader.owns_tape = true;
    *tape = (hdx_tape){0};
    return reader;
}

hdx_status hdx_tape_next(hdx_tape_reader *reader, hdx_bytes *block, hdx_error *err)
{
    if (reader->owns_tape)
        free_block(reader->spool, reader->current);
    if (!reader->rest.first && !reader->rest.first_on_disk) {
        reader->rest.first = reader->rest.first_late;
        reader->rest.first_late = NULL;
    }
    reader->current = reader->rest.first;
    if (reader->current) {
        reader->rest.first = reader->current->next;
        *block = (hdx_bytes){reader->current->data, reader->current->size};
        return HDX_OK;
    }
    if (!reader->rest.first_on_disk) {
        hdx_buffer_free(&reader->loaded);
        return HDX_END;
    }
    HDX_TRY(hdx_spill_read(reader->spool->spill, &reader->rest.first_on_disk, reader->owns_tape,
                           &reader->loaded, err));
    if (!hdx_buffer_reserve(&reader->loaded, HDX_COPY_SLACK))
        return hdx_fail_memory(err);
    *block = hdx_buffer_bytes(&reader->loaded);
    return HDX_OK;
}

void hdx_tape_reader_close(hdx_tape_reader *reader)
{
    if (reader->owns_tape) {
        free_block(reader->spool, reader->current);
        hdx_tape_free(reader->spool, &reader->rest);
    }
    hdx_buffer_free(&reader->loaded);
    *reader = (hdx_tape_reader){0};
}
