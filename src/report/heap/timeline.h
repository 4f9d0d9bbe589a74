/* The heap of a recorded profile over time, with its largest sites. The view must be named. */
#pragma once

#include "report/heap/print.h"

static inline bool hdx_has_timeline(const hdx_view *view)
{
    return hdx_set_count(&view->catalog->timeline) != 0;
}

/* The member "timeline": the processes with the highest peaks, the highest first. */
hdx_status hdx_timeline_json(hdx_json *json, const hdx_view *view, hdx_error *err);

/* A table for the first of those, if there is one. */
hdx_status hdx_timeline_print(hdx_report *report, const hdx_view *view, hdx_error *err);
