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

/* Shelf N holds the entries from number 2^N * HDX_FIRST_SHELF - HDX_FIRST_SHELF + 1 on. */
#define HDX_FIRST_SHELF UINT64_C(256)

static inline unsigned hdx_shelf_of(uint32_t number)
{
    return 63 - (unsigned)__builtin_clzll((number - 1) / HDX_FIRST_SHELF + 1);
}

static inline hdx_context_entry **hdx_context_place(const hdx_contexts *contexts, uint32_t number)
{
    const unsigned shelf = hdx_shelf_of(number);
    return &contexts->shelves[shelf][number - 1 + HDX_FIRST_SHELF - (HDX_FIRST_SHELF << shelf)];
}

void hdx_contexts_free(const hdx_env *env, hdx_contexts *contexts);
