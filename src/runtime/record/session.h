/* One session: its journal, and the indexes into it that are needed while it runs. What cannot be
   stored, at a cap or for lack of room, is counted as dropped. */
#pragma once

#include "base/set.h"
#include "runtime/record/journal.h"
#include "runtime/record/lock.h"

#include <heapdex/record.h>

/* See runtime/record/contexts.h. */
typedef struct hdx_contexts {
    struct hdx_context_table *table;
    hdx_context_entry **segments[25];
    uint32_t count;
} hdx_contexts;

/* See runtime/record/heap.h for these two. */
typedef union hdx_heap_size {
    struct {
        uint64_t live, peak;
    };
    __extension__ unsigned __int128 both;
} hdx_heap_size;

typedef struct hdx_timeline {
    uint64_t next_look_at, next_moment_at;
    unsigned doublings;
    size_t count;
    hdx_moment_entry *moments[HDX_MAX_MOMENTS]; /* in order of time, and then the unused ones */
} hdx_timeline;

/* A member's number in each of the sets of entries is one less than that of its entry. */
typedef struct hdx_session_index {
    _Alignas(HDX_CACHE_LINE) hdx_heap_size size; /* every report writes to this line */
    hdx_block_entry *bundles; /* of unused entries: see runtime/record/blocks.c */
    hdx_set modules;
    hdx_set loaded; /* what tells apart the modules in memory */
    hdx_u32_vec loaded_numbers;
    hdx_set texts;
    hdx_set labels;
    hdx_set correlations;
    hdx_u32_vec correlation_texts;
    hdx_contexts contexts;
    hdx_timeline timeline;
} hdx_session_index;

typedef struct hdx_session {
    hdx_session_index index;
    hdx_session_options options; /* with the defaults filled in, and without `file` */
    hdx_session_entry *entry;    /* NULL if it has none */
    hdx_journal journal;

    /* For adding to the journal or an index, and for calling the allocator. */
    hdx_lock lock;
    int cancel_state; /* of the thread that holds it */
} hdx_session;

/* The caller's allocator may have a point of cancellation, so that is held off meanwhile. */
void hdx_session_lock(hdx_session *session);
void hdx_session_unlock(hdx_session *session);

/* After any result, the session is to be closed. */
hdx_status hdx_session_open(const hdx_env *env, const hdx_session_options *options,
                            hdx_session *session, hdx_error *err);

/* In a child of fork(): forgets what the parent recorded, and begins again. Unless `is_whole`, a
   thread was changing the session, whose memory then cannot be freed. */
hdx_status hdx_session_renew(hdx_session *session, bool is_whole);

/* Frees all but the journal. */
void hdx_session_stop(hdx_session *session);

/* Also takes one that is all zeros, and leaves one. */
hdx_status hdx_session_close(hdx_session *session, hdx_error *err);

/* These want the lock. */

/* Adds an entry as hdx_journal_add() does, or gives NULL if there is no room. */
void *hdx_session_add(hdx_session *session, hdx_entry_kind kind, hdx_bytes head, hdx_bytes tail);

/* The same for `bytes` that are to begin a cache line. Zeros go before them in the entry. */
void *hdx_session_add_aligned(hdx_session *session, hdx_entry_kind kind, hdx_bytes bytes);

/* Finds or adds the entry with the bytes `key`, of which `set` is the index. Gives its number, or
   0 if there is no room. */
uint32_t hdx_session_intern(hdx_session *session, hdx_set *set, hdx_entry_kind kind, hdx_bytes key);
