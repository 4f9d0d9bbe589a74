#include "merging.h"

#include "output_options.h"
#include "port/program.h"

#include <heapdex/report.h>

static hdx_status parse_fields(const char *text, void *target, hdx_error *err)
{
    unsigned index;
    const hdx_status status = option_choice(text, "all|clang", &index, err);
    *(uint32_t *)target = index == 0 ? HDX_FIELDS_EVERY : HDX_FIELDS_CLANG;
    return status;
}

static hdx_status parse_weighted(const char *text, void *target, hdx_error *err)
{
    merge_request *request = target;
    request->has_named = true;
    return hdx_inputs_add_weighted(request->inputs, text, err);
}

static hdx_status parse_list(const char *text, void *target, hdx_error *err)
{
    merge_request *request = target;
    request->has_named = true;
    return hdx_inputs_add_list(request->inputs, text, err);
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

static void count_summed(const merge_request *request, hdx_merge_summary *summary)
{
    summary->skipped_inputs += request->skipped_inputs;
    if (request->summed_inputs) {
        summary->inputs += request->summed_inputs - 1;
        summary->pgo_inputs += request->summed_inputs - 1;
    }
}

static int merge_and_summarize(const merge_request *request)
{
    const char *summary_output = request->summary_output;
    const hdx_destination *destination = &request->destination;
    hdx_merge_options how = request->how;
    const hdx_destination to = {.size = sizeof to, .path = summary_output};
    hdx_merge_summary summary = {.size = sizeof summary};
    skipped_list skipped = {0};
    hdx_error err;
    how.on_bad_input = summary_output ? note_skipped : NULL;
    how.bad_input_context = &skipped;
    hdx_status status = hdx_inputs_new(console_env(), &skipped.names, &err);
    if (status == HDX_OK)
        status = hdx_merge(request->inputs, destination, &how, &summary, &err);
    count_summed(request, &summary);
    if (status == HDX_OK && skipped.status != HDX_OK)
        status = (err = skipped.err).status;
    if (status == HDX_OK && summary_output)
        status = hdx_report_merge(&summary, skipped.names, &to, &err);
    else if (status == HDX_OK)
        status = summarize(&summary, destination->path, &err);
    hdx_inputs_free(skipped.names);
    return console_result(status, &err);
}

static const char *path_of(const hdx_destination *destination)
{
    return destination->write ? NULL : destination->path;
}

/* The library knows neither the summary's file, nor what standard output leads to. */
int merging_guard(merge_request *request)
{
    hdx_inputs *inputs = request->inputs;
    const char *path = request->summary_output;
    hdx_error err;
    hdx_status status = HDX_OK;
    if (request->destination.write || request->apart.write)
        status = hdx_inputs_protect(inputs, "/dev/stdout", "the other output", &err);
    if (status == HDX_OK && path)
        status = hdx_inputs_check_output(inputs, path, &err);
    if (status == HDX_OK && path)
        status = hdx_inputs_protect(inputs, path, "the summary", &err);
    if (status == HDX_OK)
        status = hdx_inputs_check_merge(inputs, path_of(&request->destination),
                                        path_of(&request->apart), &err);
    return console_result(status, &err);
}

int merging_run(merge_request *request)
{
    if (request->is_dry) {
        console_list_inputs(request->inputs);
        return EXIT_DONE;
    }
    return merge_and_summarize(request);
}

static int parse_and_run(const command *self, merge_request *request, int argc, char **argv,
                         merging_fn run)
{
    const char *output = NULL, *counters_output = NULL;
    hdx_merge_options *how = &request->how;
    hdx_pgo_options *pgo = &request->pgo;
    const option_spec options[] = {
        {"output", 'o', "OUT", parse_text, (void *)&output, "the file to write, or - (required)"},
        BINARY_OPTIONS(request->inputs),
        FORMAT_OPTIONS(how),
        {"fields", 0, "all|clang", parse_fields, &how->fields,
         "what .hdx and YAML keep: all (default), or the four that clang reads"},
        {"combine", 0, NULL, parse_flag, &how->combine, "fold equal contexts into one"},
        {"prune", 0, NULL, parse_flag, &how->prune, "drop the contexts that cannot change a hint"},
        THRESHOLD_OPTIONS(&request->thresholds),
        {"weighted-input", 0, "W,FILE", parse_weighted, request,
         "an input whose counts and totals are multiplied by W"},
        {"input-files", 'f', "LIST", parse_list, request, "a file with one [W,]FILE a line"},
        FAILURE_MODE_OPTION(how),
        {"drop-pgo-counters", 0, NULL, parse_flag, &how->drop_pgo_counters,
         "leave all counters of PGO and coverage out"},
        {"counters-output", 0, "FILE", parse_text, (void *)&counters_output,
         "write those counters here, and the heap profile alone to OUT"},
        {"sparse", 0, NULL, parse_flag, &pgo->sparse,
         "leave out the counters of functions that never ran"},
        {"function", 0, "REGEX", parse_text, (void *)&pgo->function,
         "keep the counters or samples of these functions alone"},
        {"no-function", 0, "REGEX", parse_text, (void *)&pgo->no_function,
         "leave out those of these"},
        {"keep-vtable-symbols", 0, NULL, parse_flag, &pgo->keep_vtable_symbols,
         "store the names of profiled vtables"},
        SAMPLE_OPTIONS(&request->samples),
        {"partial", 0, NULL, parse_flag, &pgo->is_partial,
         "write one part of a larger merge, for heapdex alone"},
        {"summary-json", 0, "FILE", parse_text, (void *)&request->summary_output,
         "write the summary here, for a program to read"},
        {"dry-run", 0, NULL, parse_flag, &request->is_dry,
         "check the outputs, print each input as W,FILE and merge nothing"},
        {"memory-limit", 0, "SIZE", parse_size, &how->memory_limit,
         "such as 256M or 4G; default: half of the memory"},
        {"threads", 'j', "N", parse_count, &how->threads, "default: one for each core"},
        {0}};
    operand_list operands;
    int exit_status;
    if (!options_parse(self, options, argc, argv, &operands, &exit_status))
        return exit_status;
    if (!output)
        return options_misuse(self, "%s needs -o OUT", self->name);
    request->destination = console_destination(output);
    if (counters_output) {
        request->apart = console_destination(counters_output);
        pgo->destination = &request->apart;
    }
    hdx_prepare_heap(how->memory_limit != 0);
    return run(self, request, operands);
}

int merging_command(const command *self, const hdx_env *env, int argc, char **argv, merging_fn run)
{
    merge_request request = {.how = {.size = sizeof request.how,
                                     .thresholds = &request.thresholds,
                                     .pgo = &request.pgo,
                                     .samples = &request.samples.options},
                             .pgo.size = sizeof request.pgo,
                             .samples = NO_SAMPLE_REQUEST,
                             .thresholds = hdx_default_thresholds()};
    hdx_error err;
    const hdx_status status = hdx_inputs_new(env, &request.inputs, &err);
    if (status != HDX_OK)
        return console_result(status, &err);
    const int exit_status = parse_and_run(self, &request, argc, argv, run);
    hdx_inputs_free(request.inputs);
    return exit_status;
}
