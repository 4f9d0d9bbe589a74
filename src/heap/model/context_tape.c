#include "heap/model/context_tape.h"

hdx_status hdx_context_tape_put(hdx_context_tape *tape, hdx_context context, uint8_t mark,
                                hdx_error *err)
{
    hdx_buffer *out = &tape->pending;
    hdx_trail_follow(&tape->trail, &context);
    hdx_put_u8(out, mark);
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
    tape->count++;
    return hdx_tape_drain(tape->spool, &tape->blocks, out, err);
}

hdx_status hdx_context_tape_rewind(hdx_context_tape *tape, bool is_last, hdx_error *err)
{
    HDX_TRY(hdx_tape_flush(tape->spool, &tape->blocks, &tape->pending, err));
    hdx_buffer_free(&tape->pending);
    hdx_tape_reader_close(&tape->reader);
    tape->reader = is_last ? hdx_tape_consume(tape->spool, &tape->blocks)
                           : hdx_tape_read(tape->spool, &tape->blocks);
    tape->unread.size = 0;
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
    context->counters.size = (size_t)hdx_load_varint(&at);
    context->counters.data = at;
    return at + context->counters.size;
}

hdx_status hdx_context_tape_next(hdx_context_tape *tape, const hdx_context **context, uint8_t *mark,
                                 hdx_error *err)
{
    if (tape->unread.size == 0)
        HDX_TRY(hdx_tape_next(&tape->reader, &tape->unread, err));
    const uint8_t *at = tape->unread.data;
    const uint8_t *end = at + tape->unread.size;
    *mark = *at++;
    at = decode_context(at, &tape->trail);
    tape->unread = (hdx_bytes){at, (size_t)(end - at)};
    *context = &tape->trail.last;
    return HDX_OK;
}

void hdx_context_tape_free(hdx_context_tape *tape)
{
    hdx_tape_reader_close(&tape->reader);
    hdx_tape_free(tape->spool, &tape->blocks);
    hdx_buffer_free(&tape->pending);
}

hdx_status hdx_tape_record(hdx_source *source, const hdx_env *env, hdx_spool *spool, hdx_tape *tape,
                           hdx_error *err)
{
    hdx_context_tape contexts = {.spool = spool, .pending.env = env};
    const hdx_context *context;
    hdx_status status = HDX_OK;
    while (status == HDX_OK && (status = hdx_source_next(source, &context, err)) == HDX_OK)
        status = hdx_context_tape_put(&contexts, *context, 0, err);
    if (status == HDX_END)
        status = hdx_tape_flush(spool, &contexts.blocks, &contexts.pending, err);
    if (status == HDX_OK) {
        *tape = contexts.blocks;
        contexts.blocks = (hdx_tape){0};
    }
    hdx_context_tape_free(&contexts);
    return status;
}

typedef struct replay {
    hdx_source base;
    const hdx_env *env;
    hdx_context_tape contexts;
} replay;

static hdx_status next_of_replay(hdx_source *source, const hdx_context **context, hdx_error *err)
{
    uint8_t mark;
    return hdx_context_tape_next(&((replay *)source)->contexts, context, &mark, err);
}

static void close_replay(hdx_source *source)
{
    replay *self = (replay *)source;
    hdx_context_tape_free(&self->contexts);
    hdx_free(self->env, self);
}

hdx_status hdx_tape_replay(const hdx_catalog *catalog, hdx_spool *spool, hdx_tape *tape,
                           hdx_source **out, hdx_error *err)
{
    replay *self = hdx_new(catalog->env, replay);
    *out = (hdx_source *)self;
    if (!self)
        return hdx_fail_memory(err);
    self->base = (hdx_source){catalog, next_of_replay, close_replay};
    self->env = self->contexts.pending.env = catalog->env;
    self->contexts.spool = spool;
    self->contexts.reader = hdx_tape_consume(spool, tape);
    return HDX_OK;
}
