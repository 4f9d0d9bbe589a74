/* A session's contexts. Finding one takes no lock: what a table outgrows stays until the stop. */
#pragma once

#include "runtime/record/session.h"

/* What makes a context. Its entry ends with the same bytes as this. */
typedef struct hdx_context_key {
    size_t depth;
    hdx_context_identity identity;
    uint64_t frames[HDX_RECORDER_MAX_DEPTH];
} hdx_context_key;

/* Finds or adds the context. Gives its number, or 0 at the cap and if there is no room. */
uint32_t hdx_context_number(hdx_session *session, const hdx_context_key *key);

/* Segment N holds the entries from number 2^N * HDX_FIRST_SEGMENT - HDX_FIRST_SEGMENT + 1 on. */
#define HDX_FIRST_SEGMENT UINT64_C(256)

static inline unsigned hdx_segment_of(uint32_t number)
{
    return 63 - (unsigned)__builtin_clzll((number - 1) / HDX_FIRST_SEGMENT + 1);
}

static inline hdx_context_entry **hdx_context_place(const hdx_contexts *contexts, uint32_t number)
{
    const unsigned segment = hdx_segment_of(number);
    return &contexts->segments[segment]
                              [number - 1 + HDX_FIRST_SEGMENT - (HDX_FIRST_SEGMENT << segment)];
}

void hdx_contexts_free(const hdx_env *env, hdx_contexts *contexts);
