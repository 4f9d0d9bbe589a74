#include "samples/merge/trim.h"

#include "samples/model/pack.h"
#include "samples/model/profile.h"
#include "samples/model/summary.h"

typedef struct trimmer {
    const hdx_env *env;
    const hdx_samples_options *options;
    hdx_samples_sorter *to;
    hdx_samples_profile all;
    uint64_t threshold;
    size_t most_callers; /* that a cold context keeps */
    hdx_samples_sorter cold;
    hdx_set hot_keys; /* of those that a cold context may join */
    hdx_buffer key;
} trimmer;

static hdx_status find_threshold(trimmer *self, hdx_error *err)
{
    const hdx_samples_options *options = self->options;
    if (options->cold_count) {
        self->threshold = *options->cold_count;
        return HDX_OK;
    }
    hdx_samples_totals totals = {0};
    const hdx_status status =
        hdx_samples_summarize(self->env, self->all.spool, HDX_SAMPLES_CONTEXTS,
                              hdx_samples_profile_walk, &self->all, &totals, err);
    self->threshold = hdx_samples_threshold(
        &totals.summary, options->cold_share ? options->cold_share : HDX_COLD_SHARE);
    hdx_vec_free(self->env, &totals.cutoffs);
    return status;
}

static hdx_status keep_hot(trimmer *self, hdx_samples_function *function, hdx_error *err)
{
    if (function->callers.count <= self->most_callers) {
        HDX_TRY(hdx_samples_make_key(&self->key, function, err));
        HDX_TRY(hdx_set_add(self->env, &self->hot_keys, self->key.data, self->key.size, NULL, err));
    }
    return hdx_samples_sorter_add(self->to, function, err);
}

static hdx_status divide(void *context, hdx_samples_function *function, hdx_error *err)
{
    trimmer *self = context;
    if (function->nodes.items[0].count >= self->threshold)
        return keep_hot(self, function, err);
    if (!self->options->merge_cold_contexts)
        return HDX_OK;
    hdx_samples_nodes *callers = &function->callers;
    if (callers->count > self->most_callers) {
        memmove(callers->items, callers->items + callers->count - self->most_callers,
                self->most_callers * sizeof *callers->items);
        callers->count = self->most_callers;
    }
    function->nodes.items[0].attributes = 0;
    return hdx_samples_sorter_add(&self->cold, function, err);
}

static hdx_status keep_merged(void *context, hdx_samples_function *function, hdx_error *err)
{
    trimmer *self = context;
    HDX_TRY(hdx_samples_make_key(&self->key, function, err));
    uint64_t total = 0; /* of all its versions */
    for (size_t i = 0; i < function->nodes.count; i++)
        if (function->nodes.items[i].depth == 0)
            total = hdx_saturating_add(total, function->nodes.items[i].count);
    const bool stays = !self->options->trim_cold_contexts || total >= self->threshold ||
                       hdx_set_find(&self->hot_keys, self->key.data, self->key.size) != HDX_NO_ID;
    return stays ? hdx_samples_sorter_add(self->to, function, err) : HDX_OK;
}

static hdx_status trim(trimmer *self, hdx_samples_source *from, hdx_error *err)
{
    HDX_TRY(hdx_samples_profile_fill(&self->all, from, err));
    HDX_TRY(find_threshold(self, err));
    HDX_TRY(
        hdx_samples_sorter_open(self->env, self->all.spool, HDX_SAMPLES_BY_KEY, &self->cold, err));
    HDX_TRY(hdx_samples_profile_walk(&self->all, divide, self, err));
    return hdx_samples_for_each(self->env, &self->cold.source, keep_merged, self, err);
}

hdx_status hdx_samples_trim(const hdx_env *env, hdx_spool *spool,
                            const hdx_samples_options *options, hdx_samples_source *from,
                            hdx_samples_sorter *to, hdx_error *err)
{
    trimmer self = {.env = env,
                    .options = options,
                    .to = to,
                    .all = {.env = env, .spool = spool},
                    .most_callers = HDX_MAX(options->cold_context_depth, 1) - 1,
                    .hot_keys.order = hdx_bytes_compare,
                    .key.env = env};
    const hdx_status status = trim(&self, from, err);
    hdx_tape_free(spool, &self.all.functions);
    hdx_samples_sorter_close(&self.cold);
    hdx_set_free(env, &self.hot_keys);
    hdx_buffer_free(&self.key);
    return status;
}
