/* A recording is the one part of a heap profile. */
#include <heapdex/recording.h>

#include "heap/merge/profile.h"
#include "heap/recording/recording.h"
#include "input/inputs.h"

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

static hdx_status run(hdx_heap_profile *profile, const hdx_file *file,
                      const hdx_destination *destination, const hdx_recording_options *options,
                      hdx_recording_summary *summary, hdx_error *err)
{
    hdx_output *output;
    hdx_part *part = NULL;
    const hdx_env *env = profile->context->env;
    HDX_TRY(hdx_guard_output(NULL, destination, err));
    HDX_TRY(hdx_output_open(env, destination, HDX_OUTPUT_WHOLE, &output, err));
    hdx_status status = hdx_heap_profile_new_part(profile, &part, err);
    if (status == HDX_OK)
        status = fill_part(env, file, options, part, summary, err);
    if (status == HDX_OK)
        status = hdx_collector_commit(profile->collector, part, err);
    hdx_part_free(part);
    if (status == HDX_OK)
        status = hdx_heap_profile_write_alone(profile, HDX_FORMAT_HDX, destination->path,
                                              hdx_output_sink(output), err);
    summary->output_size = profile->context->summary.output_size;
    return hdx_output_close(output, status, err);
}

static hdx_status convert_input(hdx_heap_profile *profile, const hdx_input *input,
                                const hdx_destination *destination,
                                const hdx_recording_options *options,
                                hdx_recording_summary *summary, hdx_error *err)
{
    const hdx_env *env = profile->context->env;
    hdx_file file;
    hdx_recording_summary result = {0};
    HDX_TRY(input->path ? hdx_file_open(env, input->path, &file, err)
                        : hdx_file_wrap(env, "the recording", input->data.data, input->data.size,
                                        &file, err));
    const hdx_status status = run(profile, &file, destination, options, &result, err);
    hdx_file_close(env, &file);
    if (status == HDX_OK)
        hdx_results_copy(summary, &result, sizeof result);
    return status;
}

static hdx_status convert(const hdx_input *input, const hdx_destination *destination,
                          const hdx_recording_options *options, hdx_recording_summary *summary,
                          hdx_error *err)
{
    hdx_recording_options ours;
    hdx_destination to;
    hdx_env env;
    HDX_TRY(hdx_options_copy(&ours, sizeof ours, options, err));
    HDX_TRY(hdx_options_copy(&to, sizeof to, destination, err));
    HDX_TRY(hdx_env_copy(&env, ours.env, err));

    hdx_merge_context context;
    hdx_heap_profile profile = {0};
    hdx_status status = hdx_merge_context_open(&context, &env, NULL, HDX_FORMAT_HDX, err);
    if (status == HDX_OK)
        status = hdx_heap_profile_open(&profile, &context, err);
    if (status == HDX_OK)
        status = convert_input(&profile, input, &to, &ours, summary, err);
    hdx_heap_profile_close(&profile);
    return hdx_merge_context_close(&context, status, err);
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
