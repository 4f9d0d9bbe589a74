#include "samples/merge/finish.h"

#include "base/guid.h"
#include "base/pattern.h"
#include "samples/merge/layout.h"
#include "samples/merge/rename.h"
#include "samples/merge/trim.h"
#include "samples/model/order.h"
#include "samples/text/print.h"

#include <inttypes.h>

enum {
    MAX_WARNINGS = 10 /* of one sort; the rest are counted */
};

typedef struct loss {
    const char *phrase, *consequence, *hint;
    uint64_t functions;
} loss;

typedef struct finisher {
    hdx_samples_source settled; /* the sums of the step at hand, with one version of each body */
    hdx_samples_source *sums;
    hdx_samples_sorter *to;

    hdx_samples_merger *merger;
    hdx_pattern wanted, unwanted;
    hdx_remapping remapping;
    hdx_u32_vec new_names, guids; /* the second follows the first, unless it is empty */
    hdx_buffer context;
    loss mismatches, overflows;
} finisher;

static const char *context_of(finisher *self, const hdx_samples_function *function)
{
    self->context.size = 0;
    hdx_samples_put_context(&self->context, &self->merger->names, function);
    return hdx_buffer_text(&self->context);
}

static void warn_of(finisher *self, loss *sort, const hdx_samples_function *function)
{
    if (++sort->functions <= MAX_WARNINGS)
        hdx_warn(self->merger->env, NULL, sort->functions == 1 ? sort->hint : NULL,
                 "%.1000s: %s: %s", context_of(self, function), sort->phrase, sort->consequence);
}

static void warn_of_rest(const finisher *self, const loss *sort)
{
    if (sort->functions > MAX_WARNINGS)
        hdx_warn(self->merger->env, NULL, NULL, "%s in %" PRIu64 " more functions", sort->phrase,
                 sort->functions - MAX_WARNINGS);
}

static hdx_status keep_one_build(finisher *self, hdx_samples_function *function, hdx_error *err)
{
    bool has_dropped = false;
    if (self->merger->flags & HDX_SAMPLES_PROBES)
        HDX_TRY(hdx_samples_keep_one_build(function, &has_dropped, err));
    if (has_dropped)
        warn_of(self, &self->mismatches, function);
    return HDX_OK;
}

static hdx_status next_settled(hdx_samples_source *source, hdx_samples_function *function,
                               hdx_error *err)
{
    finisher *self = (finisher *)source;
    HDX_TRY(self->sums->next(self->sums, function, err));
    return keep_one_build(self, function, err);
}

static hdx_samples_source *settle(finisher *self, hdx_samples_source *sums)
{
    self->sums = sums;
    return &self->settled;
}

static hdx_status remap_function(void *context, hdx_samples_function *function, hdx_error *err)
{
    finisher *self = context;
    hdx_samples_rename(function, self->new_names.items);
    HDX_TRY(hdx_samples_put_in_order(function, err));
    return hdx_samples_sorter_add(self->to, function, err);
}

static hdx_status remap(void *context, hdx_samples_source *from, hdx_samples_sorter *to,
                        hdx_error *err)
{
    finisher *self = context;
    self->to = to;
    return hdx_samples_for_each(self->merger->env, from, remap_function, self, err);
}

static hdx_status trim(void *context, hdx_samples_source *from, hdx_samples_sorter *to,
                       hdx_error *err)
{
    const hdx_samples_merger *merger = ((finisher *)context)->merger;
    return hdx_samples_trim(merger->env, merger->spool, &merger->options, settle(context, from), to,
                            err);
}

static hdx_status convert_contexts(void *context, hdx_samples_source *from, hdx_samples_sorter *to,
                                   hdx_error *err)
{
    const hdx_samples_merger *merger = ((finisher *)context)->merger;
    from = settle(context, from);
    if (merger->options.layout == HDX_SAMPLES_NESTED)
        return hdx_samples_nest(merger->env, from, merger->options.merged_base_profiles, to, err);
    return hdx_samples_drop_contexts(merger->env, from, to, err);
}

