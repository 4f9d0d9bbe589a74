#include "transform/prune_reel.h"

hdx_status hdx_reel_put(hdx_reel *reel, hdx_context context, hdx_hotness hotness, hdx_error *err)
{
    hdx_buffer *out = &reel->pending;
    hdx_trail_follow(&reel->trail, &context);
    hdx_put_varint(out, hotness);
    hdx_put_varint(out, context.change);
    if (context.change == HDX_NEW_GROUP) {
        hdx_put_varint(out, context.is_explicit);
        hdx_put_varint(out, context.owner);
        hdx_put_varint(out, context.stack.site);
    }
    hdx_put_varint(out, context.shared);
    hdx_put_varint(out, context.stack.caller_count);
    for (uint32_t i = context.shared; i < context.stack.caller_count; i++)
        hdx_put_varint(out, context.stack.callers[i]);
    hdx_put_varint(out, context.counters.size);
    hdx_put_bytes(out, context.counters.data, context.counters.size);
    reel->count++;
    return hdx_tape_drain(reel->spool, &reel->tape, out, err);
}

hdx_status hdx_reel_rewind(hdx_reel *reel, bool is_last, hdx_error *err)
{
    HDX_TRY(hdx_tape_flush(reel->spool, &reel->tape, &reel->pending, err));
    hdx_buffer_free(&reel->pending);
    hdx_tape_reader_close(&reel->reader);
    reel->reader = is_last ? hdx_tape_consume(reel->spool, &reel->tape)
                           : hdx_tape_read(reel->spool, &reel->tape);
    reel->unread.size = 0;
    return HDX_OK;
}

/* Turns the trail's context into the one at `at`, and gives the end of that. */
static const uint8_t *decode_context(const uint8_t *at, hdx_trail *trail)
{
    hdx_context *context = &trail->last;
    context->change = (hdx_change)hdx_load_varint(&at);
    if (context->change == HDX_NEW_GROUP) {
        context->is_explicit = hdx_load_varint(&at) != 0;
        context->owner = hdx_load_varint(&at);
        context->stack.site = (uint32_t)hdx_load_varint(&at);
    }
    context->shared = (uint32_t)hdx_load_varint(&at);
    context->stack.caller_count = (uint32_t)hdx_load_varint(&at);
    context->stack.callers = trail->callers;
    for (uint32_t i = context->shared; i < context->stack.caller_count; i++)
        trail->callers[i] = (uint32_t)hdx_load_varint(&at);
    context->counters.size = hdx_load_varint(&at);
    context->counters.data = at;
    return at + context->counters.size;
}

hdx_status hdx_reel_next(hdx_reel *reel, const hdx_context **context, hdx_hotness *hotness,
                         hdx_error *err)
{
    if (reel->unread.size == 0)
        HDX_TRY(hdx_tape_next(&reel->reader, &reel->unread, err));
    const uint8_t *at = reel->unread.data;
    const uint8_t *end = at + reel->unread.size;
    *hotness = (hdx_hotness)hdx_load_varint(&at);
    at = decode_context(at, &reel->trail);
    reel->unread = (hdx_bytes){at, (size_t)(end - at)};
    *context = &reel->trail.last;
    return HDX_OK;
}

void hdx_reel_free(hdx_reel *reel)
{
    hdx_tape_reader_close(&reel->reader);
    hdx_tape_free(reel->spool, &reel->tape);
    hdx_buffer_free(&reel->pending);
}
