/* What becomes of an input that cannot be read. A merge that it fails goes on all the same, so that
   every such input is named: the first in the error, and the others in warnings. */
#include "merge/job.h"

#include <inttypes.h>

static hdx_status skip(hdx_job *job, const hdx_input *input, const hdx_error *why, hdx_error *err)
{
    for (size_t i = 0; i < HDX_COUNT_OF(job->outputs); i++)
        HDX_TRY(hdx_guard_skipped(input, job->outputs[i], err));
    hdx_error warning = *why;
    hdx_error_hint(&warning, "this input is skipped");
    hdx_warn_of(job->shared.context.env, &warning);
    job->shared.context.summary.skipped_inputs++;
    return HDX_OK;
}

/* A remedy is told once. */
static hdx_status warn_of_failure(hdx_job *job, hdx_error warning, hdx_error *err)
{
    const hdx_env *env = job->shared.context.env;
    const uint32_t known = hdx_set_count(&job->told_hints);
    HDX_TRY(hdx_set_add(env, &job->told_hints, warning.hint, strlen(warning.hint) + 1, NULL, err));
    if (hdx_set_count(&job->told_hints) == known ||
        strcmp(warning.hint, job->first_failure.hint) == 0)
        warning.hint[0] = '\0';
    hdx_warn_of(env, &warning);
    return HDX_OK;
}

static hdx_status note_failure(hdx_job *job, uint64_t number, const hdx_error *why, hdx_error *err)
{
    hdx_error other = *why;
    job->shared.has_failed = true;
    if (job->failures++ == 0 || number < job->first_failure_number) {
        other = job->first_failure;
        job->first_failure = *why;
        job->first_failure_number = number;
    }
    return job->failures > 1 ? warn_of_failure(job, other, err) : HDX_OK;
}

hdx_status hdx_job_note_bad_input(hdx_job *job, const hdx_input *input, uint64_t number,
                                  const hdx_error *why, hdx_error *err)
{
    const hdx_merge_options *options = &job->shared.context.options;
    if (!hdx_is_fault_of_input(job->shared.context.env, why))
        return hdx_error_copy(err, why);
    if (options->on_bad_input)
        options->on_bad_input(options->bad_input_context, why);
    if (options->failure_mode == HDX_FAIL_IF_ANY)
        return note_failure(job, number, why, err);
    return skip(job, input ? input : &(hdx_input){.path = (char *)why->file}, why, err);
}

hdx_status hdx_job_check_inputs(const hdx_job *job, hdx_error *err)
{
    const hdx_error *first = &job->first_failure;
    if (job->failures == 0)
        return HDX_OK;
    (void)hdx_error_copy(err, first);
    if (job->failures == job->input_count && job->failures == 1)
        return first->status;
    const char *separator = first->hint[0] ? "; " : "";
    const char *or_skip =
        job->shared.is_for_reading ? "" : ", or have such inputs skipped with HDX_FAIL_IF_ALL";
    if (job->failures == 1)
        hdx_error_hint(err, "%s%sto go on, leave this input out%s", first->hint, separator,
                       or_skip);
    else
        hdx_error_hint(err,
                       "%s%s%" PRIu64 " of %" PRIu64 " inputs cannot be read: leave them out%s",
                       first->hint, separator, job->failures, job->input_count, or_skip);
    return first->status;
}
