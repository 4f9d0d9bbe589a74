#include "reporting.h"

#include <limits.h>

static int run_info(const command *self, reporting *job, int argc, char **argv)
{
    const option_spec options[] = {
        JSON_OPTION(job), KIND_OPTIONS(job), CLASS_OPTIONS(job), BINARY_OPTIONS(job->inputs), {0},
    };
    return reporting_simply(self, job, options, argc, argv, hdx_report_info);
}

static int run(const command *self, int argc, char **argv)
{
    return reporting_run(self, argc, argv, run_info);
}

const command info_command = {
    .name = "info",
    .operands = "FILE...",
    .summary = "show a profile's format and totals, and what is hot or cold",
    .min_operands = 1,
    .max_operands = INT_MAX,
    .run = run,
};
