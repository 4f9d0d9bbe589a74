/* A list of inputs, opened once for whichever kinds of profile it turns out to have. */
#pragma once

#include "report/functions/source.h"
#include "report/heap/view.h"

#define HDX_HEAP_BIT HDX_KIND_BIT(HDX_KIND_HEAP)

/* All zeros is a closed one. */
typedef struct hdx_profile {
    hdx_heap_input heap;
    hdx_reader *reader;
    uint32_t kinds;                 /* those that it has and the report is to tell of */
    hdx_function_source *functions; /* if counters or samples are among them */
} hdx_profile;

/* Fails if the report's options leave no kind. With `is_for_info`, it takes a profile of no kind,
   and the reader tells of the heap profile too. After any result, the profile is to be closed. */
hdx_status hdx_profile_open(hdx_profile *profile, hdx_report *report, const hdx_inputs *inputs,
                            bool is_for_info, hdx_error *err);
void hdx_profile_close(hdx_profile *profile);

/* For messages: the path of a lone input, or NULL. */
const char *hdx_profile_name(const hdx_profile *profile);

/* The first kind of a mask, as in "a heap profile". */
const char *hdx_kind_phrase(uint32_t kinds);

/* Counters or samples, whichever the mask has; or NULL. */
const hdx_function_kind *hdx_function_kind_of(uint32_t kinds);
