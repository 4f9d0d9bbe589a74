#include "output_options.h"
#include "reporting.h"

#include <limits.h>

static int run_repair(const command *self, reporting *job, int argc, char **argv)
{
    const char *output = NULL;
    hdx_merge_options how = {.size = sizeof how, .thresholds = &job->thresholds};
    hdx_repair_options repair = {
        .size = sizeof repair, .merge = &how, .report_options = &job->options};
    const option_spec options[] = {
        {"against", 0, "BINARY|PROFILE", parse_binary, job->others,
         "a program or library of the newer build, or for samples its profile; repeatable"},
        {"diff", 0, "PATCH", parse_text, (void *)&repair.diff,
         "a unified diff from the profiled source to the newer one"},
        {"output", 'o', "OUT", parse_text, (void *)&output, "the profile to write (required)"},
        FORMAT_OPTIONS(&how),
        {"prune", 0, NULL, parse_flag, &how.prune, "drop the contexts that cannot change a hint"},
        THRESHOLD_OPTIONS(&job->thresholds),
        JSON_OPTION(job),
        LIMIT_OPTION(job),
        {"binary", 0, "PATH", parse_binary, job->inputs,
         "a program or library that was profiled; repeatable"},
        SHARED_DEBUG_DIR_OPTION(job),
        {"memory-limit", 0, "SIZE", parse_size, &how.memory_limit,
         "such as 256M or 4G; default: half of the memory"},
        {"threads", 'j', "N", parse_count, &how.threads, "default: one for each core"},
        {0},
    };
    operand_list operands;
    int exit_status;
    if (!options_parse(self, options, argc, argv, &operands, &exit_status))
        return exit_status;
    if (!output)
        return options_misuse(self, "repair needs -o OUT");
    const hdx_destination destination = console_destination(output);
    if (destination.write && job->wants_json)
        return options_misuse(self, "--json needs standard output, so OUT must be a file");
    repair.report = destination.write ? NULL : &job->destination;
    hdx_status status = reporting_prepare(job, operands);
    if (status == HDX_OK)
        status = hdx_repair(job->inputs, job->others, &destination, &repair, NULL, &job->err);
    if (status == HDX_ERR_USAGE)
        return options_misuse(self, "%s", job->err.message);
    return console_result(status, &job->err);
}

static int run(const command *self, int argc, char **argv)
{
    return reporting_run(self, argc, argv, run_repair);
}

const command repair_command = {
    .name = "repair",
    .operands = "FILE... --against BINARY|PROFILE -o OUT",
    .summary = "rewrite a profile's frames or names to fit a newer build",
    .min_operands = 1,
    .max_operands = INT_MAX,
    .run = run,
};
