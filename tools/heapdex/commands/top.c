#include "reporting.h"

#include <limits.h>

static int run_top(const command *self, reporting *job, int argc, char **argv)
{
    const option_spec options[] = {
        JSON_OPTION(job),   LIMIT_OPTION(job),           GROUP_OPTION(job),
        STACK_OPTIONS(job), BINARY_OPTIONS(job->inputs), {0},
    };
    return reporting_simply(self, job, options, argc, argv, hdx_report_top);
}

static int run(const command *self, int argc, char **argv)
{
    return reporting_run(self, argc, argv, run_top);
}

const command top_command = {
    .name = "top",
    .operands = "FILE...",
    .summary = "list the hottest functions, or the largest allocation sites",
    .min_operands = 1,
    .max_operands = INT_MAX,
    .run = run,
};
