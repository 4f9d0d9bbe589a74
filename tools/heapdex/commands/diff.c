#include "reporting.h"

#include <string.h>

static hdx_status parse_runs(const char *text, void *target, hdx_error *err)
{
    uint32_t runs = 0;
    const hdx_status status = option_number(text, 1, UINT32_MAX, &runs, err);
    *(uint64_t *)target = runs;
    return status;
}

static hdx_status parse_shared_binary(const char *text, void *target, hdx_error *err)
{
    const reporting *job = target;
    const hdx_status status = hdx_inputs_add_binary(job->inputs, text, err);
    return status == HDX_OK ? hdx_inputs_add_binary(job->others, text, err) : status;
}

/* Each of these says why a gate fails. A limit below 0 was not given. */
static bool passes_growth(const char *what, double before, double after, double most)
{
    if (most < 0 || 100 * (after - before) <= most * before)
        return true;
    if (before > 0)
        console_say("the %s grew by %g%%, past --max-growth %g", what,
                    100 * (after - before) / before, most);
    else
        console_say("the %s grew from nothing, past --max-growth %g", what, most);
    return false;
}

/* A sum of many shares can miss 1 by its rounding. */
static bool passes_similarity(const hdx_diff_summary *summary, double least)
{
    const double rounding = 1e-7;
    if (least < 0)
        return true;
    if (summary->kinds == HDX_KIND_BIT(HDX_KIND_HEAP))
        console_say("--min-similarity is for counters and samples; guard a heap profile with "
                    "--max-growth");
    else if (100 * summary->similarity + rounding < least)
        console_say("the similarity is %.3f%%, below --min-similarity %g",
                    100 * summary->similarity, least);
    else
        return true;
    return false;
}

static int judge(const hdx_diff_summary *summary, double max_growth, double min_similarity)
{
    const bool heap = passes_growth("total per run", summary->before, summary->after, max_growth);
    const bool counts =
        passes_growth("total count", summary->counts_before, summary->counts_after, max_growth);
    return passes_similarity(summary, min_similarity) && heap && counts ? EXIT_DONE : EXIT_FAILED;
}

/* Tells whether the file's name fits what will be in it. */
static bool direct_output(reporting *job, const char *path)
{
    enum {
        JSON,
        HTML,
        HTM,
        OTHER
    };
    const char *suffix = strrchr(path, '.');
    unsigned kind;
    hdx_error ignored;
    job->destination = console_destination(path);
    if (strcmp(path, "-") != 0) {
        job->options.color = false;
        job->options.width = 0;
    }
    if (!suffix || option_choice(suffix, ".json|.html|.htm|.csv|.folded|.pprof|.gz|.hdx", &kind,
                                 &ignored) != HDX_OK)
        return true;
    job->options.format = kind == JSON ? HDX_REPORT_JSON : HDX_REPORT_HTML;
    job->options.limit = job->limit;
    return kind == JSON || (kind < OTHER && !job->wants_json);
}

static int run_diff(const command *self, reporting *job, int argc, char **argv)
{
    double max_growth = -1, min_similarity = -1;
    const char *output = NULL;
    const option_spec options[] = {
        {"output", 'o', "OUT", parse_text, (void *)&output,
         "write to a file; one named .html is a flame graph coloured by growth"},
        {"max-growth", 0, "PERCENT", parse_percent, &max_growth,
         "fail if the total count, or a heap's total per run, grew by more"},
        {"min-similarity", 0, "PERCENT", parse_percent, &min_similarity,
         "fail if counters or samples are less alike"},
        {"runs-before", 0, "N", parse_runs, &job->options.runs_before,
         "the runs in BEFORE, which an LLVM or YAML file does not tell"},
        {"runs-after", 0, "N", parse_runs, &job->options.runs_after, "the runs in AFTER"},
        JSON_OPTION(job),
        LIMIT_OPTION(job),
        GROUP_OPTION(job),
        STACK_OPTIONS(job),
        {"binary", 0, "PATH", parse_shared_binary, job,
         "a profiled program or library of either profile; repeatable"},
        SHARED_DEBUG_DIR_OPTION(job),
        {0},
    };
    operand_list operands;
    int exit_status;
    if (!options_parse(self, options, argc, argv, &operands, &exit_status))
        return exit_status;
    if (min_similarity > 100)
        return options_misuse(self, "--min-similarity cannot be above 100");
    hdx_diff_summary summary = {.size = sizeof summary};
    hdx_status status = reporting_prepare(job, (operand_list){operands.items, 1});
    if (output && !direct_output(job, output))
        return options_misuse(self, "diff writes text, .json or .html, which %s does not fit",
                              output);
    if (status == HDX_OK)
        status = hdx_inputs_add_path(job->others, operands.items[1], 1, &job->err);
    if (status == HDX_OK)
        status = hdx_report_diff(job->inputs, job->others, &job->destination, &job->options,
                                 &summary, &job->err);
    return status == HDX_OK ? judge(&summary, max_growth, min_similarity)
                            : console_result(status, &job->err);
}

static int run(const command *self, int argc, char **argv)
{
    return reporting_run(self, argc, argv, run_diff);
}

const command diff_command = {
    .name = "diff",
    .operands = "BEFORE AFTER",
    .summary = "show how alike two profiles are, and what changed",
    .min_operands = 2,
    .max_operands = 2,
    .run = run,
};
