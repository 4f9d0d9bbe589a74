#include "samples/model/summary.h"

#include "samples/model/order.h"
#include "spool/histogram.h"

typedef struct census {
    const hdx_env *env;
    hdx_samples_summary *summary;
    hdx_histogram counts;
} census;

hdx_status hdx_samples_add_cutoff(const hdx_env *env, hdx_samples_totals *totals,
                                  hdx_samples_cutoff cutoff, hdx_error *err)
{
    HDX_TRY(hdx_vec_push(env, &totals->cutoffs, cutoff, err));
    totals->summary.cutoffs = totals->cutoffs.items;
    totals->summary.cutoff_count = totals->cutoffs.count;
    return HDX_OK;
}

uint64_t hdx_samples_threshold(const hdx_samples_summary *summary, uint64_t share)
{
    uint64_t least = 0;
    for (size_t i = 0; i < summary->cutoff_count; i++) {
        least = summary->cutoffs[i].least;
        if (summary->cutoffs[i].share >= share)
            break;
    }
    return least;
}

static hdx_status count_function(void *context, hdx_samples_function *function, hdx_error *err)
{
    census *self = context;
    hdx_samples_summary *summary = self->summary;
    summary->functions++;
    summary->max_head = HDX_MAX(summary->max_head, function->nodes.items[1].count);
    unsigned deepest = UINT16_MAX;
    for (size_t i = 1; i < function->nodes.count; i++) {
        const hdx_samples_node *node = &function->nodes.items[i];
        if (node->depth > deepest)
            continue;
        deepest = node->attributes & HDX_DUPLICATED_INTO_BASE ? node->depth : UINT16_MAX;
        if (node->kind != HDX_NODE_LINE)
            continue;
        summary->lines++;
        summary->max_count = HDX_MAX(summary->max_count, node->count);
        summary->total += node->count; /* it wraps, as in LLVM */
        if (node->count)
            HDX_TRY(hdx_histogram_add(&self->counts, node->count, err));
    }
    return HDX_OK;
}

static hdx_status add_without_context(void *sorter, hdx_samples_function *function, hdx_error *err)
{
    function->callers.count = 0;
    for (size_t i = 0; i < function->nodes.count; i++)
        function->nodes.items[i].checksum = function->nodes.items[i].attributes = 0;
    HDX_TRY(hdx_samples_put_in_order(function, err));
    return hdx_samples_sorter_add(sorter, function, err);
}

static hdx_status count_without_contexts(census *self, hdx_spool *spool, hdx_samples_walk_fn walk,
                                         const void *subject, hdx_error *err)
{
    hdx_samples_sorter sorter;
    hdx_status status = hdx_samples_sorter_open(self->env, spool, HDX_SAMPLES_BY_KEY, &sorter, err);
    if (status == HDX_OK)
        status = walk(subject, add_without_context, &sorter, err);
    if (status == HDX_OK)
        status = hdx_samples_for_each(self->env, &sorter.source, count_function, self, err);
    hdx_samples_sorter_close(&sorter);
    return status;
}

static hdx_status add_cutoffs(census *self, hdx_samples_totals *totals, hdx_error *err)
{
    for (size_t i = 0; i < HDX_SUMMARY_CUTOFFS; i++) {
        HDX_TRY(
            hdx_histogram_cut(&self->counts, totals->summary.total, hdx_summary_shares[i], err));
        const hdx_samples_cutoff cutoff = {hdx_summary_shares[i], self->counts.least,
                                           self->counts.taken};
        HDX_TRY(hdx_samples_add_cutoff(self->env, totals, cutoff, err));
    }
    return HDX_OK;
}

hdx_status hdx_samples_summarize(const hdx_env *env, hdx_spool *spool, uint32_t flags,
                                 hdx_samples_walk_fn walk, const void *subject,
                                 hdx_samples_totals *totals, hdx_error *err)
{
    totals->summary = (hdx_samples_summary){0};
    totals->cutoffs.count = 0;
    census self = {.env = env, .summary = &totals->summary, .counts = {.env = env, .spool = spool}};
    hdx_status status = flags & HDX_SAMPLES_CONTEXTS
                            ? count_without_contexts(&self, spool, walk, subject, err)
                            : walk(subject, count_function, &self, err);
    if (status == HDX_OK)
        status = add_cutoffs(&self, totals, err);
    hdx_histogram_free(&self.counts);
    return status;
}
