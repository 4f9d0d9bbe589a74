/* The reports of the API. Each opens the output, and lets the kind of profile write into it. */
#include "report/heap/reports.h"

#include "input/inputs.h"

hdx_status hdx_report_top(const hdx_inputs *inputs, const hdx_destination *destination,
                          const hdx_report_options *options, hdx_error *err)
{
    hdx_report report;
    hdx_status status =
        hdx_report_open(&report, inputs, destination, options, HDX_FORMATS_TO_READ, err);
    if (status == HDX_OK)
        status = hdx_heap_top(&report, inputs, err);
    return hdx_report_close(&report, status, err);
}

hdx_status hdx_report_diff(const hdx_inputs *before, const hdx_inputs *after,
                           const hdx_destination *destination, const hdx_report_options *options,
                           hdx_diff_summary *summary, hdx_error *err)
{
    HDX_TRY(hdx_guard_output(before, destination, err));
    hdx_report report;
    hdx_status status = hdx_report_open(&report, after, destination, options,
                                        HDX_FORMATS_TO_READ | 1 << HDX_REPORT_HTML, err);
    if (status == HDX_OK)
        status = hdx_heap_diff(&report, before, after, summary, err);
    return hdx_report_close(&report, status, err);
}

hdx_status hdx_report_check(const hdx_inputs *inputs, const hdx_inputs *build,
                            const hdx_destination *destination, const hdx_report_options *options,
                            hdx_check_summary *summary, hdx_error *err)
{
    hdx_report report;
    hdx_status status =
        hdx_report_open(&report, inputs, destination, options, HDX_FORMATS_TO_READ, err);
    if (status == HDX_OK)
        status = hdx_heap_check(&report, inputs, build, summary, err);
    return hdx_report_close(&report, status, err);
}

hdx_status hdx_report_export(const hdx_inputs *inputs, const hdx_destination *destination,
                             const hdx_report_options *options, hdx_error *err)
{
    hdx_report report;
    hdx_status status =
        hdx_report_open(&report, inputs, destination, options, HDX_FORMATS_TO_EXPORT, err);
    if (status == HDX_OK)
        status = hdx_heap_export(&report, inputs, err);
    return hdx_report_close(&report, status, err);
}
