#include "heap/transform/renumber.h"

#include "base/buffer.h"

typedef struct renumberer {
    hdx_source base;
    hdx_source *input;
    hdx_u32_vec chain_ids;
    uint64_t weight;

    hdx_context context;
    uint32_t callers[HDX_MAX_CHAINS];
    hdx_buffer packed;
    hdx_u64_vec histogram;
} renumberer;

static hdx_status weigh(renumberer *self, hdx_bytes *packed, hdx_error *err)
{
    hdx_counters counters;
    HDX_TRY(hdx_counters_unpack_whole(self->packed.env, *packed, &counters, &self->histogram, err));
    hdx_counters_weigh(&counters, &self->histogram, self->weight);
    return hdx_counters_pack_into(&self->packed, &counters, HDX_FIELDS_EVERY, packed, err);
}

static hdx_status next_context(hdx_source *source, const hdx_context **out, hdx_error *err)
{
    renumberer *self = (renumberer *)source;
    const hdx_context *given;
    HDX_TRY(hdx_source_next(self->input, &given, err));
    const uint32_t *ids = self->chain_ids.items;
    for (uint32_t i = given->shared; i < given->stack.caller_count; i++)
        self->callers[i] = ids[given->stack.callers[i]];
    self->context =
        (hdx_context){.stack = {ids[given->stack.site], given->stack.caller_count, self->callers},
                      .counters = given->counters,
                      .is_explicit = given->is_explicit,
                      .owner = given->owner,
                      .change = given->change,
                      .shared = given->shared};
    *out = &self->context;
    return self->weight == 1 ? HDX_OK : weigh(self, &self->context.counters, err);
}

static void close_source(hdx_source *source)
{
    renumberer *self = (renumberer *)source;
    const hdx_env *env = self->packed.env;
    hdx_source_close(self->input);
    hdx_vec_free(env, &self->chain_ids);
    hdx_vec_free(env, &self->histogram);
    hdx_buffer_free(&self->packed);
    hdx_free(env, self);
}

hdx_status hdx_renumber(hdx_source *input, const hdx_catalog *catalog, hdx_u32_vec *chain_ids,
                        uint64_t weight, hdx_source **out, hdx_error *err)
{
    renumberer *self = hdx_new(catalog->env, renumberer);
    *out = (hdx_source *)self;
    if (!self) {
        hdx_source_close(input);
        hdx_vec_free(catalog->env, chain_ids);
        return hdx_fail_memory(err);
    }
    self->base = (hdx_source){catalog, next_context, close_source};
    self->input = input;
    self->chain_ids = *chain_ids;
    self->weight = weight;
    self->packed.env = catalog->env;
    *chain_ids = (hdx_u32_vec){0};
    return HDX_OK;
}
