#include "heap/llvm/write_lookahead.h"

#define MOST_BYTES (64 * HDX_KIB) /* of counters, which histograms can make large */

void hdx_lookahead_free(hdx_lookahead *ahead)
{
    hdx_vec_free(ahead->counters.env, &ahead->callers);
    hdx_buffer_free(&ahead->counters);
}

static hdx_status keep(hdx_lookahead *ahead, const hdx_context *context, hdx_error *err)
{
    const size_t count = context->stack.caller_count;
    HDX_TRY(hdx_vec_reserve(ahead->counters.env, &ahead->callers, ahead->callers.count + count + 1,
                            err));
    if (count)
        memcpy(ahead->callers.items + ahead->callers.count, context->stack.callers,
               count * sizeof *context->stack.callers);
    ahead->callers.count += count;
    hdx_put_bytes(&ahead->counters, context->counters.data, context->counters.size);
    ahead->contexts[ahead->count++] = *context;
    ahead->announce(ahead->listener, context);
    return HDX_OK;
}

static hdx_status refill(hdx_lookahead *ahead, hdx_error *err)
{
    ahead->count = ahead->given = ahead->callers.count = ahead->counters.size = 0;
    while (!ahead->has_ended && ahead->count < HDX_LOOKAHEAD && ahead->counters.size < MOST_BYTES) {
        const hdx_context *context;
        const hdx_status status = hdx_source_next(ahead->source, &context, err);
        ahead->has_ended = status == HDX_END;
        HDX_TRY(status == HDX_OK ? keep(ahead, context, err) : hdx_ended(status));
    }
    if (!hdx_buffer_reserve(&ahead->counters, HDX_COPY_SLACK))
        return hdx_fail_memory(err);
    for (size_t i = 0, callers_at = 0, counters_at = 0; i < ahead->count; i++) {
        hdx_context *context = &ahead->contexts[i];
        context->stack.callers = ahead->callers.items + callers_at;
        context->counters.data = ahead->counters.data + counters_at;
        callers_at += context->stack.caller_count;
        counters_at += context->counters.size;
    }
    return hdx_buffer_check(&ahead->counters, err);
}

hdx_status hdx_lookahead_next(hdx_lookahead *ahead, const hdx_context **context, hdx_error *err)
{
    if (ahead->given == ahead->count)
        HDX_TRY(refill(ahead, err));
    if (ahead->count == 0)
        return HDX_END;
    *context = &ahead->contexts[ahead->given++];
    return HDX_OK;
}
