#include "repair/repair.h"

#include "heap/collect/remap.h"
#include "heap/hdx/native.h"
#include "heap/merge/merger.h"
#include "heap/symbolize/survey.h"
#include "input/formats.h"
#include "input/plain.h"
#include "kind/format.h"
#include "merge/job.h"
#include "repair/rules.h"

static void explain_counters(hdx_error *err)
{
    const hdx_error old = *err;
    hdx_error_set(
        err, old.status, old.file, NULL, HDX_NO_OFFSET,
        "has PGO counters, which cannot be repaired: they fit only the code that counted them");
    hdx_error_hint(err, "profile the new build; 'heapdex check' tells how many still fit, and "
                        "hdx_merge_options.drop_pgo_counters leaves any heap profile beside them");
}

/* The profile is read three times, so it is first merged into a scratch file. */
static hdx_status gather(hdx_repairing *self, const hdx_inputs *inputs, hdx_error *err)
{
    const hdx_merge_options *wanted = &self->context.options;
    const hdx_merge_options options = {.size = sizeof options,
                                       .format = HDX_FORMAT_HDX,
                                       .drop_pgo_counters = wanted->drop_pgo_counters,
                                       .failure_mode = wanted->failure_mode,
                                       .threads = wanted->threads,
                                       .memory_limit = wanted->memory_limit};
    hdx_job *job;
    HDX_TRY(hdx_job_new(&inputs->env, &options, NULL, &job, err));
    hdx_heap_profile *merged = hdx_heap_profile_of(job->mergers[HDX_KIND_HEAP]);
    hdx_status status = hdx_job_load(job, inputs, NULL, HDX_FORMAT_AUTO, err);
    if (status == HDX_ERR_INCOMPATIBLE && err && !options.drop_pgo_counters &&
        job->input_kinds & HDX_KIND_BIT(HDX_KIND_COUNTERS))
        explain_counters(err);
    if (status == HDX_OK)
        status = hdx_heap_profile_reader(merged, NULL, &self->reader, err);
    self->output.seen_fields = merged->seen_fields;
    return hdx_job_end(job, status, err);
}

static hdx_status outline_both(hdx_repairing *self, const hdx_inputs *inputs,
                               const hdx_inputs *build, hdx_error *err)
{
    hdx_found_calls calls = {0};
    hdx_status status = hdx_survey(&build->binaries, &build->debug_dirs, &self->build, &calls, err);
    if (status == HDX_OK)
        status = hdx_outline_build(&self->build_outline, &self->build, &calls, err);
    hdx_vec_free(self->context.env, &calls);
    hdx_set_free(self->context.env, &self->build.chains);
    HDX_TRY(status);
    HDX_TRY(hdx_native_source(self->reader, HDX_FIELDS_CLANG, &self->source, err));
    if (inputs->binaries.count && !hdx_set_count(&self->source->catalog->symbols))
        HDX_TRY(hdx_survey(&inputs->binaries, &inputs->debug_dirs, &self->old_build, NULL, err));
    return hdx_outline_profile(&self->profile_outline, self->source, &self->old_build,
                               &self->build_outline, err);
}

static hdx_status check_patch(const char *name, hdx_bytes head, hdx_error *err)
{
    const hdx_format format = hdx_format_of(head);
    /* The "---" of a diff passes for YAML. */
    if (format == HDX_FORMAT_AUTO || format == HDX_FORMAT_YAML)
        return HDX_OK;
    hdx_error_set(err, HDX_ERR_FORMAT, name, NULL, HDX_NO_OFFSET, "this is a profile, not a diff");
    return HDX_ERR_FORMAT;
}

static hdx_status read_patch(hdx_patch *patch, const char *path, hdx_error *err)
{
    hdx_file file;
    HDX_TRY(hdx_plain_open(patch->env, path, check_patch, &file, err));
    const hdx_status status = hdx_patch_read(patch, &file, err);
    hdx_file_close(patch->env, &file);
    return status;
}

static size_t function_of(const hdx_repairing *self, uint32_t frame)
{
    const uint64_t guid = hdx_catalog_frame(self->source->catalog, frame).function;
    return hdx_set_find(&self->profile_outline.guids, &guid, sizeof guid);
}

/* `outcomes` has the verdicts until then. */
static void tell_outcomes(hdx_repairing *self)
{
    const hdx_catalog *catalog = self->source->catalog;
    for (uint32_t id = 0; id < hdx_set_count(&catalog->frames); id++) {
        const hdx_frame old = hdx_catalog_frame(catalog, id), new = self->frames[id];
        hdx_repair_outcome outcome =
            self->outcomes[id] == HDX_FRAME_IS_STALE ? HDX_REPAIR_LEFT : HDX_REPAIR_FITTED;
        if (old.line_offset != new.line_offset || old.column != new.column)
            outcome = HDX_REPAIR_MOVED;
        if (old.function != new.function)
            outcome = HDX_REPAIR_RENAMED;
        if (hdx_was_parked(old, new))
            outcome = HDX_REPAIR_LEFT;
        self->has_changes |= old.function != new.function || old.column != new.column ||
                             old.line_offset != new.line_offset;
        self->outcomes[id] = (uint8_t)outcome;
        self->summary.frames[outcome]++;
        self->functions[function_of(self, id)].frames[outcome]++;
    }
}

