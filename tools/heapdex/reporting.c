#include "reporting.h"

#include "port/program.h"

#include <stdlib.h>
#include <string.h>

enum {
    DEFAULT_LIMIT = 20,
    DEFAULT_WIDTH = 80
};

int reporting_run(const command *self, int argc, char **argv, reporting_fn run)
{
    reporting job = {.options = {.size = sizeof job.options, .thresholds = &job.thresholds},
                     .thresholds = hdx_default_thresholds(),
                     .destination = console_destination(NULL)};
    hdx_status status = hdx_inputs_new(console_env(), &job.inputs, &job.err);
    if (status == HDX_OK)
        status = hdx_inputs_new(console_env(), &job.others, &job.err);
    const int exit_status =
        status == HDX_OK ? run(self, &job, argc, argv) : console_result(status, &job.err);
    hdx_inputs_free(job.inputs);
    hdx_inputs_free(job.others);
    return exit_status;
}

static const char *setting(const char *name)
{
    const char *value = getenv(name);
    return value ? value : "";
}

/* Text for a pipe or a file is cut to no width, unless COLUMNS names one. */
static uint32_t output_width(void)
{
    uint32_t width;
    hdx_error ignored;
    if (option_number(setting("COLUMNS"), 1, UINT16_MAX, &width, &ignored) == HDX_OK)
        return width;
    if (!hdx_is_terminal(HDX_STANDARD_OUTPUT))
        return 0;
    width = hdx_terminal_width(HDX_STANDARD_OUTPUT);
    return width ? width : DEFAULT_WIDTH;
}

hdx_status reporting_prepare(reporting *job, operand_list operands)
{
    hdx_report_options *options = &job->options;
    if (job->wants_json)
        options->format = HDX_REPORT_JSON;
    if (job->wants_bytes && !options->kinds)
        options->kinds = HDX_KIND_BIT(HDX_KIND_HEAP);
    options->limit = job->has_limit || job->wants_json ? job->limit : DEFAULT_LIMIT;
    options->width = output_width();
    options->color = hdx_is_terminal(HDX_STANDARD_OUTPUT) && !setting("NO_COLOR")[0] &&
                     strcmp(setting("TERM"), "dumb") != 0;
    hdx_status status = HDX_OK;
    for (int i = 0; i < operands.count && status == HDX_OK; i++)
        status = hdx_inputs_add_path(job->inputs, operands.items[i], 1, &job->err);
    return status;
}

int reporting_simply(const command *self, reporting *job, const option_spec *options, int argc,
                     char **argv,
                     hdx_status (*report)(const hdx_inputs *, const hdx_destination *,
                                          const hdx_report_options *, hdx_error *))
{
    operand_list operands;
    int exit_status;
    if (!options_parse(self, options, argc, argv, &operands, &exit_status))
        return exit_status;
    hdx_status status = reporting_prepare(job, operands);
    if (status == HDX_OK)
        status = report(job->inputs, &job->destination, &job->options, &job->err);
    return console_result(status, &job->err);
}

hdx_status parse_measure(const char *text, void *target, hdx_error *err)
{
    unsigned index;
    const hdx_status status = option_choice(text, MEASURES, &index, err);
    reporting *job = target;
    job->options.measure = (hdx_measure)index;
    job->wants_bytes = job->options.measure == HDX_MEASURE_BYTES;
    return status;
}

hdx_status parse_kind(const char *text, void *target, hdx_error *err)
{
    unsigned index;
    const hdx_status status = option_choice(text, KINDS, &index, err);
    ((reporting *)target)->options.kinds |= status == HDX_OK ? HDX_KIND_BIT(index) : 0;
    return status;
}

hdx_status parse_grouping(const char *text, void *target, hdx_error *err)
{
    unsigned index;
    const hdx_status status = option_choice(text, GROUPINGS, &index, err);
    *(hdx_grouping *)target = (hdx_grouping)index;
    return status;
}

hdx_status parse_limit(const char *text, void *target, hdx_error *err)
{
    reporting *job = target;
    job->has_limit = true;
    return parse_count(text, &job->limit, err);
}

hdx_status parse_shared_debug_dir(const char *text, void *target, hdx_error *err)
{
    const reporting *job = target;
    const hdx_status status = hdx_inputs_add_debug_dir(job->inputs, text, err);
    return status == HDX_OK ? hdx_inputs_add_debug_dir(job->others, text, err) : status;
}

hdx_status parse_percent(const char *text, void *target, hdx_error *err)
{
    char number[64];
    const size_t length = strcspn(text, "%");
    if (length >= sizeof number || strlen(text) > length + 1)
        return option_expected(err, "a percentage such as 5 or 2.5%");
    memcpy(number, text, length);
    number[length] = '\0';
    return parse_amount(number, target, err);
}
