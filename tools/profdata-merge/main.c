/* Stands in for `llvm-profdata merge` in build scripts. */
#include "common/heap.h"
#include "flags.h"

#include <inttypes.h>
#include <malloc.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    PREVIOUS_CONTAINER = 11 /* to llvm-profdata 22 */
};

static void list_inputs(const hdx_inputs *inputs)
{
    uint64_t weight;
    const char *path;
    for (size_t i = 0; (path = hdx_inputs_get(inputs, i, &weight)); i++)
        printf("%" PRIu64 ",%s\n", weight, path);
}

static bool is_empty_file(const char *path)
{
    struct stat about;
    return strcmp(path, "-") != 0 && stat(path, &about) == 0 && S_ISREG(about.st_mode) &&
           about.st_size == 0;
}

/* LLVM passes over the empty file that a killed program leaves, whatever the failure mode. */
static hdx_status choose_inputs(const request *job, hdx_error *err)
{
    static const char no_records[] = "HeapProfileRecords: []";
    hdx_status status = HDX_OK;
    uint64_t weight;
    const char *path;
    for (size_t i = 0; status == HDX_OK && (path = hdx_inputs_get(job->inputs, i, &weight)); i++) {
        if (is_empty_file(path))
            console_say("warning: %s: the file is empty, and is left out", path);
        else
            status = hdx_inputs_add_path(job->merged, path, weight, err);
    }
    if (status == HDX_OK && hdx_inputs_count(job->merged) == 0)
        status =
            hdx_inputs_add_buffer(job->merged, job->output, no_records, strlen(no_records), 1, err);
    return status;
}

static int merge(const request *job)
{
    const hdx_destination destination = console_destination(job->output);
    hdx_merge_options options = job->options;
    hdx_pgo_options pgo = job->pgo;
    pgo.drop_traces = pgo.trace_reservoir_size == 0 || pgo.max_trace_length == 0;
    options.pgo = &pgo;
    options.thresholds = &job->thresholds;
    if (options.format == HDX_FORMAT_YAML) {
        options.memprof_version = HDX_MEMPROF_AUTO;
        options.full_schema = false;
        options.for_clang = 0;
    } else {
        options.container_version = job->writes_previous_version ? PREVIOUS_CONTAINER : 0;
        if (destination.write && isatty(STDOUT_FILENO))
            return flags_misuse("standard output", "this is a terminal; name a file with -o");
    }
    if (!options.memory_limit)
        heap_use_huge_pages();
    hdx_error err;
    hdx_status status = choose_inputs(job, &err);
    if (status == HDX_OK)
        status = hdx_merge(job->merged, &destination, &options, NULL, &err);
    return console_result(status, &err);
}

static int carry_out(const word_list *words, request *job)
{
    const int exit_status = flags_parse(words, job);
    if (exit_status != EXIT_DONE)
        return exit_status;
    if (job->wants_help)
        flags_print_help();
    else if (job->wants_version)
        printf("profdata-merge %s\n", hdx_version());
    else if (hdx_inputs_count(job->inputs) == 0)
        return flags_misuse("merge", "no input files were named");
    else if (job->lists_inputs)
        list_inputs(job->inputs);
    else
        return merge(job);
    return EXIT_DONE;
}

int main(int argc, char **argv)
{
    console_start("profdata-merge");

    /* Left to itself, glibc raises this, and then each thread keeps the large blocks it frees. */
    (void)mallopt(M_MMAP_THRESHOLD, 256 * 1024);
    request job = {
        .output = "-",
        .options = {.size = sizeof job.options,
                    .format = HDX_FORMAT_LLVM,
                    .like_llvm_profdata = true},
        .pgo = {.size = sizeof job.pgo, .trace_reservoir_size = 100, .max_trace_length = 10000},
        .thresholds = hdx_default_thresholds()};
    word_list words = {0};
    hdx_error err;
    hdx_status status = hdx_inputs_new(console_env(), &job.inputs, &err);
    if (status == HDX_OK)
        status = hdx_inputs_new(console_env(), &job.merged, &err);
    for (int i = 1; i < argc && status == HDX_OK; i++)
        status = words_add(&words, argv[i], &err);

    const int exit_status =
        status == HDX_OK ? carry_out(&words, &job) : console_result(status, &err);
    words_free(&words);
    hdx_inputs_free(job.inputs);
    hdx_inputs_free(job.merged);
    return console_finish(exit_status);
}
