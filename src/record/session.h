/* One session: its journal, and the indexes into it that are needed while it runs. The recorder's
   lock guards it. What cannot be stored, at a cap or for lack of room, is counted as dropped. */
#pragma once

#include "base/set.h"
#include "record/journal.h"

#include <heapdex/record.h>

/* Live blocks by address. Lists are linked through the entries' `next`, by offset. */
typedef struct hdx_blocks {
    uint64_t *buckets;
    unsigned bucket_bits;
    size_t count;
    size_t spare; /* the list of unused entries */
} hdx_blocks;

/* A member's number in each of these sets is one less than that of its entry. */
typedef struct hdx_session_index {
    hdx_set modules;
    hdx_set texts;
    hdx_set labels;
    hdx_set correlations;
    hdx_u32_vec correlation_texts;
    hdx_set contexts;
    hdx_u64_vec context_offsets;
    hdx_blocks blocks;
} hdx_session_index;

typedef struct hdx_session {
    hdx_session_options options; /* with the defaults filled in, and without `file` */
    hdx_journal journal;
    size_t entry; /* the offset of its hdx_session_entry, or 0 if it has none */
    hdx_session_index index;
} hdx_session;

/* What makes a context: the end of its entry, and its frames. */
typedef struct hdx_context_key {
    uint64_t label, text, correlation;
    uint64_t frames[HDX_RECORDER_MAX_DEPTH];
} hdx_context_key;

static inline hdx_session_entry *hdx_session_entry_of(const hdx_session *session)
{
    return hdx_journal_at(&session->journal, session->entry);
}

/* After any result, the session is to be closed. */
hdx_status hdx_session_open(const hdx_env *env, const hdx_session_options *options,
                            hdx_session *session, hdx_error *err);

/* In a child of fork(): forgets what the parent recorded, and begins again. */
hdx_status hdx_session_renew(hdx_session *session, hdx_error *err);

/* Ends the lives of all blocks at `last_seen_at`, and frees all but the journal. */
void hdx_session_stop(hdx_session *session);

/* Also takes one that is all zeros, and leaves one. */
hdx_status hdx_session_close(hdx_session *session, hdx_error *err);

/* Finds or adds the entry with the bytes `key`, of which `set` is the index. Gives its number, or
   0 if there is no room. */
uint32_t hdx_session_intern(hdx_session *session, hdx_set *set, hdx_entry_kind kind, hdx_bytes key);

/* Gives the context's number, or 0. */
uint32_t hdx_session_find_context(hdx_session *session, const hdx_context_key *key, size_t depth);
