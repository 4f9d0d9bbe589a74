/* The exports that have files of their own. Each reads the report's named view to its end. */
#pragma once

#include "report/report.h"

hdx_status hdx_export_pprof(hdx_report *report, hdx_error *err);
hdx_status hdx_export_page(hdx_report *report, hdx_error *err);
