#include <heapdex/merge.h>

#include "input/formats.h"
#include "merge/job.h"
#include "merge/supplement.h"

/* An output that cannot be created is better told before the work than after it. */
static hdx_status run(hdx_job *job, const hdx_inputs *inputs, const hdx_destination *destination,
                      hdx_error *err)
{
    const hdx_merge_context *context = &job->shared.context;
    const hdx_output_mode mode =
        hdx_format_is_text(context->options.format) ? HDX_OUTPUT_STREAM : HDX_OUTPUT_WHOLE;
    hdx_output *output;
    HDX_TRY(hdx_output_open(context->env, destination, mode, &output, err));
    hdx_status status = hdx_job_load(job, inputs, NULL, HDX_FORMAT_AUTO, err);
    if (status == HDX_OK)
        status = hdx_job_supplement(job, destination, err);
    if (status == HDX_OK)
        status = hdx_job_write(job, destination->path, hdx_output_sink(output), err);
    return hdx_output_close(output, status, err);
}

static hdx_status guard_and_run(hdx_job *job, const hdx_inputs *inputs,
                                const hdx_destination *destination, hdx_error *err)
{
    hdx_pgo_options pgo;
    hdx_inputs merged;
    HDX_TRY(hdx_options_copy(&pgo, sizeof pgo, job->shared.context.options.pgo, err));
    job->outputs[0] = destination;
    job->outputs[1] = pgo.destination;
    hdx_status status = hdx_guard_merge(inputs, destination, &pgo, &merged, err);
    if (status == HDX_OK)
        status = run(job, &merged, destination, err);
    hdx_vec_free(&merged.env, &merged.list);
    return status;
}

hdx_status hdx_merge(const hdx_inputs *inputs, const hdx_destination *destination,
                     const hdx_merge_options *options, hdx_merge_summary *summary, hdx_error *err)
{
    hdx_destination to;
    hdx_job *job;
    HDX_TRY(hdx_options_copy(&to, sizeof to, destination, err));
    HDX_TRY(hdx_job_new(&inputs->env, options, to.path, &job, err));
    const hdx_status status = guard_and_run(job, inputs, &to, err);
    if (status == HDX_OK)
        hdx_results_copy(summary, &job->shared.context.summary, sizeof(hdx_merge_summary));
    return hdx_job_end(job, status, err);
}
