/* The layouts of the binaries that were met last, by a hash of all that they are made from. Threads
   may share it. */
#pragma once

#include "counters/raw_signature.h"
#include "counters/raw_sums.h"

#include <pthread.h>
#include <sys/queue.h>

typedef struct hdx_shared_layout {
    hdx_profraw_layout layout;
    hdx_profraw_signature signature;
    size_t holders, size;
    TAILQ_ENTRY(hdx_shared_layout) in_cache;

    /* For whoever may change the store. It gets the sums when the layout leaves the cache. */
    bool is_cached;
    hdx_profraw_sums sums;
} hdx_shared_layout;

typedef struct hdx_layout_cache {
    const hdx_env *env;
    hdx_pgo_store *store;
    pthread_mutex_t lock;
    TAILQ_HEAD(hdx_layout_queue, hdx_shared_layout) by_use; /* the last used first */
    size_t size, count;
} hdx_layout_cache;

/* It must not move afterwards. */
void hdx_layout_cache_init(hdx_layout_cache *cache, hdx_pgo_store *store);

/* Leaves an empty one, and a store that has all counts. */
void hdx_layout_cache_clear(hdx_layout_cache *cache);

/* Gives the bound layout with this signature, or else an empty one that is not in the cache yet, or
   NULL if memory runs out. The caller lets go of either. */
hdx_shared_layout *hdx_layout_cache_take(hdx_layout_cache *cache, hdx_profraw_signature signature);
void hdx_layout_cache_let_go(hdx_layout_cache *cache, hdx_shared_layout *layout);

/* Adds a layout that has just been bound. It may change the store. */
void hdx_layout_cache_add(hdx_layout_cache *cache, hdx_shared_layout *layout, size_t sums_size);