static hdx_status drop_inlining(void *context, hdx_samples_source *from, hdx_samples_sorter *to,
                                hdx_error *err)
{
    return hdx_samples_drop_inlining(((finisher *)context)->merger->env, settle(context, from), to,
                                     err);
}

static hdx_status estimate_heads(void *context, hdx_samples_source *from, hdx_samples_sorter *to,
                                 hdx_error *err)
{
    return hdx_samples_estimate_heads(((finisher *)context)->merger->env, settle(context, from), to,
                                      err);
}

static hdx_status run(finisher *self, hdx_samples_step_fn step, hdx_error *err)
{
    return hdx_samples_run_step(self->merger, HDX_SAMPLES_BY_KEY, step, self, err);
}

static hdx_status transform(finisher *self, hdx_error *err)
{
    hdx_samples_merger *merger = self->merger;
    const hdx_samples_options *options = &merger->options;
    const bool has_contexts = merger->flags & HDX_SAMPLES_CONTEXTS;
    if (!hdx_remapping_is_empty(&self->remapping)) {
        HDX_TRY(
            hdx_samples_plan_remapping(&merger->names, &self->remapping, &self->new_names, err));
        HDX_TRY(run(self, remap, err));
    }
    if (merger->flags & HDX_SAMPLES_MD5) {
        HDX_TRY(hdx_samples_plan_resolving(&merger->names, &self->new_names, err));
        HDX_TRY(run(self, remap, err));
    }
    if (has_contexts && (options->merge_cold_contexts || options->trim_cold_contexts))
        HDX_TRY(run(self, trim, err));
    if (has_contexts && options->layout) {
        HDX_TRY(run(self, convert_contexts, err));
        merger->flags &= ~(HDX_SAMPLES_CONTEXTS | HDX_SAMPLES_ATTRIBUTES); /* as in LLVM */
    } else if (options->layout == HDX_SAMPLES_FLAT) {
        HDX_TRY(hdx_samples_sort_names(&merger->names, &self->new_names, err));
        HDX_TRY(run(self, remap, err));
        HDX_TRY(run(self, drop_inlining, err));
        HDX_TRY(run(self, estimate_heads, err));
    }
    return HDX_OK;
}

/* A filter that is a plain name also stands for its GUID. */
static bool is_selected(finisher *self, const hdx_samples_function *function)
{
    if (!self->wanted.is_given && !self->unwanted.is_given)
        return true;
    const hdx_samples_names *names = &self->merger->names;
    const uint32_t name = function->nodes.items[0].name;
    const char *literals[] = {self->merger->shared.no_function, self->merger->shared.function};
    for (size_t i = 0; i < HDX_COUNT_OF(literals) && hdx_samples_is_guid(names, name); i++)
        if (literals[i] && hdx_hash_text(literals[i]) == hdx_samples_guid_of(names, name))
            return i > 0;
    return hdx_patterns_admit(&self->wanted, &self->unwanted, context_of(self, function));
}

/* A compiler cuts unique suffixes off before it hashes a name, unless the profile has their flag.
 */
static hdx_status hash_names(finisher *self, hdx_samples_function *function, hdx_error *err)
{
    hdx_samples_merger *merger = self->merger;
    const hdx_samples_node *node = function->nodes.items, *end = node + function->nodes.count;
    for (; node < end && !(merger->flags & HDX_SAMPLES_UNIQUE_SUFFIXES); node++)
        if (hdx_node_has_name(node) &&
            strstr(hdx_samples_text(&merger->names, node->name), HDX_UNIQUE_SUFFIX))
            merger->flags |= HDX_SAMPLES_UNIQUE_SUFFIXES;
    hdx_samples_rename(function, self->guids.items);
    return hdx_samples_put_in_order(function, err);
}

