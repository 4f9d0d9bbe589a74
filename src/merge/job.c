#include "merge/job.h"

#include "input/formats.h"
#include "kind/format.h"

static hdx_status reject(hdx_merge_job *shared, const hdx_error *why, hdx_error *err)
{
    shared->context.summary.inputs--;
    return hdx_job_note_bad_input((hdx_job *)shared, NULL, UINT64_MAX, why, err);
}

static hdx_status make_room(hdx_merge_job *shared, hdx_error *err)
{
    const hdx_job *job = (const hdx_job *)shared;
    for (size_t kind = 0; kind < HDX_KIND_COUNT; kind++)
        if (job->mergers[kind] && hdx_merger_kinds[kind]->make_room)
            HDX_TRY(hdx_merger_kinds[kind]->make_room(job->mergers[kind], err));
    return HDX_OK;
}

static bool wants_any_text(const hdx_merge_options *options)
{
    return options->like_llvm_profdata && options->format == HDX_FORMAT_YAML;
}

static hdx_status open_job(hdx_job *job, const hdx_env *env, const hdx_merge_options *options,
                           const char *output, hdx_error *err)
{
    hdx_merge_job *shared = &job->shared;
    HDX_TRY(
        hdx_merge_context_open(&shared->context, env, options, hdx_format_of_output(output), err));
    options = &shared->context.options;
    shared->output_kinds =
        wants_any_text(options) ? HDX_ALL_KINDS : hdx_format_kinds(options->format);
    shared->reject = reject;
    shared->make_room = make_room;
    for (size_t kind = 0; kind < HDX_KIND_COUNT; kind++)
        HDX_TRY(hdx_merger_kinds[kind]->open(shared, &job->mergers[kind], err));
    return HDX_OK;
}

hdx_status hdx_job_new(const hdx_env *env, const hdx_merge_options *options, const char *output,
                       hdx_job **out, hdx_error *err)
{
    hdx_job *job = *out = hdx_new(env, hdx_job);
    if (!job)
        return hdx_fail_memory(err);
    const hdx_status status = open_job(job, env, options, output, err);
    if (status == HDX_OK)
        return HDX_OK;
    *out = NULL;
    return hdx_job_end(job, status, err);
}

hdx_status hdx_job_end(hdx_job *job, hdx_status status, hdx_error *err)
{
    if (!job)
        return status;
    hdx_merge_context *context = &job->shared.context;
    for (size_t kind = 0; kind < HDX_KIND_COUNT; kind++)
        if (job->mergers[kind])
            hdx_merger_kinds[kind]->close(job->mergers[kind]);
    hdx_binaries_close(&job->shared.binaries);
    hdx_set_free(context->env, &job->told_hints);
    status = hdx_merge_context_close(context, status, err);
    hdx_free(&context->budget.callers, job);
    return status;
}

hdx_status hdx_job_begin(hdx_job *job, const hdx_inputs *inputs, hdx_error *err)
{
    hdx_merge_job *shared = &job->shared;
    const hdx_merge_options *options = &shared->context.options;
    if (options->format == HDX_FORMAT_LLVM && !options->for_clang && !options->drop_pgo_counters &&
        inputs->list.count > 1)
        HDX_TRY(hdx_inputs_newest_clang(inputs, &shared->newest_clang, err));
    HDX_TRY(hdx_binaries_open(shared->context.env, &inputs->binaries, &inputs->debug_dirs,
                              &shared->binaries, err));
    for (size_t kind = 0; kind < HDX_KIND_COUNT; kind++)
        if (hdx_merger_kinds[kind]->begin)
            HDX_TRY(hdx_merger_kinds[kind]->begin(job->mergers[kind], err));
    return HDX_OK;
}

