#include "commands.h"

#include <heapdex/profdata.h>

#include <stdio.h>
#include <string.h>

enum {
    MAX_CUTOFFS = 1024
};

typedef struct request {
    hdx_profdata_show_options options;
    const char *output, *debug_info;
    int kind; /* an hdx_kind */
    bool wants_json;
    uint32_t cutoffs[MAX_CUTOFFS];
} request;

static hdx_status parse_format(const char *text, void *target, hdx_error *err)
{
    unsigned index;
    const hdx_status status = option_choice(text, "text|json|yaml", &index, err);
    *(hdx_show_format *)target = (hdx_show_format)index;
    return status;
}

static hdx_status parse_cutoffs(const char *text, void *target, hdx_error *err)
{
    request *job = target;
    for (size_t length;; text += length + 1) {
        char number[32];
        length = strcspn(text, ",");
        if (length >= sizeof number || job->options.cutoff_count == MAX_CUTOFFS)
            return option_expected(err, "at most 1024 whole numbers, with commas between them");
        (void)snprintf(number, sizeof number, "%.*s", (int)length, text);
        const hdx_status status =
            parse_count(number, &job->cutoffs[job->options.cutoff_count++], err);
        if (status != HDX_OK || !text[length])
            return status;
    }
}

static int show(request *job, const char *path)
{
    hdx_profdata_show_options *options = &job->options;
    if (!path && !job->debug_info[0]) {
        console_complain("the positional argument '<profdata-file>' is required unless "
                         "'--debug-info' is provided");
        return EXIT_USAGE;
    }
    if (path && strcmp(path, job->output) == 0 && strcmp(path, "-") != 0) {
        console_say("%s show: Input file name cannot be the same as the output file name!",
                    console_program());
        return EXIT_USAGE;
    }
    if (options->all_functions && options->function[0])
        console_say("warning: -function argument ignored: showing all functions");
    options->kind = (hdx_kind)job->kind;
    options->format = job->wants_json ? HDX_SHOW_JSON : options->format;

    hdx_error err;
    hdx_inputs *inputs = profdata_inputs();
    const hdx_destination destination = console_destination(job->output);
    use_llvm_phrases(options->kind, inputs, NULL);
    hdx_status status = job->debug_info[0] ? hdx_inputs_add_binary(inputs, job->debug_info, &err)
                                           : hdx_inputs_add_path(inputs, path, 1, &err);
    if (status == HDX_OK)
        status = (job->debug_info[0] ? hdx_profdata_show_debug_info
                                     : hdx_profdata_show)(inputs, &destination, options, &err);
    return console_result(status, &err);
}

static int run(const command *self, int argc, char **argv)
{
    request job = {.options = {.size = sizeof job.options, .function = "", .cutoffs = job.cutoffs},
                   .output = "-",
                   .debug_info = ""};
    hdx_profdata_show_options *how = &job.options;
    const option_spec options[] = {
        OUTPUT_OPTION(&job.output),
        {"instr", 0, NULL, SELECTS(&job.kind, HDX_KIND_COUNTERS), "show counters (default)"},
        {"sample", 0, NULL, SELECTS(&job.kind, HDX_KIND_SAMPLES), "show samples"},
        {"memory", 0, NULL, SELECTS(&job.kind, HDX_KIND_HEAP), "show a heap profile"},
        {"show-format", 0, "text|json|yaml", parse_format, &how->format,
         "JSON is for samples, and YAML for --debug-info"},
        {"json", 0, NULL, parse_flag, &job.wants_json, "the same as --show-format=json"},
        {"all-functions", 0, NULL, parse_flag, &how->all_functions, "show every function"},
        {"function", 0, "TEXT", parse_text, (void *)&how->function,
         "show the functions with this in their names; for samples, of this name"},
        {"counts", 0, NULL, parse_flag, &how->counts, "with their counters"},
        {"ic-targets", 0, NULL, parse_flag, &how->ic_targets, "with the targets of indirect calls"},
        {"show-vtables", 0, NULL, parse_flag, &how->vtables, "with their vtables"},
        {"memop-sizes", 0, NULL, parse_flag, &how->memop_sizes,
         "with the sizes of memory intrinsics"},
        {"text", 0, NULL, parse_flag, &how->text, "show them as a text profile"},
        {"showcs", 0, NULL, parse_flag, &how->context_sensitive,
         "take the context-sensitive records, in place of the others"},
        {"covered", 0, NULL, parse_flag, &how->covered, "only name the functions that ran"},
        {"value-cutoff", 0, "N", parse_number, &how->value_cutoff,
         "leave out the functions whose counts are all below N"},
        {"list-below-cutoff", 0, NULL, parse_flag, &how->list_below_cutoff, "list those instead"},
        {"topn", 0, "N", parse_count, &how->topn, "list the N functions with the largest counts"},
        {"hot-func-list", 0, NULL, parse_flag, &how->hot_func_list, "list the hot functions"},
        {"detailed-summary", 0, NULL, parse_flag, &how->detailed_summary,
         "tell how few blocks make up each share of the counts"},
        {"detailed-summary-cutoffs", 0, "N,...", parse_cutoffs, &job,
         "those shares, in millionths"},
        {"binary-ids", 0, NULL, parse_flag, &how->binary_ids, "list the build ids"},
        {"profile-version", 0, NULL, parse_flag, &how->profile_version,
         "tell the version of the format"},
        {"temporal-profile-traces", 0, NULL, parse_flag, &how->temporal_profile_traces,
         "list the temporal traces"},
        {"show-prof-sym-list", 0, NULL, parse_flag, &how->prof_sym_list,
         "for samples and --debug-info: list the symbols"},
        {"show-sec-info-only", 0, NULL, parse_flag, &how->sec_info_only,
         "for samples: only list the file's sections"},
        DISCRIMINATOR_OPTIONS(how),
        {"profiled-binary", 0, "PATH", parse_optional_binary, profdata_inputs(),
         "the program or library of a raw profile; repeatable"},
        {"debug-info", 0, "PATH", parse_text, (void *)&job.debug_info,
         "in place of a profile, show the counters that this debug info describes"},
        {"max-debug-info-correlation-warnings", 0, "N", parse_count, &(uint32_t){0},
         "accepted; debug info that does not fit is an error"},
        {0}};
    operand_list paths;
    int exit_status;
    return options_parse(self, options, argc, argv, &paths, &exit_status)
               ? show(&job, paths.items[0])
               : exit_status;
}

const command show_command = {.name = "show",
                              .operands = "FILE",
                              .summary = "print a profile's summary and functions",
                              .max_operands = 1,
                              .run = run};
