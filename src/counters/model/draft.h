/* The room for one record that is being read. All zeros is an empty one. */
#pragma once

#include "base/vec.h"

#include <heapdex/counters.h>

/* The sites of records, back to back. All zeros is an empty one. */
typedef struct hdx_pgo_sites {
    hdx_u32_vec sizes; /* how many values each has */
    HDX_VEC(hdx_pgo_value) values;
} hdx_pgo_sites;

void hdx_pgo_sites_free(const hdx_env *env, hdx_pgo_sites *sites);

typedef struct hdx_pgo_draft {
    hdx_pgo_record record; /* the reader sets its hash, and the rest as far as it knows it */
    unsigned flags;        /* for hdx_pgo_function_add() */
    hdx_u64_vec counters;
    HDX_VEC(uint8_t) bitmap;
    hdx_pgo_sites sites;
    uint32_t site_counts[HDX_PGO_VALUE_KINDS];
    HDX_VEC(hdx_pgo_site) views;
} hdx_pgo_draft;

static inline void hdx_pgo_draft_begin(hdx_pgo_draft *draft)
{
    draft->counters.count = draft->bitmap.count = 0;
    draft->sites.sizes.count = draft->sites.values.count = 0;
    draft->site_counts[0] = draft->site_counts[1] = draft->site_counts[2] = 0;
}

/* Points `record` at the vectors. */
hdx_status hdx_pgo_draft_finish(const hdx_env *env, hdx_pgo_draft *draft, hdx_error *err);
void hdx_pgo_draft_free(const hdx_env *env, hdx_pgo_draft *draft);
