#include "heap/transform/combine.h"

#include "base/buffer.h"

typedef struct combiner {
    hdx_source base;
    const hdx_env *env;
    hdx_source *input;
    const hdx_context *ahead; /* the first context of the next stack, or NULL at the end */

    hdx_context context;
    uint32_t callers[HDX_MAX_CHAINS];
    hdx_buffer packed;
    hdx_u64_vec histogram, other_histogram;
} combiner;

static hdx_status read_ahead(combiner *self, hdx_error *err)
{
    const hdx_status status = hdx_source_next(self->input, &self->ahead, err);
    if (status != HDX_OK)
        self->ahead = NULL;
    return hdx_ended(status);
}

/* Reads to the end of the stack at hand. */
static hdx_status fold_stack(combiner *self, hdx_counters *total, hdx_error *err)
{
    const hdx_env *env = self->env;
    HDX_TRY(hdx_counters_unpack_whole(env, self->ahead->counters, total, &self->histogram, err));
    for (;;) {
        HDX_TRY(read_ahead(self, err));
        if (!self->ahead || self->ahead->change != HDX_SAME_STACK)
            return HDX_OK;
        hdx_counters other;
        HDX_TRY(hdx_counters_unpack_whole(env, self->ahead->counters, &other,
                                          &self->other_histogram, err));
        const bool has_one_origin = total->values[HDX_ORIGIN] == other.values[HDX_ORIGIN];
        hdx_counters_fold(total, &other);
        if (!has_one_origin)
            total->values[HDX_ORIGIN] = 0;
        HDX_TRY(hdx_histogram_fold(env, total, &self->histogram, &other, err));
    }
}

static hdx_status next_context(hdx_source *source, const hdx_context **out, hdx_error *err)
{
    combiner *self = (combiner *)source;
    if (!self->ahead)
        return HDX_END;
    hdx_context *context = &self->context;
    *context = *self->ahead;
    for (uint32_t i = context->shared; i < context->stack.caller_count; i++)
        self->callers[i] = context->stack.callers[i];
    context->stack.callers = self->callers;

    hdx_counters total;
    HDX_TRY(fold_stack(self, &total, err));
    *out = context;
    return hdx_counters_pack_into(&self->packed, &total, HDX_FIELDS_EVERY, &context->counters, err);
}

static void close_source(hdx_source *source)
{
    combiner *self = (combiner *)source;
    hdx_source_close(self->input);
    hdx_buffer_free(&self->packed);
    hdx_vec_free(self->env, &self->histogram);
    hdx_vec_free(self->env, &self->other_histogram);
    hdx_free(self->env, self);
}

hdx_status hdx_combine(const hdx_env *env, hdx_source *input, hdx_source **out, hdx_error *err)
{
    *out = NULL;
    combiner *self = hdx_new(env, combiner);
    if (!self) {
        hdx_source_close(input);
        return hdx_fail_memory(err);
    }
    self->base = (hdx_source){input->catalog, next_context, close_source};
    self->env = self->packed.env = env;
    self->input = input;
    const hdx_status status = read_ahead(self, err);
    if (status == HDX_OK)
        *out = &self->base;
    else
        close_source(&self->base);
    return status;
}
