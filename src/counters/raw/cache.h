/* The binaries that were met last, each with its layout and the sum of its runs. Those sums go to a
   sink when the binary has to make room, or at the end. Threads may share it. */
#pragma once

#include "counters/raw/signature.h"
#include "counters/raw/sums.h"

typedef struct hdx_profraw_binary {
    hdx_profraw_layout layout;
    hdx_profraw_sums *sums; /* NULL if there is no room: each run then goes to the sink by itself */
    uint64_t size;
    size_t holders;
    uint32_t number;
    bool has_runs;
    struct hdx_profraw_binary *older, *newer;
} hdx_profraw_binary;

/* Set the first six members, and zero the rest. */
typedef struct hdx_profraw_cache {
    const hdx_env *env;
    hdx_spool *spool;
    const hdx_binaries *binaries; /* for profiles that leave their records there */
    hdx_pgo_sink *sink;
    uint64_t room;        /* the most memory for sums; with 0 there are none */
    pthread_mutex_t lock; /* held during each call of the sink */

    bool is_bare; /* its layouts are; this too may be set */

    hdx_profraw_names names;
    hdx_set vtable_names; /* of the binaries that have had a run added */
    hdx_set headers;      /* the short signatures of all binaries so far */
    hdx_set signatures;
    HDX_VEC(hdx_profraw_binary *) known; /* numbered as `signatures`; NULL once it has left */
    hdx_profraw_binary *oldest, *newest;
    uint64_t size;
    uint64_t largest_process; /* the size of the binaries of one file that has several */
} hdx_profraw_cache;

/* Whether a profile with this short signature would push other binaries out. Those may have more
   runs to come, so it had better wait until they are done. */
bool hdx_profraw_cache_is_full_for(hdx_profraw_cache *cache, const hdx_profraw_profile *profile,
                                   hdx_profraw_signature header);

/* Gives the binary of a profile, for the caller to let go of. Its layout is read if it is new,
   while other threads wait: most of them are after the same. */
hdx_status hdx_profraw_cache_take(hdx_profraw_cache *cache, const hdx_profraw_profile *profile,
                                  hdx_profraw_signature header, hdx_profraw_signature whole,
                                  hdx_profraw_binary **out, hdx_error *err);

/* `process_size` is the size of all binaries that the caller held for one file, or 0. */
void hdx_profraw_cache_let_go(hdx_profraw_cache *cache, hdx_profraw_binary *binary,
                              uint64_t process_size);

/* As hdx_profraw_sums_add(). */
hdx_status hdx_profraw_cache_add(hdx_profraw_cache *cache, hdx_profraw_binary *binary,
                                 const hdx_profraw_run *run, uint64_t weight, uint8_t *room,
                                 uint64_t *bound, hdx_error *err);

/* Hands the sums of all binaries that nobody holds to the sink, and forgets the names. */
hdx_status hdx_profraw_cache_empty(hdx_profraw_cache *cache, hdx_error *err);

void hdx_profraw_cache_free(hdx_profraw_cache *cache);
