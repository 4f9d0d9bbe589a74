/* Reads a raw file of counters in two steps, each on any thread and through small windows. The
   first checks all of it; the second adds it, and fails only if the machine does. So a file that is
   damaged, however late, leaves no trace. */
#pragma once

#include "counters/raw/cache.h"

/* No program counts this far, unless the optimizer has folded a loop. */
#define HDX_PROFRAW_MAX_PLAUSIBLE_COUNT (UINT64_C(1) << 56)

typedef struct hdx_profraw_held_run {
    hdx_profraw_run run;
    hdx_profraw_binary *binary;
} hdx_profraw_held_run;

/* Set the first three members, and zero the rest. */
typedef struct hdx_profraw_file {
    hdx_profraw_cache *cache;
    const hdx_file *file;
    bool may_wait;

    hdx_pgo_metadata metadata; /* the weight of its trace is 1; the cache has the vtables' names */
    uint32_t version;          /* the highest */
    bool has_repeat;           /* a site lists a size twice */
    uint64_t turn;             /* which the runs of its first binary share */

    HDX_VEC(hdx_profraw_held_run) runs;
    HDX_VEC(hdx_profraw_mark) calls; /* each function's first, with its time as the place */
    uint8_t *room;
} hdx_profraw_file;

/* With `may_wait`, it gives HDX_END if the cache is full for the file. After any result, `raw` is
   to be freed. */
hdx_status hdx_profraw_read(hdx_profraw_file *raw, hdx_error *err);

/* `*implausible` is the largest count if that is implausible, and else 0. */
hdx_status hdx_profraw_add(hdx_profraw_file *raw, uint64_t weight, uint64_t *implausible,
                           hdx_error *err);

void hdx_profraw_free(hdx_profraw_file *raw);
