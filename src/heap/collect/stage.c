#include "heap/collect/stage.h"

enum {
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
        narrow[i] = HDX_LITTLE_ENDIAN_OF(16, (uint16_t)ids[i]);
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

/* Puts all that comes before the size of the counters, and leaves room for those. */
static inline uint8_t *put_stack(hdx_stage *stage, const hdx_stack *stack, const uint64_t *owner,
                                 size_t counters_size)
{
    const size_t id_count = (size_t)stack->caller_count + 1;
    uint8_t *start = hdx_buffer_reserve(&stage->pending, 2 + 8 + 4 * id_count + 9 + counters_size);
    if (!start)
        return NULL;
    if (owner)
        hdx_store_u64(start + 2, *owner);
    uint8_t *ids = start + (owner ? 2 + 8 : 2), *narrow_end = store_narrow_ids(ids, stack);
    hdx_store_u16(start, (uint16_t)(id_count << HDX_STAGED_FLAG_BITS |
                                    (narrow_end ? 0 : HDX_STAGED_IS_WIDE) |
                                    (owner ? HDX_STAGED_IS_EXPLICIT : 0)));
    return narrow_end ? narrow_end : store_wide_ids(ids, stack);
}

/* The counters follow the byte at `size_at`. */
static inline hdx_status end_context(hdx_stage *stage, uint8_t *size_at, uint8_t *end,
                                     hdx_error *err)
{
    const size_t size = (size_t)(end - size_at - 1);
    *size_at = (uint8_t)HDX_MIN(size, UINT8_MAX);
    if (size >= UINT8_MAX) {
        end = (uint8_t *)memmove(size_at + 9, size_at + 1, size) + size;
        hdx_store_u64(size_at + 1, size);
    }
    hdx_buffer_end_at(&stage->pending, end);
    return stage->pending.size < HDX_BLOCK_SIZE ? HDX_OK : flush(stage, err);
}

hdx_status hdx_stage_add(hdx_stage *stage, const hdx_context *context, hdx_error *err)
{
    const hdx_bytes counters = context->counters;
    uint8_t *at = put_stack(stage, &context->stack, context->is_explicit ? &context->owner : NULL,
                            counters.size);
    return at ? end_context(stage, at, hdx_copy_to(at + 1, counters.data, counters.size), err)
              : hdx_fail_memory(err);
}

hdx_status hdx_stage_pack(hdx_stage *stage, const hdx_stack *stack, const hdx_counters *counters,
                          uint32_t keep, hdx_error *err)
{
    uint8_t *at = put_stack(stage, stack, NULL, hdx_packed_bound(counters));
    return at ? end_context(stage, at, hdx_counters_pack(at + 1, counters, keep), err)
              : hdx_fail_memory(err);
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