static hdx_status rank_function(void *context, hdx_samples_function *function, hdx_error *err)
{
    finisher *self = context;
    hdx_samples_rename(function, self->new_names.items);
    HDX_TRY(hdx_samples_put_in_order(function, err));
    if (!self->merger->shared.is_partial)
        HDX_TRY(keep_one_build(self, function, err));
    if (!is_selected(self, function))
        return hdx_buffer_check(&self->context, err);
    if (function->is_saturated)
        warn_of(self, &self->overflows, function);
    if (self->guids.count)
        HDX_TRY(hash_names(self, function, err));
    HDX_TRY(hdx_buffer_check(&self->context, err));
    return hdx_samples_sorter_add(self->to, function, err);
}

static hdx_status rank(void *context, hdx_samples_source *from, hdx_samples_sorter *to,
                       hdx_error *err)
{
    finisher *self = context;
    self->to = to;
    return hdx_samples_for_each(self->merger->env, from, rank_function, self, err);
}

static hdx_status sort_names(finisher *self, bool hashes, hdx_error *err)
{
    hdx_samples_names *names = &self->merger->names;
    if (hashes) /* for the GUIDs to be among the names */
        HDX_TRY(hdx_samples_plan_hashing(names, &self->guids, err));
    HDX_TRY(hdx_samples_sort_names(names, &self->new_names, err));
    return hashes ? hdx_samples_plan_hashing(names, &self->guids, err) : HDX_OK;
}

static hdx_status read_shared_options(finisher *self, hdx_error *err)
{
    const hdx_pgo_options *shared = &self->merger->shared;
    if (shared->function && *shared->function)
        HDX_TRY(hdx_pattern_compile(&self->wanted, shared->function, err));
    if (shared->no_function && *shared->no_function)
        HDX_TRY(hdx_pattern_compile(&self->unwanted, shared->no_function, err));
    return hdx_remapping_read(self->merger->env, shared->remapping_file, &self->remapping, err);
}

static hdx_status finish(finisher *self, bool wants_guids, hdx_samples_profile *profile,
                         hdx_error *err)
{
    hdx_samples_merger *merger = self->merger;
    const bool hashes = wants_guids && (merger->options.use_md5 || merger->flags & HDX_SAMPLES_MD5);
    HDX_TRY(read_shared_options(self, err));
    HDX_TRY(transform(self, err));
    HDX_TRY(sort_names(self, hashes, err));
    HDX_TRY(hdx_samples_run_step(merger, HDX_SAMPLES_BY_TOTAL, rank, self, err));
    warn_of_rest(self, &self->mismatches);
    warn_of_rest(self, &self->overflows);
    profile->flags = merger->flags | (hashes ? HDX_SAMPLES_MD5 : 0);
    profile->keeps_builds = merger->shared.is_partial && merger->flags & HDX_SAMPLES_PROBES;
    HDX_TRY(hdx_set_sort(merger->env, &merger->symbols, hdx_bytes_compare, NULL, NULL, err));
    return hdx_samples_profile_fill(profile, &merger->sorter.source, err);
}

hdx_status hdx_samples_finish(hdx_samples_merger *merger, bool wants_guids,
                              hdx_samples_profile *profile, hdx_error *err)
{
    *profile = (hdx_samples_profile){.env = merger->env,
                                     .spool = merger->spool,
                                     .names = &merger->names,
                                     .symbols = &merger->symbols};
    finisher self = {
        .settled = {next_settled},
        .merger = merger,
        .context.env = merger->env,
        .mismatches = {"Function hash mismatch", "only the version with the most samples is kept",
                       "the inputs are of different builds: merge those of the one to optimize", 0},
        .overflows = {"Counter overflow", "a count is held at 2^64 - 1", "lower the weights", 0}};
    const hdx_status status = finish(&self, wants_guids, profile, err);
    hdx_samples_sorter_close(&merger->sorter);
    hdx_vec_free(merger->env, &self.new_names);
    hdx_vec_free(merger->env, &self.guids);
    hdx_buffer_free(&self.context);
    hdx_pattern_free(&self.wanted);
    hdx_pattern_free(&self.unwanted);
    hdx_remapping_free(merger->env, &self.remapping);
    return status;
}
