/* What every report has in common: its options and its output. */
#pragma once

#include "base/output.h"
#include "report/print/text.h"

#include <heapdex/report.h>

/* Masks of hdx_report_format. */
enum {
    HDX_FORMATS_TO_READ = 1 << HDX_REPORT_TEXT | 1 << HDX_REPORT_JSON,
    HDX_FORMATS_TO_EXPORT = (2 << HDX_REPORT_HTML) - (1 << HDX_REPORT_JSON)
};

typedef struct hdx_report {
    const hdx_env *env;
    hdx_report_options options; /* `thresholds` is never NULL, and `limit` never 0 */
    hdx_thresholds thresholds;
    hdx_output *output;
    hdx_sink *sink;
    hdx_buffer *out;           /* that of the sink */
    struct hdx_json *document; /* set while several kinds of profile write into one */
} hdx_report;

/* Checks the options and opens the destination. After any result, the report is to be closed. */
hdx_status hdx_report_open(hdx_report *report, const hdx_inputs *inputs,
                           const hdx_destination *destination, const hdx_report_options *options,
                           uint32_t formats, hdx_error *err);

/* Commits the output if `status`, the result so far, is HDX_OK. Gives the overall result. */
hdx_status hdx_report_close(hdx_report *report, hdx_status status, hdx_error *err);

static inline bool hdx_report_is_json(const hdx_report *report)
{
    return report->options.format == HDX_REPORT_JSON;
}

/* How many of `count` rows to list. */
static inline size_t hdx_report_rows(const hdx_report *report, size_t count)
{
    return (size_t)HDX_MIN(report->options.limit, count);
}

/* Appends a line that tells how many of `count` rows were not listed, if any. */
void hdx_report_put_rest(hdx_report *report, size_t count);
