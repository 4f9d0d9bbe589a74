#include "reporting.h"

#include "port/program.h"

#include <limits.h>
#include <string.h>

#define FORMATS "json|csv|folded|pprof|html"

static hdx_status parse_format(const char *text, void *target, hdx_error *err)
{
    unsigned index;
    const hdx_status status = option_choice(text, FORMATS, &index, err);
    *(hdx_report_format *)target = (hdx_report_format)(HDX_REPORT_JSON + index);
    return status;
}

static hdx_report_format format_by_suffix(const char *path)
{
    const char *dot = path ? strrchr(path, '.') : NULL;
    if (dot && dot - path >= 3 && strcmp(dot - 3, ".pb.gz") == 0)
        return HDX_REPORT_PPROF;
    hdx_report_format format;
    hdx_error ignored;
    return dot && parse_format(dot + 1, &format, &ignored) == HDX_OK ? format : HDX_REPORT_TEXT;
}

static int run_export(const command *self, reporting *job, int argc, char **argv)
{
    const char *output = NULL;
    hdx_report_format *format = &job->options.format;
    const option_spec options[] = {
        {"format", 0, FORMATS, parse_format, format, "what to write (default: by OUT's suffix)"},
        {"output", 'o', "OUT", parse_text, (void *)&output, "where (default: standard output)"},
        STACK_OPTIONS(job),
        BINARY_OPTIONS(job->inputs),
        {0},
    };
    operand_list operands;
    int exit_status;
    if (!options_parse(self, options, argc, argv, &operands, &exit_status))
        return exit_status;
    if (*format == HDX_REPORT_TEXT)
        *format = format_by_suffix(output);
    if (*format == HDX_REPORT_TEXT)
        return options_misuse(self, "export needs --format " FORMATS);
    const hdx_destination destination = console_destination(output);
    if (*format == HDX_REPORT_PPROF && destination.write && hdx_is_terminal(HDX_STANDARD_OUTPUT))
        return options_misuse(self, "pprof's format is not for a terminal: name a file with -o");
    hdx_status status = reporting_prepare(job, operands);
    if (status == HDX_OK)
        status = hdx_report_export(job->inputs, &destination, &job->options, &job->err);
    return console_result(status, &job->err);
}

static int run(const command *self, int argc, char **argv)
{
    return reporting_run(self, argc, argv, run_export);
}

const command export_command = {
    .name = "export",
    .operands = "FILE...",
    .summary = "write a flame graph page, or a profile for another tool",
    .min_operands = 1,
    .max_operands = INT_MAX,
    .run = run,
};
