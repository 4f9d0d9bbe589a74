/* The reports on a heap profile. Each writes into a report that is open. */
#pragma once

#include "report/heap/view.h"
#include "report/print/report.h"

#include <heapdex/repair.h>

hdx_status hdx_heap_top(hdx_report *report, const hdx_heap_input *input, hdx_error *err);
hdx_status hdx_heap_diff(hdx_report *report, const hdx_heap_input *before,
                         const hdx_heap_input *after, hdx_diff_summary *summary, hdx_error *err);
hdx_status hdx_heap_check(hdx_report *report, const hdx_heap_input *input, const hdx_inputs *build,
                          hdx_check_summary *summary, hdx_error *err);
hdx_status hdx_heap_export(hdx_report *report, const hdx_heap_input *input, hdx_error *err);

/* The options are whole, and the destination is guarded. Here `report` may be NULL. */
hdx_status hdx_heap_repair(const hdx_inputs *inputs, const hdx_inputs *build,
                           const hdx_destination *destination, const hdx_repair_options *options,
                           hdx_report *report, hdx_repair_summary *summary, hdx_error *err);
