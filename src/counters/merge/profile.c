#include "counters/merge/profile.h"

hdx_status hdx_pgo_profile_open(hdx_pgo_profile *self, hdx_merge_context *context, hdx_error *err)
{
    const hdx_env *env = context->env;
    *self =
        (hdx_pgo_profile){.context = context, .losses.conflicts.env = env, .saturated.env = env};
    HDX_TRY(hdx_pgo_selection_open(env, context->options.pgo, &self->selection, err));
    HDX_TRY(hdx_spool_new_brief(context->budget.spool, &self->spool, err));
    hdx_pgo_collector_open(&self->collector, env, self->spool);
    self->functions = (hdx_pgo_tape){.spool = self->spool, .pending.env = env};
    self->metadata.traces.most = self->selection.options.trace_reservoir_size;
    self->metadata.traces.longest = self->selection.options.max_trace_length;
    return HDX_OK;
}

static void forget_gathered(hdx_pgo_profile *self)
{
    hdx_pgo_tape_free(&self->functions);
    hdx_pgo_census_free(&self->census);
    hdx_buffer_free(&self->losses.conflicts);
    hdx_buffer_free(&self->saturated);
    self->losses.conflict_count = self->losses.cut_sites = 0;
}

void hdx_pgo_profile_close(hdx_pgo_profile *self)
{
    if (!self->context)
        return;
    const hdx_env *env = self->context->env;
    forget_gathered(self);
    hdx_pgo_collector_close(&self->collector);
    hdx_pgo_metadata_free(env, &self->metadata);
    hdx_pgo_selection_close(env, &self->selection);
    hdx_free(env, self->first_name);
    hdx_spool_free(self->spool);
}

static hdx_status refuse_mix(const hdx_pgo_profile *self, const char *name, const char *its,
                             const char *others, hdx_error *err)
{
    hdx_error_set(err, HDX_ERR_INCOMPATIBLE, name, NULL, HDX_NO_OFFSET,
                  "has %s, which cannot be merged with the %s of %s", its, others,
                  self->first_name);
    hdx_error_hint(err, "merge the profiles of each kind of instrumentation apart");
    return HDX_ERR_INCOMPATIBLE;
}

/* Under another placing of the counters, the same number means another edge. */
static hdx_status check_kind(hdx_pgo_profile *self, const char *name, uint64_t kind, hdx_error *err)
{
    static const char *const levels[] = {"front-end counters", "IR counters"};
    static const char *const reaches[] = {"counters of blocks",
                                          "counters of function entries alone"};
    if (!self->first_name) {
        self->first_kind = kind;
        self->first_name = hdx_copy_text(self->context->env, name);
        return self->first_name ? HDX_OK : hdx_fail_memory(err);
    }
    const uint64_t differences = kind ^ self->first_kind;
    const bool is_ir = kind & HDX_PGO_IR, is_entry_only = kind & HDX_PGO_ENTRY_ONLY;
    if (differences & HDX_PGO_IR)
        return refuse_mix(self, name, levels[is_ir], levels[!is_ir], err);
    const uint64_t placings = HDX_PGO_ENTRY_FIRST | HDX_PGO_LOOP_ENTRIES;
    const uint64_t with_it = self->metadata.kind | kind;
    if (differences & HDX_PGO_ENTRY_ONLY && with_it & placings)
        return refuse_mix(self, name, reaches[is_entry_only], reaches[!is_entry_only], err);
    if (differences & (placings | HDX_PGO_ENTRY_ONLY | HDX_PGO_SINGLE_BYTE) &&
        !self->has_warned_of_kinds) {
        hdx_warn(self->context->env, name,
                 "merge only the profiles of builds with the same options",
                 "its counters are placed in another way than those of %s, so their sums may "
                 "mislead the compiler",
                 self->first_name);
        self->has_warned_of_kinds = true;
    }
    return HDX_OK;
}

hdx_status hdx_pgo_profile_add_metadata(hdx_pgo_profile *self, const hdx_pgo_metadata *metadata,
                                        const char *name, hdx_error *err)
{
    if (metadata->has_functions)
        HDX_TRY(check_kind(self, name, metadata->kind, err));
    return hdx_pgo_metadata_absorb(self->context->env, &self->metadata, metadata, err);
}

/* The least name is told, so that the warning does not depend on the order. */
static hdx_status note_saturation(hdx_pgo_profile *self, const hdx_pgo_function *function,
                                  hdx_error *err)
{
    const hdx_bytes name = hdx_buffer_bytes(&function->name);
    if (self->saturated.size && hdx_bytes_compare(name, hdx_buffer_bytes(&self->saturated)) > 0)
        return HDX_OK;
    self->saturated.size = 0;
    hdx_put_bytes(&self->saturated, name.data, name.size);
    return hdx_buffer_check(&self->saturated, err);
}

static hdx_status gather_function(hdx_pgo_profile *self, hdx_pgo_function *function, hdx_error *err)
{
    if (self->selection.options.is_partial)
        hdx_pgo_function_sort(function);
    else
        HDX_TRY(hdx_pgo_function_finish(function, &self->losses, err));
    if (function->is_saturated)
        HDX_TRY(note_saturation(self, function, err));
    if (!(self->metadata.kind & HDX_PGO_IR))
        HDX_TRY(hdx_pgo_evidence_add(self->context->env, &self->census.evidence, function, err));
    if (!hdx_pgo_is_selected(&self->selection, function))
        return HDX_OK;
    HDX_TRY(hdx_pgo_census_add(&self->census, function, err));
    return hdx_pgo_tape_put(&self->functions, function, err);
}

static hdx_status gather_all(hdx_pgo_profile *self, hdx_pgo_source *source, hdx_error *err)
{
    hdx_status status;
    forget_gathered(self);
    hdx_pgo_census_open(&self->census, self->context->env, self->spool);
    self->bucket_count = source->bucket_count;
    for (hdx_pgo_function *function; (status = source->next(source, &function, err)) == HDX_OK;)
        HDX_TRY(gather_function(self, function, err));
    return status == HDX_END ? hdx_pgo_census_finish(&self->census, err) : status;
}

hdx_status hdx_pgo_profile_gather(hdx_pgo_profile *self, hdx_pgo_source *source, hdx_error *err)
{
    if (hdx_remapping_is_empty(&self->selection.remapping))
        return gather_all(self, source, err);
    hdx_pgo_sorter sorter = {
        .env = self->context->env, .spool = self->spool, .bucket_count = source->bucket_count};
    hdx_pgo_source *renamed = NULL;
    hdx_status status = hdx_pgo_rename_functions(&self->selection, source, &sorter, err);
    if (status == HDX_OK)
        status = hdx_pgo_sorter_finish(&sorter, &renamed, err);
    if (status == HDX_OK)
        status = gather_all(self, renamed, err);
    hdx_pgo_source_close(renamed);
    hdx_pgo_sorter_free(&sorter);
    return status;
}

hdx_status hdx_pgo_profile_gather_collected(hdx_pgo_profile *self, hdx_error *err)
{
    hdx_pgo_source *source;
    HDX_TRY(hdx_pgo_collector_flush(&self->collector, err));
    HDX_TRY(hdx_pgo_sorter_finish(&self->collector.sorter, &source, err));
    const hdx_status status = hdx_pgo_profile_gather(self, source, err);
    hdx_pgo_source_close(source);
    return status;
}
