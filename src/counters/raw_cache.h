/* The layouts of the binaries that were met last, by a hash of all that they are made from. Threads
   may share it. */
#pragma once

#include "counters/raw_layout.h"

#include <pthread.h>
#include <sys/queue.h>

typedef struct hdx_profraw_signature {
    uint64_t words[2];
} hdx_profraw_signature;

typedef struct hdx_shared_layout {
    hdx_profraw_layout layout;
    hdx_profraw_signature signature;
    size_t holders;
    TAILQ_ENTRY(hdx_shared_layout) in_cache;
} hdx_shared_layout;

typedef struct hdx_layout_cache {
    const hdx_env *env;
    pthread_mutex_t lock;
    TAILQ_HEAD(hdx_layout_queue, hdx_shared_layout) by_use; /* the last used first */
    size_t size, count;
} hdx_layout_cache;

/* It must not move afterwards. */
void hdx_layout_cache_init(hdx_layout_cache *cache, const hdx_env *env);

/* Leaves an empty one. */
void hdx_layout_cache_clear(hdx_layout_cache *cache);

/* Gives the bound layout with this signature, or else an empty one that is not in the cache yet, or
   NULL if memory runs out. The caller lets go of either. */
hdx_shared_layout *hdx_layout_cache_take(hdx_layout_cache *cache, hdx_profraw_signature signature);
void hdx_layout_cache_let_go(hdx_layout_cache *cache, hdx_shared_layout *layout);

/* Adds a layout that has just been bound. */
void hdx_layout_cache_add(hdx_layout_cache *cache, hdx_shared_layout *layout);
