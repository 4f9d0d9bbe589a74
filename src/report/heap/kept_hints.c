#include "report/heap/kept_hints.h"

#include <xxhash.h>

void hdx_kept_hints_free(const hdx_env *env, hdx_kept_hints *self)
{
    hdx_set_free(env, &self->warm_ends);
    hdx_vec_free(env, &self->cold_ends);
}

uint64_t hdx_kept_hints_total(const hdx_env *env, hdx_kept_hints *self)
{
    const uint64_t *ends = self->cold_ends.items;
    for (size_t i = 0; i < self->cold_ends.count; i += 2)
        if (hdx_set_find(&self->warm_ends, &ends[i], sizeof *ends) == HDX_NO_ID)
            self->bytes = hdx_saturating_add(self->bytes, ends[i + 1]);
    hdx_kept_hints_free(env, self);
    return self->bytes;
}

hdx_status hdx_kept_hints_add(const hdx_env *env, hdx_kept_hints *self, const hdx_stack_sum *sample,
                              uint32_t matching, hdx_error *err)
{
    const uint64_t cold = sample->sums.of[HDX_MEASURE_COLD_BYTES];
    if (sample->stack.site != self->site)
        (void)hdx_kept_hints_total(env, self);
    self->site = sample->stack.site;
    if (cold && matching > sample->stack.caller_count) {
        self->bytes = hdx_saturating_add(self->bytes, cold);
        return HDX_OK;
    }
    uint64_t hash = 0;
    for (uint32_t depth = 0; depth < matching; depth++) {
        const uint32_t chain = hdx_stack_chain(&sample->stack, depth);
        hash = XXH3_64bits_withSeed(&chain, sizeof chain, hash);
        if (sample->sums.classes != 1 << HDX_COLD)
            HDX_TRY(hdx_set_add(env, &self->warm_ends, &hash, sizeof hash, NULL, err));
    }
    if (!cold || !matching)
        return HDX_OK;
    HDX_TRY(hdx_vec_push(env, &self->cold_ends, hash, err));
    return hdx_vec_push(env, &self->cold_ends, cold, err);
}
