/* The reports on a heap profile. Each writes into a report that is open; `summary` may be NULL. */
#pragma once

#include "report/print/report.h"

hdx_status hdx_heap_top(hdx_report *report, const hdx_inputs *inputs, hdx_error *err);
hdx_status hdx_heap_diff(hdx_report *report, const hdx_inputs *before, const hdx_inputs *after,
                         hdx_diff_summary *summary, hdx_error *err);
hdx_status hdx_heap_check(hdx_report *report, const hdx_inputs *inputs, const hdx_inputs *build,
                          hdx_check_summary *summary, hdx_error *err);
hdx_status hdx_heap_export(hdx_report *report, const hdx_inputs *inputs, hdx_error *err);
