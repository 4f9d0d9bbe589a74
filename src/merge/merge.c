#include <heapdex/merge.h>

#include "base/output.h"
#include "merge/job.h"

/* The section decides which fields are kept, so this must be known before any input is loaded. */
static hdx_status suit_old_counters(hdx_job *job, const hdx_inputs *inputs, hdx_error *err)
{
    const hdx_merge_options *options = &job->options;
    if (options->format != HDX_FORMAT_LLVM || options->for_clang || options->memprof_version ||
        options->drop_pgo_counters || inputs->list.count < 2)
        return HDX_OK;
    bool are_all_old = false;
    HDX_TRY(hdx_find_old_counters(inputs, &are_all_old, err));
    if (!are_all_old)
        return HDX_OK;
    job->llvm.memprof_version = HDX_MEMPROF_V0;
    return hdx_llvm_plan(&job->llvm, &job->keep, err);
}

static hdx_status run(hdx_job *job, const hdx_inputs *inputs, const hdx_destination *destination,
                      hdx_error *err)
{
    /* An output that cannot be created is better told before the work than after it. */
    hdx_output *output;
    const bool is_text =
        job->options.format == HDX_FORMAT_YAML || job->options.format == HDX_FORMAT_PROFTEXT;
    HDX_TRY(hdx_output_open(job->env, destination, is_text ? HDX_OUTPUT_STREAM : HDX_OUTPUT_WHOLE,
                            &output, err));
    hdx_status status = suit_old_counters(job, inputs, err);
    if (status == HDX_OK)
        status = hdx_job_load(job, inputs, NULL, HDX_FORMAT_AUTO, err);
    if (status == HDX_OK)
        status = hdx_job_write(job, destination->path, hdx_output_sink(output), err);
    return hdx_output_close(output, status, err);
}

hdx_status hdx_merge(const hdx_inputs *inputs, const hdx_destination *destination,
                     const hdx_merge_options *options, hdx_merge_summary *summary, hdx_error *err)
{
    hdx_destination to;
    hdx_job *job;
    HDX_TRY(hdx_options_copy(&to, sizeof to, destination, err));
    HDX_TRY(hdx_job_new(&inputs->env, options, to.path ? to.path : "", &job, err));
    hdx_inputs merged;
    hdx_status status = hdx_guard_merge(inputs, &to, &job->counters.choice.options, &merged, err);
    if (status == HDX_OK)
        status = run(job, &merged, &to, err);
    hdx_vec_free(&merged.env, &merged.list);
    if (status == HDX_OK)
        hdx_results_copy(summary, &job->summary, sizeof job->summary);
    return hdx_job_end(job, status, err);
}
