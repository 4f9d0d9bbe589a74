/* The heap of a recorded profile over time, with its largest sites. A moment lists only its largest
   stacks, so more is known of the peak and of the end from `sites`: a ranking by site of
   all the samples of a named view, if that has a timeline. */
#pragma once

#include "report/heap/ranking.h"

static inline bool hdx_has_timeline(const hdx_view *view)
{
    return hdx_set_count(&view->catalog->timeline) != 0;
}

/* Adds a sample to `sites`, if there is a timeline that needs it. */
static inline hdx_status hdx_timeline_note(hdx_ranking *sites, const hdx_stack_sum *sample,
                                           hdx_error *err)
{
    uint32_t row;
    return hdx_has_timeline(sites->view) ? hdx_ranking_add(sites, sample, &row, err) : HDX_OK;
}

/* The member "timeline": the processes with the highest peaks, the highest first. */
hdx_status hdx_timeline_json(hdx_json *json, const hdx_ranking *sites, hdx_error *err);

/* A table for the first of those, if there is one. */
hdx_status hdx_timeline_print(hdx_report *report, const hdx_ranking *sites, hdx_error *err);
