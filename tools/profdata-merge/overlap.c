#include "commands.h"

#include <heapdex/profdata.h>

static int compare(operand_list paths, const char *output,
                   const hdx_profdata_overlap_options *options)
{
    hdx_error err;
    hdx_inputs *base = profdata_inputs(), *test;
    const hdx_destination destination = console_destination(output);
    hdx_status status = hdx_inputs_new(console_env(), &test, &err);
    use_llvm_phrases(options->kind, base, test);
    if (status == HDX_OK)
        status = hdx_inputs_add_path(base, paths.items[0], 1, &err);
    if (status == HDX_OK)
        status = hdx_inputs_add_path(test, paths.items[1], 1, &err);
    if (status == HDX_OK)
        status = hdx_profdata_overlap(base, test, &destination, options, &err);
    const int exit_status = console_result(status, &err);
    hdx_inputs_free(test);
    return exit_status;
}

static int run(const command *self, int argc, char **argv)
{
    const char *output = "-";
    int kind = HDX_KIND_COUNTERS;
    uint64_t value_cutoff = UINT64_MAX;
    hdx_profdata_overlap_options how = {.size = sizeof how, .value_cutoff = &value_cutoff};
    const option_spec options[] = {
        OUTPUT_OPTION(&output),
        {"instr", 0, NULL, SELECTS(&kind, HDX_KIND_COUNTERS), "compare counters (default)"},
        {"sample", 0, NULL, SELECTS(&kind, HDX_KIND_SAMPLES), "compare samples"},
        {"cs", 0, NULL, parse_flag, &how.context_sensitive,
         "take the totals of the context-sensitive counters"},
        {"function", 0, "TEXT", parse_text, (void *)&how.function,
         "also compare each function with this in its name"},
        {"value-cutoff", 0, "N", parse_number, &value_cutoff,
         "and each that has a count of N or more in TEST"},
        {"similarity-cutoff", 0, "N", parse_number, &how.similarity_cutoff,
         "for samples: and each that is less than N millionths alike"},
        DISCRIMINATOR_OPTIONS(&how),
        {0}};
    operand_list paths;
    int exit_status;
    if (!options_parse(self, options, argc, argv, &paths, &exit_status))
        return exit_status;
    how.kind = (hdx_kind)kind;
    return compare(paths, output, &how);
}

const command overlap_command = {.name = "overlap",
                                 .operands = "BASE TEST",
                                 .summary = "tell how alike two profiles are",
                                 .min_operands = 2,
                                 .max_operands = 2,
                                 .run = run};
