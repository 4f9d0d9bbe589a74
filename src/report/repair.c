/* The entry point of a repair. It opens the report, and lets the kind of profile do the rest. */
#include "report/samples/repair.h"

#include "input/inputs.h"
#include "report/heap/reports.h"

hdx_status hdx_repair(const hdx_inputs *inputs, const hdx_inputs *build,
                      const hdx_destination *destination, const hdx_repair_options *options,
                      hdx_repair_summary *summary, hdx_error *err)
{
    hdx_repair_options ours;
    hdx_destination to;
    HDX_TRY(hdx_options_copy(&ours, sizeof ours, options, err));
    HDX_TRY(hdx_options_copy(&to, sizeof to, destination, err));
    HDX_TRY(hdx_guard_merged_output(inputs, &to, err));
    HDX_TRY(hdx_guard_output(build, &to, err));
    hdx_report report;
    hdx_status status = ours.report ? hdx_report_open(&report, inputs, ours.report,
                                                      ours.report_options, HDX_FORMATS_TO_READ, err)
                                    : HDX_OK;
    if (status == HDX_OK)
        status = (hdx_begins_with_samples(inputs) ? hdx_repair_samples : hdx_heap_repair)(
            inputs, build, &to, &ours, ours.report ? &report : NULL, summary, err);
    return ours.report ? hdx_report_close(&report, status, err) : status;
}
