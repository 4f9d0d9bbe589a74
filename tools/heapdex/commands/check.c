#include "reporting.h"

#include <limits.h>

/* Says why it fails: that the profile has no `things`, or that too few of the `matches`. */
static bool passes(uint64_t matching, uint64_t all, double least, const char *things,
                   const char *matches)
{
    if (least > 0 && all == 0)
        console_say("the profile has no %s, so it cannot meet --min-match %g", things, least);
    else if (100 * (double)matching < least * (double)all)
        console_say("%g%% of the %s, below --min-match %g", 100 * (double)matching / (double)all,
                    matches, least);
    else
        return true;
    return false;
}

static int judge(const hdx_check_summary *of, bool is_by_cold, double least)
{
    const uint64_t heap = HDX_KIND_BIT(HDX_KIND_HEAP);
    bool is_good = true;
    if (of->kinds & heap && is_by_cold)
        is_good = passes(of->hinted_cold_bytes, of->cold_bytes, least, "cold allocations",
                         "cold bytes still get their hint");
    else if (of->kinds & heap)
        is_good = passes(of->matching_bytes, of->bytes, least, "allocations", "bytes still match");
    if (of->kinds & ~heap)
        is_good &= passes(of->matching_counts, of->counts, least, "counts", "counts still fit");
    return is_good ? EXIT_DONE : EXIT_FAILED;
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
        {"against", 0, "BINARY|PROFILE", parse_binary, job->others,
         "a program or library of the newer build, or its fresh counters or samples; repeatable"},
        {"min-match", 0, "PERCENT", parse_percent, &min_match,
         "fail if fewer of the counts, samples or bytes still fit"},
        {"by", 0, "bytes|cold", parse_by, &job->options.measure,
         "with cold, also tell the cold bytes that keep their hint, and hold those to --min-match"},
        KIND_OPTIONS(job),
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
               ? judge(&summary, job->options.measure == HDX_MEASURE_COLD_BYTES, min_match)
               : console_result(status, &job->err);
}

static int run(const command *self, int argc, char **argv)
{
    return reporting_run(self, argc, argv, run_check);
}

const command check_command = {
    .name = "check",
    .operands = "FILE... --against BINARY|PROFILE",
    .summary = "show how much of a profile still matches a newer build",
    .min_operands = 1,
    .max_operands = INT_MAX,
    .run = run,
};