hdx_status hdx_job_finish(hdx_job *job, hdx_error *err)
{
    const hdx_merge_context *context = &job->shared.context;
    for (size_t kind = 0; kind < HDX_KIND_COUNT; kind++)
        HDX_TRY(hdx_merger_kinds[kind]->finish(job->mergers[kind], err));
    hdx_binaries_close(&job->shared.binaries);
    HDX_TRY(hdx_job_check_inputs(job, err));
    if (context->summary.inputs || job->empty_inputs ||
        context->options.failure_mode == HDX_FAIL_NEVER)
        return HDX_OK;
    return hdx_fail(err, HDX_ERR_FORMAT, NULL, "%s",
                    job->input_count ? "no input could be read" : "there is no input");
}

static uint32_t first_of(uint32_t kinds)
{
    return kinds & -kinds;
}

static uint32_t kinds_with_inputs(const hdx_job *job, bool needs_data)
{
    uint32_t kinds = 0;
    for (size_t kind = 0; kind < HDX_KIND_COUNT; kind++) {
        const hdx_merger *merger = job->mergers[kind];
        if (needs_data ? merger->has_data : merger->has_inputs)
            kinds |= HDX_KIND_BIT(kind);
    }
    return kinds;
}

/* A kind without data is written only where there is nothing else. */
static uint32_t choose_kinds(const hdx_job *job)
{
    const uint32_t with_data = kinds_with_inputs(job, true),
                   with_inputs = kinds_with_inputs(job, false);
    return with_data ? with_data : first_of(with_inputs ? with_inputs : job->shared.output_kinds);
}

static hdx_status write_kinds(const hdx_job *job, hdx_target *target, hdx_error *err)
{
    for (size_t kind = 0; kind < HDX_KIND_COUNT; kind++) {
        if (!(target->kinds & HDX_KIND_BIT(kind)))
            continue;
        if (wants_any_text(&job->shared.context.options) &&
            first_of(target->kinds) == HDX_KIND_BIT(kind))
            target->format = hdx_merger_kinds[kind]->text_format;
        HDX_TRY(hdx_merger_kinds[kind]->write(job->mergers[kind], target, err));

        /* It has gone to an output of its own, and left this one empty. */
        if (target->kinds == 0)
            target->kinds = first_of(job->shared.output_kinds & -HDX_KIND_BIT(kind + 1));
    }
    return HDX_OK;
}

hdx_status hdx_job_write(hdx_job *job, const char *output, hdx_sink *sink, hdx_error *err)
{
    hdx_merge_context *context = &job->shared.context;
    hdx_target target = hdx_target_of(context->options.format, output, sink, choose_kinds(job));
    hdx_status status = write_kinds(job, &target, err);
    if (job->failures)
        status = hdx_job_check_inputs(job, err);
    return hdx_target_end(&target, context, status, err);
}

static hdx_status add_readers(hdx_job *job, uint32_t kinds, const hdx_reader_options *options,
                              hdx_format format, hdx_reader **out, hdx_error *err)
{
    kinds &= kinds_with_inputs(job, false);
    for (size_t kind = HDX_KIND_COUNT; kind-- > 0;)
        if (kinds & HDX_KIND_BIT(kind))
            HDX_TRY(
                hdx_merger_kinds[kind]->add_reader(job->mergers[kind], options, format, out, err));
    HDX_TRY(hdx_reader_add(&job->shared.context.budget.callers, out, HDX_KIND_COUNTERS, NULL, err));
    hdx_reader_info *info = &(*out)->info;
    info->format = format;
    info->file_size = job->input_bytes;
    if (info->section_count)
        return HDX_OK;
    const hdx_section all = {format == HDX_FORMAT_YAML ? "text" : "inputs", job->input_bytes};
    return hdx_reader_set_sections(*out, &all, 1, err);
}

hdx_status hdx_job_reader(hdx_job *job, uint32_t kinds, const hdx_reader_options *options,
                          hdx_format format, hdx_reader **out, hdx_error *err)
{
    *out = NULL;
    const hdx_status status = add_readers(job, kinds, options, format, out, err);
    if (status != HDX_OK) {
        hdx_reader_close(*out);
        *out = NULL;
    }
    return status;
}
