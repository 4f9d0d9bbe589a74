/* A recording is the one part of a job. */
#include <heapdex/recording.h>

#include "base/output.h"
#include "heap/recording/recording.h"
#include "merge/job.h"

/* Borrows a list that ends with NULL. */
static hdx_paths paths_of(const char *const *list)
{
    hdx_paths paths = {.items = (char **)list};
    while (list && list[paths.count])
        paths.count++;
    return paths;
}

static hdx_status fill_part(const hdx_env *env, const hdx_file *file,
                            const hdx_recording_options *options, hdx_part *part,
                            hdx_recording_summary *summary, hdx_error *err)
{
    const hdx_paths paths = paths_of(options->binaries), debug_dirs = paths_of(options->debug_dirs);
    hdx_binaries given = {0};
    hdx_recording recording = {.env = env};
    const hdx_recording_lookup lookup = {&given, true, options->filters};
    hdx_status status = hdx_recording_read(&recording, file, options->ended_process, err);
    if (status == HDX_OK)
        status = hdx_binaries_open(env, &paths, &debug_dirs, &given, err);
    if (status == HDX_OK)
        status = hdx_recording_load(&recording, &lookup, part, summary, err);
    hdx_binaries_close(&given);
    hdx_recording_free(&recording);
    return status;
}

static hdx_status run(hdx_job *job, const hdx_file *file, const hdx_destination *destination,
                      const hdx_recording_options *options, hdx_recording_summary *summary,
                      hdx_error *err)
{
    hdx_output *output;
    hdx_part *part = NULL;
    HDX_TRY(hdx_guard_output(NULL, destination, err));
    HDX_TRY(hdx_output_open(job->env, destination, HDX_OUTPUT_WHOLE, &output, err));
    hdx_status status = hdx_part_new(job->env, job->budget.spool, job->keep, 1, &part, err);
    if (status == HDX_OK)
        status = fill_part(job->env, file, options, part, summary, err);
    if (status == HDX_OK)
        status = hdx_collector_commit(job->collector, part, err);
    hdx_part_free(part);
    if (status == HDX_OK)
        status = hdx_job_write(job, destination->path, hdx_output_sink(output), err);
    summary->output_size = job->summary.output_size;
    return hdx_output_close(output, status, err);
}

static hdx_status convert(const hdx_input *input, const hdx_destination *destination,
                          const hdx_recording_options *options, hdx_recording_summary *summary,
                          hdx_error *err)
{
    static const hdx_merge_options as_native = {.size = sizeof as_native, .format = HDX_FORMAT_HDX};
    hdx_recording_options ours;
    hdx_destination to;
    hdx_env env;
    hdx_job *job;
    HDX_TRY(hdx_options_copy(&ours, sizeof ours, options, err));
    HDX_TRY(hdx_options_copy(&to, sizeof to, destination, err));
    HDX_TRY(hdx_env_copy(&env, ours.env, err));
    HDX_TRY(hdx_job_new(&env, &as_native, NULL, &job, err));

    hdx_file file;
    hdx_recording_summary result = {0};
    hdx_status status = input->path ? hdx_file_open(job->env, input->path, &file, err)
                                    : hdx_file_wrap(job->env, "the recording", input->data.data,
                                                    input->data.size, &file, err);
    if (status == HDX_OK)
        status = run(job, &file, &to, &ours, &result, err);
    hdx_file_close(job->env, &file);
    if (status == HDX_OK)
        hdx_results_copy(summary, &result, sizeof result);
    return hdx_job_end(job, status, err);
}

hdx_status hdx_recording_convert(const char *path, const hdx_destination *destination,
                                 const hdx_recording_options *options,
                                 hdx_recording_summary *summary, hdx_error *err)
{
    return convert(&(hdx_input){.path = (char *)path}, destination, options, summary, err);
}

hdx_status hdx_recording_convert_buffer(const void *data, size_t size,
                                        const hdx_destination *destination,
                                        const hdx_recording_options *options,
                                        hdx_recording_summary *summary, hdx_error *err)
{
    return convert(&(hdx_input){.data = {data, size}}, destination, options, summary, err);
}
