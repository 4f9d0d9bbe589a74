/* The exports that have files of their own. Each reads a named view to its end. */
#pragma once

#include "report/heap/print.h"

hdx_status hdx_export_pprof(hdx_report *report, hdx_view *view, hdx_error *err);
hdx_status hdx_export_page(hdx_report *report, hdx_view *view, hdx_error *err);

/* Two views with their blame assigned, which have not been read. */
typedef struct hdx_page_sides {
    hdx_view *before, *after;
    uint64_t runs_before, runs_after;
} hdx_page_sides;

hdx_status hdx_compare_on_page(hdx_report *report, const hdx_page_sides *sides, hdx_error *err);
