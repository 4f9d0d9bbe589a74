#include "reporting.h"

#include <limits.h>

static int judge_match(const hdx_check_summary *summary, bool is_by_cold, double min_match)
{
    const uint64_t all = is_by_cold ? summary->cold_bytes : summary->bytes;
    const double matching =
        100 * (double)(is_by_cold ? summary->hinted_cold_bytes : summary->matching_bytes);
    if (min_match > 0 && all == 0) {
        console_say("the profile has no %sallocations, so it cannot meet --min-match %g",
                    is_by_cold ? "cold " : "", min_match);
        return EXIT_FAILED;
    }
    if (matching >= min_match * (double)all)
        return EXIT_DONE;
    console_say("%g%% of the %s, below --min-match %g", matching / (double)all,
                is_by_cold ? "cold bytes still get their hint" : "bytes still match", min_match);
    return EXIT_FAILED;
}

static hdx_status parse_by(const char *text, void *target, hdx_error *err)
{
    unsigned index;
    const hdx_status status = option_choice(text, "bytes|cold", &index, err);
    *(hdx_measure *)target = index ? HDX_MEASURE_COLD_BYTES : HDX_MEASURE_BYTES;
    return status;
}

static int run_check(const command *self, reporting *job, int argc, char **argv)
{
    double min_match = 0;
    const option_spec options[] = {
        {"against", 0, "BINARY", parse_binary, job->others,
         "a program or library of the newer build; repeatable"},
        {"min-match", 0, "PERCENT", parse_percent, &min_match,
         "fail if fewer of the bytes have a stack that matches"},
        {"by", 0, "bytes|cold", parse_by, &job->options.measure,
         "with cold, also tell the cold bytes that keep their hint, and hold those to --min-match"},
        THRESHOLD_OPTIONS(&job->thresholds),
        JSON_OPTION(job),
        LIMIT_OPTION(job),
        FULL_NAMES_OPTION(job),
        {"binary", 0, "PATH", parse_binary, job->inputs,
         "a program or library that was profiled; repeatable"},
        SHARED_DEBUG_DIR_OPTION(job),
        {0},
    };
    operand_list operands;
    int exit_status;
    if (!options_parse(self, options, argc, argv, &operands, &exit_status))
        return exit_status;
    if (min_match > 100)
        return options_misuse(self, "--min-match cannot be above 100");
    hdx_check_summary summary = {.size = sizeof summary};
    hdx_status status = reporting_prepare(job, operands);
    if (status == HDX_OK)
        status = hdx_report_check(job->inputs, job->others, &job->destination, &job->options,
                                  &summary, &job->err);
    if (status == HDX_ERR_USAGE)
        return options_misuse(self, "%s", job->err.message);
    return status == HDX_OK
               ? judge_match(&summary, job->options.measure == HDX_MEASURE_COLD_BYTES, min_match)
               : console_result(status, &job->err);
}

static int run(const command *self, int argc, char **argv)
{
    return reporting_run(self, argc, argv, run_check);
}

const command check_command = {
    .name = "check",
    .operands = "FILE... --against BINARY",
    .summary = "show how much of a profile still matches a newer build",
    .min_operands = 1,
    .max_operands = INT_MAX,
    .run = run,
};
