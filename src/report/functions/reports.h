/* The reports on counters and samples. Each writes into a report that is open. */
#pragma once

#include "report/functions/source.h"

hdx_status hdx_functions_top(hdx_report *report, hdx_function_source *source, hdx_error *err);

/* These two fill in their members of `summary`. */
hdx_status hdx_functions_diff(hdx_report *report, hdx_function_source *before,
                              hdx_function_source *after, hdx_diff_summary *summary,
                              hdx_error *err);
hdx_status hdx_functions_check(hdx_report *report, hdx_function_source *source,
                               const hdx_inputs *inputs, hdx_build *build,
                               hdx_check_summary *summary, hdx_error *err);

hdx_status hdx_functions_export(hdx_report *report, hdx_function_source *source, hdx_error *err);

/* `before` is NULL unless it is a comparison. */
hdx_status hdx_functions_page(hdx_report *report, hdx_function_source *before,
                              hdx_function_source *after, double similarity, hdx_error *err);