static hdx_status plan(hdx_repairing *self, const hdx_patch *patch, const char *patch_name,
                       hdx_error *err)
{
    const hdx_env *env = self->context.env;
    const hdx_catalog *catalog = self->source->catalog;
    const size_t functions = self->profile_outline.functions.count;
    self->frames = hdx_new_array(env, hdx_frame, hdx_set_count(&catalog->frames));
    self->outcomes = hdx_new_array(env, uint8_t, hdx_set_count(&catalog->frames));
    self->successors = hdx_new_array(env, const hdx_outline_function *, functions);
    self->functions = hdx_new_array(env, hdx_function_outcome, functions);
    if (!self->frames || !self->outcomes || !self->successors || !self->functions)
        return hdx_fail_memory(err);
    const hdx_repair_facts facts = {self->reader,
                                    self->context.options.thresholds,
                                    catalog,
                                    &self->build,
                                    &self->profile_outline,
                                    &self->build_outline,
                                    self->outcomes,
                                    patch,
                                    patch_name};
    HDX_TRY(hdx_judge_frames(catalog, &self->build, self->outcomes, err));
    HDX_TRY(hdx_plan_repair(&facts, self->frames, self->successors, err));
    hdx_set_free(env, &self->build.frames);
    hdx_set_free(env, &self->build_outline.calls);
    hdx_set_free(env, &self->profile_outline.calls);
    tell_outcomes(self);
    return HDX_OK;
}

/* `deciders` has the frame that decides the outcome of each chain, or HDX_NO_ID. */
static void weigh_context(hdx_repairing *self, const uint32_t *deciders, const hdx_context *context)
{
    const hdx_stack *stack = &context->stack;
    uint32_t decider = deciders[stack->site];
    for (uint32_t i = stack->caller_count; i-- > 0;) {
        const uint32_t frame = deciders[stack->callers[i]];
        if (frame != HDX_NO_ID &&
            (decider == HDX_NO_ID || self->outcomes[frame] < self->outcomes[decider]))
            decider = frame;
    }
    hdx_counters counters;
    hdx_counters_unpack(context->counters, &counters);
    const uint64_t bytes = counters.values[HDX_TOTAL_SIZE];
    const uint64_t cold =
        hdx_classify(&counters, self->context.options.thresholds) == HDX_COLD ? bytes : 0;
    const unsigned outcome = decider == HDX_NO_ID ? HDX_REPAIR_FITTED : self->outcomes[decider];
    self->summary.bytes[outcome] = hdx_saturating_add(self->summary.bytes[outcome], bytes);
    self->summary.cold_bytes[outcome] = hdx_saturating_add(self->summary.cold_bytes[outcome], cold);
    if (decider == HDX_NO_ID)
        return;
    hdx_function_outcome *function = &self->functions[function_of(self, decider)];
    function->bytes = hdx_saturating_add(function->bytes, bytes);
    function->cold_bytes = hdx_saturating_add(function->cold_bytes, cold);
}

static hdx_status weigh(hdx_repairing *self, hdx_error *err)
{
    const hdx_catalog *catalog = self->source->catalog;
    uint32_t *deciders =
        hdx_new_array(self->context.env, uint32_t, hdx_set_count(&catalog->chains));
    if (!deciders)
        return hdx_fail_memory(err);
    for (uint32_t id = 0; id < hdx_set_count(&catalog->chains); id++) {
        const hdx_chain chain = hdx_catalog_chain(catalog, id);
        unsigned first = HDX_REPAIR_FITTED;
        deciders[id] = HDX_NO_ID;
        for (size_t i = 0; i < chain.length; i++)
            if (self->outcomes[chain.frames[i]] < first)
                first = self->outcomes[deciders[id] = chain.frames[i]];
    }
    hdx_source *source = NULL;
    const hdx_context *context;
    hdx_status status = hdx_native_source(self->reader, HDX_FIELDS_CLANG, &source, err);
    while (status == HDX_OK && (status = hdx_source_next(source, &context, err)) == HDX_OK)
        weigh_context(self, deciders, context);
    hdx_source_close(source);
    hdx_free(self->context.env, deciders);
    return hdx_ended(status);
}

hdx_status hdx_repairing_open(hdx_repairing *self, const hdx_inputs *inputs,
                              const hdx_inputs *build, const char *output,
                              const hdx_repair_options *options, hdx_error *err)
{
    *self = (hdx_repairing){0};
    if (build->binaries.count == 0)
        return hdx_fail(err, HDX_ERR_USAGE, NULL, "there is no binary to repair against");
    HDX_TRY(hdx_merge_context_open(&self->context, &inputs->env, options->merge,
                                   hdx_format_of_output(output), err));
    HDX_TRY(hdx_heap_profile_open(&self->output, &self->context, err));
    const hdx_env *env = self->context.env;
    self->build.env = self->old_build.env = self->profile_outline.env = self->build_outline.env =
        env;
    hdx_patch patch = {.env = env};
    hdx_status status = options->diff ? read_patch(&patch, options->diff, err) : HDX_OK;
    if (status == HDX_OK)
        status = gather(self, inputs, err);
    if (status == HDX_OK)
        status = outline_both(self, inputs, build, err);
    if (status == HDX_OK)
        status = plan(self, options->diff ? &patch : NULL, options->diff, err);
    hdx_patch_free(&patch);
    return status == HDX_OK ? weigh(self, err) : status;
}

