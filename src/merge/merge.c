#include <heapdex/merge.h>

#include "base/output.h"
#include "merge/job.h"

#include <elf.h>
#include <stdio.h>
#include <sys/stat.h>

/* `-o run*.memprofraw`, with the output's name forgotten, must not cost the first run. */
static hdx_status refuse_to_destroy(const hdx_inputs *inputs, const char *path, hdx_error *err)
{
    struct stat about;
    uint8_t head[8] = {0};
    FILE *old = stat(path, &about) == 0 && S_ISREG(about.st_mode) ? fopen(path, "rbe") : NULL;
    if (!old)
        return HDX_OK;
    const hdx_bytes bytes = {head, fread(head, 1, sizeof head, old)};
    (void)fclose(old);
    const bool is_binary = memcmp(head, ELFMAG, SELFMAG) == 0;
    if (!is_binary && (!hdx_raw_sniff(bytes) || hdx_inputs_include(inputs, path)))
        return HDX_OK;
    hdx_error_set(err, HDX_ERR_INCOMPATIBLE, path, NULL, HDX_NO_OFFSET,
                  "the output would replace %s", is_binary ? "an ELF binary" : "a raw profile");
    hdx_error_hint(err, "name another output, or remove this file first");
    return HDX_ERR_INCOMPATIBLE;
}

static hdx_status run(hdx_job *job, const hdx_inputs *inputs, const hdx_destination *destination,
                      hdx_error *err)
{
    /* An output that cannot be created is better told before the work than after it. */
    if (destination->path && !destination->write)
        HDX_TRY(refuse_to_destroy(inputs, destination->path, err));
    hdx_output *output;
    const bool is_text = job->options.format == HDX_FORMAT_YAML;
    HDX_TRY(hdx_output_open(job->env, destination, is_text ? HDX_OUTPUT_STREAM : HDX_OUTPUT_WHOLE,
                            &output, err));
    hdx_status status = hdx_job_load(job, inputs, NULL, HDX_FORMAT_AUTO, err);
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
    const hdx_status status = run(job, inputs, &to, err);
    if (status == HDX_OK)
        hdx_results_copy(summary, &job->summary, sizeof job->summary);
    return hdx_job_end(job, status, err);
}
