/* Reads a raw file of counters in two steps. The first checks all of it and may run on any thread;
   the second adds it to the store, and can fail only for lack of memory. So a file that is damaged,
   however late, leaves no trace. */
#pragma once

#include "binary/binaries.h"
#include "counters/raw_cache.h"

/* One profile of the file. */
typedef struct hdx_profraw_run {
    hdx_profraw_profile profile;
    hdx_shared_layout *shared;
    uint64_t bound; /* from hdx_profraw_bound() */
} hdx_profraw_run;

/* One thread's room for one file after another. Set `cache` and `binaries`, and zero the rest. */
typedef struct hdx_profraw_file {
    hdx_layout_cache *cache;
    const hdx_binaries *binaries; /* for profiles that leave their records there */

    HDX_VEC(uint8_t) bytes;
    HDX_VEC(hdx_profraw_run) runs;
    hdx_pgo_sites sites;             /* of all runs, with names in place of addresses */
    HDX_VEC(hdx_profraw_mark) calls; /* each function's first, with its time as the place */
    uint64_t kind;
    uint32_t version; /* the highest */
} hdx_profraw_file;

hdx_status hdx_profraw_read(hdx_profraw_file *raw, const hdx_file *file, hdx_error *err);

/* Calls on one store must not overlap. */
hdx_status hdx_profraw_commit(hdx_profraw_file *raw, hdx_pgo_store *store, uint64_t weight,
                              hdx_error *err);

void hdx_profraw_free(hdx_profraw_file *raw);
