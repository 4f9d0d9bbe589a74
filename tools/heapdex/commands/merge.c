#include "common/sample_options.h"
#include "output_options.h"
#include "port/program.h"

#include <heapdex/report.h>

#include <limits.h>

static hdx_status parse_fields(const char *text, void *target, hdx_error *err)
{
    unsigned index;
    const hdx_status status = option_choice(text, "all|clang", &index, err);
    *(uint32_t *)target = index == 0 ? HDX_FIELDS_EVERY : HDX_FIELDS_CLANG;
    return status;
}

/* A directory or a list may be named and yet hold no input, which is no mistake of usage. */
typedef struct naming {
    hdx_inputs *inputs;
    bool has_named;
} naming;

static hdx_status parse_weighted(const char *text, void *target, hdx_error *err)
{
    naming *named = target;
    named->has_named = true;
    return hdx_inputs_add_weighted(named->inputs, text, err);
}

static hdx_status parse_list(const char *text, void *target, hdx_error *err)
{
    naming *named = target;
    named->has_named = true;
    return hdx_inputs_add_list(named->inputs, text, err);
}

typedef struct skipped_list {
    hdx_inputs *names;
    hdx_status status;
    hdx_error err;
} skipped_list;

static void note_skipped(void *context, const hdx_error *why)
{
    skipped_list *list = context;
    if (list->status == HDX_OK)
        list->status = hdx_inputs_add_buffer(list->names, why->file, NULL, 0, 1, &list->err);
}

static hdx_status summarize(const hdx_merge_summary *summary, const char *output, hdx_error *err)
{
    char line[HDX_MERGE_LINE_SIZE];
    const hdx_status status = hdx_report_merge_line(summary, line, err);
    if (status == HDX_OK)
        console_say("%s: %s", output, line);
    return status;
}

static int merge_and_summarize(const hdx_inputs *inputs, const hdx_destination *destination,
                               hdx_merge_options how, const char *summary_output)
{
    const hdx_destination to = {.size = sizeof to, .path = summary_output};
    hdx_merge_summary summary = {.size = sizeof summary};
    skipped_list skipped = {0};
    hdx_error err;
    how.on_bad_input = summary_output ? note_skipped : NULL;
    how.bad_input_context = &skipped;
    hdx_status status = hdx_inputs_new(console_env(), &skipped.names, &err);
    if (status == HDX_OK)
        status = hdx_merge(inputs, destination, &how, &summary, &err);
    if (status == HDX_OK && skipped.status != HDX_OK)
        status = (err = skipped.err).status;
    if (status == HDX_OK && summary_output)
        status = hdx_report_merge(&summary, skipped.names, &to, &err);
    else if (status == HDX_OK)
        status = summarize(&summary, destination->path, &err);
    hdx_inputs_free(skipped.names);
    return console_result(status, &err);
}

/* The library knows neither the summary's file, nor what standard output leads to. */
static hdx_status guard_summary(hdx_inputs *inputs, const char *path, bool uses_standard_output,
                                hdx_error *err)
{
    hdx_status status = HDX_OK;
    if (uses_standard_output)
        status = hdx_inputs_protect(inputs, "/dev/stdout", "the other output", err);
    if (status == HDX_OK && path)
        status = hdx_inputs_check_output(inputs, path, err);
    return status == HDX_OK && path ? hdx_inputs_protect(inputs, path, "the summary", err) : status;
}

static int list_inputs(hdx_inputs *inputs, const hdx_destination *output,
                       const hdx_destination *counters)
{
    hdx_error err;
    const hdx_status status = hdx_inputs_check_merge(inputs, output->write ? NULL : output->path,
                                                     counters->write ? NULL : counters->path, &err);
    if (status == HDX_OK)
        console_list_inputs(inputs);
    return console_result(status, &err);
}

