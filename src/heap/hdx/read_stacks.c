#include "heap/hdx/read_stacks.h"

void hdx_stack_maker_free(hdx_stack_maker *maker)
{
    const hdx_env *env = &maker->pager->archive->reader.env;
    hdx_vec_free(env, &maker->decoded);
    hdx_vec_free(env, &maker->room);
}

static hdx_status decode_chain(hdx_stack_maker *self, uint32_t number, hdx_chain_slot *slot,
                               hdx_error *err)
{
    /* A vector's capacity may be half as much again as its count. */
    const size_t limit = HDX_MIN(self->budget / sizeof(hdx_frame) / 3 * 2, (size_t)INT32_MAX);
    if (self->decoded.count > limit) {
        memset(self->slots, 0, sizeof self->slots);
        self->decoded.count = 0;
    }
    const size_t first = self->decoded.count;
    HDX_TRY(hdx_vec_reserve(&self->pager->archive->reader.env, &self->decoded, first + 1, err));
    HDX_TRY(hdx_read_chain(self->pager, number, &self->decoded, err));
    *slot = (hdx_chain_slot){number + 1, (uint32_t)first, (uint32_t)(self->decoded.count - first)};
    return HDX_OK;
}

static inline hdx_status find_chain(hdx_stack_maker *self, uint32_t number, hdx_frame_span *chain,
                                    hdx_error *err)
{
    hdx_chain_slot *slot = &self->slots[number % HDX_CHAIN_SLOTS];
    if (slot->key != number + 1)
        HDX_TRY(decode_chain(self, number, slot, err));
    *chain = (hdx_frame_span){self->decoded.items + slot->first, slot->count};
    return HDX_OK;
}

hdx_status hdx_make_chain(hdx_stack_maker *maker, uint32_t number, hdx_frame_span *chain,
                          hdx_error *err)
{
    return find_chain(maker, number, chain, err);
}

/* The last `count` frames of the room. */
static hdx_frame *outermost(const hdx_stack_maker *self, size_t count)
{
    return self->room.items + (self->room.capacity - count);
}

static hdx_status make_room(hdx_stack_maker *self, size_t kept, size_t count, hdx_error *err)
{
    const size_t start = self->room.capacity - kept;
    HDX_TRY(hdx_vec_reserve(&self->pager->archive->reader.env, &self->room, count + 1, err));
    memmove(outermost(self, kept), self->room.items + start, kept * sizeof(hdx_frame));
    return HDX_OK;
}

/* Makes `chain` the one inside the outermost `level` chains. */
HDX_ALWAYS_INLINE hdx_status place_frames(hdx_stack_maker *self, uint32_t level,
                                          hdx_frame_span chain, hdx_error *err)
{
    const size_t kept = self->depths[level], count = kept + chain.count;
    if (count > HDX_MAX_FRAMES)
        return hdx_check_frame_count(self->pager, HDX_CONTEXTS, count, err);
    if (count >= self->room.capacity)
        HDX_TRY(make_room(self, kept, count, err));
    memcpy(outermost(self, count), chain.frames, chain.count * sizeof(hdx_frame));
    self->depths[level + 1] = (uint32_t)count;
    return HDX_OK;
}

static inline hdx_status place_chain(hdx_stack_maker *self, uint32_t level, uint32_t number,
                                     hdx_error *err)
{
    hdx_frame_span chain;
    HDX_TRY(find_chain(self, number, &chain, err));
    return place_frames(self, level, chain, err);
}

/* Places the new callers in a program whose chains do not all fit the slots. */
static hdx_status place_scattered(hdx_stack_maker *self, const hdx_decoder *decoder, hdx_error *err)
{
    const hdx_caller_queue *queue = &decoder->queue;
    const uint32_t count = decoder->context.stack.caller_count;
    if (self->refills != queue->refills)
        hdx_peek_chains(self->pager, queue->chains, queue->count, self->peeked, self->is_peeked);
    self->refills = queue->refills;
    for (uint32_t level = decoder->context.shared; level < count; level++) {
        const uint32_t at = queue->next - (count - level);
        HDX_TRY(self->is_peeked[at]
                    ? place_frames(self, level, (hdx_frame_span){&self->peeked[at], 1}, err)
                    : place_chain(self, level, queue->chains[at], err));
    }
    return HDX_OK;
}

static hdx_status place_callers(hdx_stack_maker *self, const hdx_decoder *decoder, hdx_error *err)
{
    const hdx_stack *chains = &decoder->context.stack;
    if (hdx_chain_count(self->pager->archive) > HDX_CHAIN_SLOTS)
        return place_scattered(self, decoder, err);
    for (uint32_t level = decoder->context.shared; level < chains->caller_count; level++)
        HDX_TRY(place_chain(self, level, chains->callers[level], err));
    return HDX_OK;
}

hdx_status hdx_make_stack(hdx_stack_maker *maker, const hdx_decoder *decoder, hdx_frame_span *stack,
                          hdx_error *err)
{
    const hdx_stack *chains = &decoder->context.stack;
    if (decoder->context.change != HDX_SAME_STACK) {
        HDX_TRY(place_callers(maker, decoder, err));
        HDX_TRY(place_chain(maker, chains->caller_count, chains->site, err));
    }
    stack->count = maker->depths[chains->caller_count + 1];
    stack->frames = outermost(maker, stack->count);
    return HDX_OK;
}
