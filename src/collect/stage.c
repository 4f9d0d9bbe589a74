/* A staged context is a u16 (its number of ids, then two flags), the owner if it is explicit, the
   ids, the size of the packed counters as a varint, and those. */
#include "collect/stage.h"

enum {
    IS_EXPLICIT = 1,
    IS_WIDE = 2,
    FLAG_BITS = 2,
    BLOCKS_PER_TAPE = 32,
    GROUP = 8
};

void hdx_staged_free(const hdx_env *env, hdx_spool *spool, hdx_staged *staged)
{
    for (size_t i = 0; i < staged->count; i++)
        hdx_tape_free(spool, &staged->items[i]);
    hdx_vec_free(env, staged);
}

hdx_status hdx_staged_spill(hdx_spool *spool, hdx_staged *staged, hdx_error *err)
{
    for (size_t i = 0; i < staged->count; i++)
        HDX_TRY(hdx_tape_spill(spool, &staged->items[i], err));
    return HDX_OK;
}

void hdx_stage_free(hdx_stage *stage)
{
    hdx_staged_free(stage->pending.env, stage->spool, &stage->staged);
    hdx_buffer_free(&stage->pending);
    stage->blocks = 0;
}

static hdx_status flush(hdx_stage *stage, hdx_error *err)
{
    hdx_staged *tapes = &stage->staged;
    if (stage->blocks++ % BLOCKS_PER_TAPE == 0)
        HDX_TRY(hdx_vec_push(stage->pending.env, tapes, (hdx_tape){0}, err));
    return hdx_tape_flush(stage->spool, &tapes->items[tapes->count - 1], &stage->pending, err);
}

/* Compilers vectorize a loop of a fixed length. Gives the bits of all ids. */
static inline uint32_t store_narrow_group(uint8_t *restrict out, const uint32_t *restrict ids)
{
    uint16_t narrow[GROUP];
    uint32_t all = 0;
    for (size_t i = 0; i < GROUP; i++) {
        narrow[i] = htole16((uint16_t)ids[i]);
        all |= ids[i];
    }
    memcpy(out, narrow, sizeof narrow);
    return all;
}

/* Gives the end, or NULL if an id needs more than 16 bits. */
static uint8_t *store_narrow_ids(uint8_t *restrict out, const hdx_stack *stack)
{
    const uint32_t *restrict callers = stack->callers;
    const size_t count = stack->caller_count;
    uint32_t all = stack->site;
    size_t i = 0;
    for (; i + GROUP <= count; i += GROUP)
        all |= store_narrow_group(out + 2 * i, callers + i);
    if (i && i < count)
        all |= store_narrow_group(out + 2 * (count - GROUP), callers + count - GROUP);
    for (size_t k = 0; !i && k < count; k++) {
        hdx_store_u16(out + 2 * k, (uint16_t)callers[k]);
        all |= callers[k];
    }
    hdx_store_u16(out + 2 * count, (uint16_t)stack->site);
    return all <= UINT16_MAX ? out + 2 * (count + 1) : NULL;
}

static uint8_t *store_wide_ids(uint8_t *out, const hdx_stack *stack)
{
    for (size_t i = 0; i <= stack->caller_count; i++, out += 4)
        hdx_store_u32(out, i < stack->caller_count ? stack->callers[i] : stack->site);
    return out;
}

hdx_status hdx_stage_add(hdx_stage *stage, const hdx_context *context, hdx_error *err)
{
    const size_t id_count = (size_t)context->stack.caller_count + 1;
    const hdx_bytes counters = context->counters;
    uint8_t *start = hdx_buffer_reserve(&stage->pending,
                                        2 + 8 + 4 * id_count + HDX_MAX_VARINT_SIZE + counters.size);
    if (!start)
        return hdx_fail_memory(err);
    hdx_store_u64(start + 2, context->owner);
    uint8_t *ids = start + (context->is_explicit ? 2 + 8 : 2);
    uint8_t *narrow_end = store_narrow_ids(ids, &context->stack);
    uint8_t *out = narrow_end ? narrow_end : store_wide_ids(ids, &context->stack);
    hdx_store_u16(start, (uint16_t)(id_count << FLAG_BITS | (narrow_end ? 0 : IS_WIDE) |
                                    (context->is_explicit ? IS_EXPLICIT : 0)));
    out = hdx_store_varint(out, counters.size);
    memcpy(out, counters.data, counters.size);
    hdx_buffer_end_at(&stage->pending, out + counters.size);
    return stage->pending.size < HDX_BLOCK_SIZE ? HDX_OK : flush(stage, err);
}

hdx_status hdx_stage_take(hdx_stage *stage, hdx_staged *staged, hdx_error *err)
{
    if (stage->pending.size)
        HDX_TRY(flush(stage, err));
    *staged = stage->staged;
    stage->staged = (hdx_staged){0};
    hdx_stage_free(stage);
    return HDX_OK;
}

void hdx_staged_next(hdx_bytes *block, hdx_staged_context *context)
{
    const uint8_t *at = block->data;
    const unsigned head = hdx_load_u16(at);
    context->is_explicit = head & IS_EXPLICIT;
    context->owner = context->is_explicit ? hdx_load_u64(at + 2) : 0;
    context->ids = at + (context->is_explicit ? 2 + 8 : 2);
    context->id_count = head >> FLAG_BITS;
    context->id_width = head & IS_WIDE ? 4 : 2;
    at = context->ids + context->id_count * context->id_width;
    context->counters.size = hdx_load_varint(&at);
    context->counters.data = at;
    at += context->counters.size;
    *block = (hdx_bytes){at, block->size - (size_t)(at - block->data)};
}

hdx_status hdx_ids_store(hdx_spool *spool, hdx_tape *tape, const hdx_u32_vec *ids, hdx_error *err)
{
    const hdx_bytes block = {(const uint8_t *)ids->items, ids->count * sizeof *ids->items};
    return hdx_tape_append(spool, tape, block, err);
}

hdx_status hdx_ids_load(const hdx_env *env, hdx_spool *spool, const hdx_tape *tape,
                        hdx_u32_vec *ids, hdx_error *err)
{
    hdx_tape_reader reader = hdx_tape_read(spool, tape);
    hdx_bytes block = {0};
    hdx_status status = hdx_tape_next(&reader, &block, err);
    ids->count = 0;
    if (status == HDX_OK)
        status = hdx_vec_reserve(env, ids, block.size / sizeof *ids->items, err);
    if (status == HDX_OK) {
        ids->count = block.size / sizeof *ids->items;
        memcpy(ids->items, block.data, block.size);
    }
    hdx_tape_reader_close(&reader);
    return hdx_ended(status);
}
