#include <heapdex/accumulator.h>

#include "merge/job.h"

struct hdx_accumulator {
    hdx_job *job;        /* NULL once it is written */
    hdx_inputs binaries; /* the caller's list, without its profiles */
};

hdx_status hdx_accumulator_new(const hdx_inputs *inputs, const hdx_merge_options *options,
                               hdx_accumulator **out, hdx_error *err)
{
    hdx_accumulator *self = *out = hdx_new(&inputs->env, hdx_accumulator);
    if (!self)
        return hdx_fail_memory(err);
    self->binaries = *inputs;
    self->binaries.list.count = 0;
    hdx_status status = hdx_job_new(&inputs->env, options, NULL, &self->job, err);
    if (status == HDX_OK)
        status = hdx_job_begin(self->job, &self->binaries, err);
    if (status == HDX_OK)
        return HDX_OK;
    status = hdx_job_end(self->job, status, err);
    hdx_free(&inputs->env, self);
    *out = NULL;
    return status;
}

void hdx_accumulator_free(hdx_accumulator *accumulator)
{
    if (!accumulator)
        return;
    (void)hdx_job_end(accumulator->job, HDX_OK, NULL);
    hdx_free(&accumulator->binaries.env, accumulator);
}

static hdx_status check_unwritten(const hdx_accumulator *self, hdx_error *err)
{
    return self->job ? HDX_OK : hdx_fail(err, HDX_ERR_USAGE, NULL, "the accumulator is used up");
}

hdx_status hdx_accumulator_add_path(hdx_accumulator *accumulator, const char *path, uint64_t weight,
                                    hdx_error *err)
{
    HDX_TRY(check_unwritten(accumulator, err));
    if (weight == 0)
        return hdx_fail(err, HDX_ERR_USAGE, path, "a weight must be at least 1");
    const hdx_input input = {.path = (char *)path, .weight = weight};
    const hdx_status status = hdx_job_add(accumulator->job, &input, 1, err);
    return hdx_budget_explain(&accumulator->job->shared.context.budget, status, err);
}

static hdx_status write_job(hdx_job *job, const hdx_destination *destination, hdx_error *err)
{
    hdx_output *output;
    HDX_TRY(hdx_job_finish(job, err));
    HDX_TRY(hdx_output_open(job->shared.context.env, destination, HDX_OUTPUT_WHOLE, &output, err));
    const hdx_status status = hdx_job_write(job, destination->path, hdx_output_sink(output), err);
    return hdx_output_close(output, status, err);
}

hdx_status hdx_accumulator_write(hdx_accumulator *accumulator, const hdx_destination *destination,
                                 hdx_merge_summary *summary, hdx_error *err)
{
    hdx_destination to;
    HDX_TRY(check_unwritten(accumulator, err));
    HDX_TRY(hdx_options_copy(&to, sizeof to, destination, err));
    HDX_TRY(hdx_guard_output(&accumulator->binaries, &to, err));
    hdx_job *job = accumulator->job;
    accumulator->job = NULL;
    const hdx_status status = write_job(job, &to, err);
    if (status == HDX_OK)
        hdx_results_copy(summary, &job->shared.context.summary, sizeof(hdx_merge_summary));
    return hdx_job_end(job, status, err);
}
