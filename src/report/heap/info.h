/* What `info` tells of a heap profile: how it came to be, its totals, and at which thresholds clang
   would find anything cold. */
#pragma once

#include "report/heap/ranking.h"

enum {
    HDX_LADDER_RUNGS = 7
};

typedef struct hdx_heap_info {
    hdx_view view;
    const hdx_reader_info *file;
    hdx_ranking sites; /* for the timeline */
    uint64_t stacks;
    uint64_t cold_bytes[HDX_LADDER_RUNGS], cold_contexts[HDX_LADDER_RUNGS];
    double longest_lifetime; /* of a stack's allocations on average, in milliseconds */
} hdx_heap_info;

/* Reads the profile. After any result, `info` is to be closed. */
hdx_status hdx_heap_info_open(hdx_heap_info *info, hdx_report *report, const hdx_heap_input *input,
                              hdx_error *err);
void hdx_heap_info_close(hdx_heap_info *info);

hdx_status hdx_heap_info_json(const hdx_heap_info *info, hdx_json *json, hdx_error *err);

/* The same members, but for "build_ids", of a heap profile that was not read or is not there. */
void hdx_heap_info_json_absent(hdx_json *json, bool is_there);

void hdx_heap_info_facts(const hdx_heap_info *info, hdx_buffer *out);
hdx_status hdx_heap_info_tables(const hdx_heap_info *info, hdx_report *report, hdx_error *err);
