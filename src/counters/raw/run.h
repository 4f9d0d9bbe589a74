/* One profile of a raw file, once it has been checked. Its values are in memory; its counters,
   which cannot be wrong, stay in the file until they are added. */
#pragma once

#include "counters/raw/layout.h"

typedef struct hdx_profraw_run {
    hdx_profraw_profile profile;
    const hdx_profraw_layout *layout;
    hdx_pgo_sites sites; /* with GUIDs in place of addresses */
    bool has_repeat;     /* a site lists a size twice */
} hdx_profraw_run;

/* Reads the value profiles, at which `in` stands. `base` is the first address of a function. */
hdx_status hdx_profraw_read_values(hdx_profraw_run *run, hdx_scanner *in, uint64_t base,
                                   hdx_error *err);

/* Hands the run's records to a sink one by one, in the order of the file. */
hdx_status hdx_profraw_run_emit(const hdx_profraw_run *run, uint64_t weight, hdx_pgo_sink *sink,
                                hdx_error *err);

/* The largest counter of any function. */
hdx_status hdx_profraw_run_largest(const hdx_profraw_run *run, uint64_t *largest, hdx_error *err);

/* A counter of one byte is 0 if its block ran. */
static inline uint64_t hdx_profraw_count(const hdx_profraw_dialect *dialect, const uint8_t *at)
{
    return dialect->counter_size == 1 ? *at == 0 : hdx_load_ordered(at, 8, dialect->order);
}

/* The room for the sites of one entry after another. */
typedef HDX_VEC(hdx_pgo_site) hdx_profraw_views;

/* Points the entry's record at room for its sites, which are `*count` in all, for the caller to
 * fill. */
hdx_status hdx_profraw_make_views(const hdx_env *env, hdx_profraw_views *views,
                                  hdx_pgo_record *record, size_t *count, hdx_error *err);