static hdx_status describe(hdx_catalog *catalog, const hdx_catalog *from, hdx_symbol symbol,
                           hdx_error *err)
{
    uint32_t *const strings[] = {&symbol.build_id, &symbol.name, &symbol.file};
    for (size_t i = 0; i < HDX_COUNT_OF(strings); i++)
        HDX_TRY(hdx_catalog_add_string(catalog, hdx_catalog_string(from, *strings[i]), strings[i],
                                       err));
    if (hdx_catalog_string(catalog, symbol.build_id)[0])
        HDX_TRY(hdx_set_add(catalog->env, &catalog->build_ids, &symbol.build_id,
                            sizeof symbol.build_id, NULL, err));
    return hdx_set_add(catalog->env, &catalog->symbols, &symbol, sizeof symbol, NULL, err);
}

/* Unless all stays as it is, each function that was found gets the build's description, so that the
   next diff applies to it. Namesakes that were parked keep theirs. */
static hdx_status list_replacements(const hdx_repairing *self, hdx_catalog *catalog,
                                    uint32_t *replacements, hdx_error *err)
{
    const hdx_catalog *old = self->source->catalog;
    for (uint32_t id = 0; id < hdx_set_count(&old->frames); id++) {
        const hdx_outline_function *successor = self->successors[function_of(self, id)];
        const bool is_found =
            self->has_changes && successor && successor->guid == self->frames[id].function;
        replacements[id] = HDX_NO_ID;
        if (is_found || hdx_was_parked(hdx_catalog_frame(old, id), self->frames[id]))
            HDX_TRY(hdx_catalog_add_frames(catalog, &self->frames[id], 1, &replacements[id], err));
        if (is_found && successor->described_in)
            HDX_TRY(describe(catalog, successor->described_in, successor->symbol, err));
    }
    for (uint32_t i = 0; i < hdx_set_count(&old->symbols); i++) {
        const hdx_symbol *symbol = hdx_catalog_symbol(old, i);
        const uint32_t id =
            hdx_set_find(&self->profile_outline.guids, &symbol->guid, sizeof symbol->guid);
        if (self->has_changes && id != HDX_NO_ID && !self->successors[id])
            HDX_TRY(describe(catalog, old, *symbol, err));
    }
    return HDX_OK;
}

static hdx_status fill_part(hdx_repairing *self, hdx_part *part, hdx_error *err)
{
    const hdx_env *env = self->context.env;
    uint32_t *replacements =
        hdx_new_array(env, uint32_t, hdx_set_count(&self->source->catalog->frames));
    if (!replacements)
        return hdx_fail_memory(err);
    hdx_status status = list_replacements(self, hdx_part_catalog(part), replacements, err);
    hdx_source_close(self->source);
    self->source = NULL;
    hdx_outline_free(&self->profile_outline);
    hdx_outline_free(&self->build_outline);
    hdx_catalog_free(&self->build);
    hdx_catalog_free(&self->old_build);
    if (status == HDX_OK)
        status = hdx_native_source(self->reader, self->output.keep, &self->source, err);
    if (status == HDX_OK)
        status = hdx_remap(self->source, replacements, part, err);
    hdx_source_close(self->source);
    self->source = NULL;
    hdx_free(env, replacements);
    return status;
}

hdx_status hdx_repairing_write(hdx_repairing *self, const char *output, hdx_sink *sink,
                               hdx_error *err)
{
    hdx_part *part;
    HDX_TRY(hdx_heap_profile_new_part(&self->output, &part, err));
    hdx_status status = fill_part(self, part, err);
    if (status == HDX_OK)
        status = hdx_collector_commit(self->output.collector, part, err);
    hdx_part_free(part);
    return status == HDX_OK ? hdx_heap_profile_write_alone(
                                  &self->output, self->context.options.format, output, sink, err)
                            : status;
}

hdx_status hdx_repairing_close(hdx_repairing *self, hdx_status status, hdx_error *err)
{
    if (!self->context.env)
        return status;
    const hdx_env *env = self->context.env;
    hdx_free(env, self->frames);
    hdx_free(env, self->outcomes);
    hdx_free(env, (void *)self->successors);
    hdx_free(env, self->functions);
    hdx_outline_free(&self->profile_outline);
    hdx_outline_free(&self->build_outline);
    hdx_catalog_free(&self->build);
    hdx_catalog_free(&self->old_build);
    hdx_source_close(self->source);
    hdx_reader_close(self->reader);
    hdx_heap_profile_close(&self->output);
    return hdx_merge_context_close(&self->context, status, err);
}