static int merge(const command *self, int argc, char **argv, hdx_inputs *inputs)
{
    const char *output = NULL, *counters_output = NULL, *summary_output = NULL;
    hdx_pgo_options pgo = {.size = sizeof pgo};
    bool is_dry = false;
    naming named = {inputs, false};
    hdx_thresholds thresholds = hdx_default_thresholds();
    sample_request samples = NO_SAMPLE_REQUEST;
    hdx_merge_options how = {
        .size = sizeof how, .thresholds = &thresholds, .pgo = &pgo, .samples = &samples.options};
    const option_spec options[] = {
        {"output", 'o', "OUT", parse_text, (void *)&output, "the file to write, or - (required)"},
        BINARY_OPTIONS(inputs),
        FORMAT_OPTIONS(&how),
        {"fields", 0, "all|clang", parse_fields, &how.fields,
         "what .hdx and YAML keep: all (default), or the four that clang reads"},
        {"combine", 0, NULL, parse_flag, &how.combine, "fold equal contexts into one"},
        {"prune", 0, NULL, parse_flag, &how.prune, "drop the contexts that cannot change a hint"},
        THRESHOLD_OPTIONS(&thresholds),
        {"weighted-input", 0, "W,FILE", parse_weighted, &named,
         "an input whose counts and totals are multiplied by W"},
        {"input-files", 'f', "LIST", parse_list, &named, "a file with one [W,]FILE a line"},
        FAILURE_MODE_OPTION(&how),
        {"drop-pgo-counters", 0, NULL, parse_flag, &how.drop_pgo_counters,
         "leave all counters of PGO and coverage out"},
        {"counters-output", 0, "FILE", parse_text, (void *)&counters_output,
         "write those counters here, and the heap profile alone to OUT"},
        {"sparse", 0, NULL, parse_flag, &pgo.sparse,
         "leave out the counters of functions that never ran"},
        {"function", 0, "REGEX", parse_text, (void *)&pgo.function,
         "keep the counters or samples of these functions alone"},
        {"no-function", 0, "REGEX", parse_text, (void *)&pgo.no_function,
         "leave out those of these"},
        {"keep-vtable-symbols", 0, NULL, parse_flag, &pgo.keep_vtable_symbols,
         "store the names of profiled vtables"},
        SAMPLE_OPTIONS(&samples),
        {"partial", 0, NULL, parse_flag, &pgo.is_partial,
         "write the counters as one part of a larger merge, for heapdex alone"},
        {"summary-json", 0, "FILE", parse_text, (void *)&summary_output,
         "write the summary here, for a program to read"},
        {"dry-run", 0, NULL, parse_flag, &is_dry,
         "check the outputs, print each input as W,FILE and merge nothing"},
        {"memory-limit", 0, "SIZE", parse_size, &how.memory_limit,
         "such as 256M or 4G; default: half of the memory"},
        {"threads", 'j', "N", parse_count, &how.threads, "default: one for each core"},
        {0}};
    operand_list paths;
    int exit_status;
    if (!options_parse(self, options, argc, argv, &paths, &exit_status))
        return exit_status;
    if (!output)
        return options_misuse(self, "merge needs -o OUT");
    if (paths.count == 0 && !named.has_named)
        return options_misuse(self, "merge needs an INPUT");

    hdx_error err;
    hdx_status status = HDX_OK;
    for (int i = 0; i < paths.count && status == HDX_OK; i++)
        status = hdx_inputs_add_path(inputs, paths.items[i], 1, &err);
    const hdx_destination destination = console_destination(output);
    const hdx_destination apart = console_destination(counters_output);
    pgo.destination = counters_output ? &apart : NULL;
    if (status == HDX_OK)
        status = guard_summary(inputs, summary_output,
                               destination.write || (counters_output && apart.write), &err);
    hdx_prepare_heap(how.memory_limit != 0);
    if (status != HDX_OK)
        return console_result(status, &err);
    return is_dry ? list_inputs(inputs, &destination, &apart)
                  : merge_and_summarize(inputs, &destination, how, summary_output);
}

static int run(const command *self, int argc, char **argv)
{
    hdx_inputs *inputs;
    hdx_error err;
    const hdx_status status = hdx_inputs_new(console_env(), &inputs, &err);
    if (status != HDX_OK)
        return console_result(status, &err);
    const int exit_status = merge(self, argc, argv, inputs);
    hdx_inputs_free(inputs);
    return exit_status;
}

const command merge_command = {.name = "merge",
                               .operands = "INPUT... -o OUT",
                               .summary = "convert and merge profiles",
                               .max_operands = INT_MAX,
                               .run = run};
