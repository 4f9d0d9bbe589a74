#include "report/print/report.h"

#include "base/pattern.h"
#include "input/inputs.h"

#include <math.h>

static bool is_amount(double value)
{
    return isfinite(value) && value >= 0;
}

static hdx_status check_pattern(const char *expression, hdx_error *err)
{
    hdx_pattern pattern;
    HDX_TRY(hdx_pattern_compile(&pattern, expression, err));
    hdx_pattern_free(&pattern);
    return HDX_OK;
}

static hdx_status check_options(const hdx_report_options *options, uint32_t formats, hdx_error *err)
{
    if ((unsigned)options->format > HDX_REPORT_HTML || !(formats >> options->format & 1))
        return hdx_fail(err, HDX_ERR_USAGE, NULL, "this report does not come in that format");
    if ((unsigned)options->measure > HDX_MEASURE_SELF)
        return hdx_fail(err, HDX_ERR_USAGE, NULL, "unknown measure");
    if ((unsigned)options->grouping > HDX_GROUP_BY_CONTEXT)
        return hdx_fail(err, HDX_ERR_USAGE, NULL, "unknown grouping");
    const hdx_thresholds *at = options->thresholds;
    if (!is_amount(at->cold_lifetime) || !is_amount(at->cold_density) ||
        !is_amount(at->hot_density))
        return hdx_fail(err, HDX_ERR_USAGE, NULL, "a threshold must be a number, 0 or more");
    HDX_TRY(check_pattern(options->focus, err));
    HDX_TRY(check_pattern(options->ignore, err));
    return check_pattern(options->wrappers, err);
}

hdx_status hdx_report_open(hdx_report *report, const hdx_inputs *inputs,
                           const hdx_destination *destination, const hdx_report_options *options,
                           uint32_t formats, hdx_error *err)
{
    *report = (hdx_report){.env = &inputs->env};
    hdx_report_options *ours = &report->options;
    HDX_TRY(hdx_options_copy(ours, sizeof *ours, options, err));
    report->thresholds = ours->thresholds ? *ours->thresholds : hdx_default_thresholds();
    ours->thresholds = &report->thresholds;
    ours->limit = ours->limit ? ours->limit : UINT64_MAX;
    HDX_TRY(check_options(ours, formats, err));
    HDX_TRY(hdx_guard_output(inputs, destination, err));
    HDX_TRY(hdx_output_open(report->env, destination, HDX_OUTPUT_STREAM, &report->output, err));
    report->sink = hdx_output_sink(report->output);
    report->out = &report->sink->bytes;
    return HDX_OK;
}

hdx_status hdx_report_close(hdx_report *report, hdx_status status, hdx_error *err)
{
    return hdx_output_close(report->output, status, err);
}

void hdx_report_put_rest(hdx_report *report, size_t count)
{
    const size_t rest = count - hdx_report_rows(report, count);
    if (rest)
        hdx_put_format(report->out, "and %s more\n", hdx_grouped_text(rest).text);
}
