#include "record/session.h"

#include "record/blocks.h"

#include <errno.h>
#include <unistd.h>

enum {
    DEFAULT_DEPTH = 128,
    DEFAULT_CONTEXTS = 1 << 20,
    DEFAULT_ANNOTATIONS = 1 << 16
};

_Static_assert(sizeof(hdx_totals) + offsetof(hdx_context_key, frames) == sizeof(hdx_context_entry),
               "a context's entry is its totals and its key");

static hdx_status settle_options(hdx_session_options *ours, const hdx_session_options *theirs,
                                 hdx_error *err)
{
    HDX_TRY(hdx_options_copy(ours, sizeof *ours, theirs, err));
    if (ours->max_depth > HDX_RECORDER_MAX_DEPTH)
        return hdx_fail(err, HDX_ERR_USAGE, NULL, "a depth of %u passes the limit of %d",
                        ours->max_depth, HDX_RECORDER_MAX_DEPTH);
    if (!ours->max_depth)
        ours->max_depth = DEFAULT_DEPTH;
    if (!ours->max_contexts)
        ours->max_contexts = DEFAULT_CONTEXTS;
    if (!ours->max_annotations)
        ours->max_annotations = DEFAULT_ANNOTATIONS;
    return HDX_OK;
}

static hdx_status begin(hdx_session *session, hdx_error *err)
{
    hdx_session_entry entry = {.process = (uint64_t)getpid(),
                               .flags = session->options.sample_bytes ? HDX_SESSION_SAMPLED : 0};
    if (!hdx_recording_now(&entry.started_at))
        return hdx_fail_system(err, errno, NULL, "read the clock");
    entry.last_seen_at = entry.started_at;
    HDX_TRY(hdx_blocks_open(session, err));
    HDX_TRY(hdx_journal_reserve(&session->journal, hdx_entry_room(sizeof entry), err));
    session->entry =
        hdx_journal_add(&session->journal, HDX_ENTRY_SESSION, HDX_BYTES_OF(entry), (hdx_bytes){0});
    return HDX_OK;
}

hdx_status hdx_session_open(const hdx_env *env, const hdx_session_options *options,
                            hdx_session *session, hdx_error *err)
{
    *session = (hdx_session){0};
    HDX_TRY(settle_options(&session->options, options, err));
    const char *file = session->options.file;
    session->options.file = NULL;
    HDX_TRY(hdx_journal_open(env, file, &session->journal, err));
    return hdx_error_blame(err, begin(session, err), file);
}

static void free_index(hdx_session *session)
{
    const hdx_env *env = session->journal.env;
    hdx_session_index *index = &session->index;
    hdx_set *const sets[] = {&index->modules, &index->texts, &index->labels, &index->correlations,
                             &index->contexts};
    for (size_t i = 0; i < HDX_COUNT_OF(sets); i++)
        hdx_set_free(env, sets[i]);
    hdx_vec_free(env, &index->correlation_texts);
    hdx_vec_free(env, &index->context_offsets);
    hdx_free(env, index->blocks.buckets);
    *index = (hdx_session_index){0};
}

hdx_status hdx_session_renew(hdx_session *session, hdx_error *err)
{
    free_index(session);
    hdx_journal_disown(&session->journal);
    session->entry = 0;
    return begin(session, err);
}

void hdx_session_stop(hdx_session *session)
{
    hdx_blocks_end_all(session, hdx_session_entry_of(session)->last_seen_at);
    free_index(session);
}

hdx_status hdx_session_close(hdx_session *session, hdx_error *err)
{
    free_index(session);
    session->entry = 0;
    return hdx_journal_close(&session->journal, err);
}

/* Adds an entry and its member of `set`, or neither. Gives the entry's offset, or 0. */
static size_t add_entry(hdx_session *session, hdx_set *set, hdx_entry_kind kind, hdx_bytes head,
                        hdx_bytes key)
{
    hdx_journal *journal = &session->journal;
    if (hdx_journal_reserve(journal, hdx_entry_room(head.size + key.size), NULL) != HDX_OK ||
        hdx_set_add(journal->env, set, key.data, key.size, NULL, NULL) != HDX_OK)
        return 0;
    return hdx_journal_add(journal, kind, head, key);
}

uint32_t hdx_session_intern(hdx_session *session, hdx_set *set, hdx_entry_kind kind, hdx_bytes key)
{
    const uint32_t known = hdx_set_find(set, key.data, key.size);
    if (known != HDX_NO_ID)
        return known + 1;
    return add_entry(session, set, kind, (hdx_bytes){key.data, 0}, key) ? hdx_set_count(set) : 0;
}

uint32_t hdx_session_find_context(hdx_session *session, const hdx_context_key *key, size_t depth)
{
    hdx_set *contexts = &session->index.contexts;
    const hdx_bytes bytes = {(const uint8_t *)key,
                             offsetof(hdx_context_key, frames) + depth * sizeof *key->frames};
    const uint32_t known = hdx_set_find(contexts, bytes.data, bytes.size);
    if (known != HDX_NO_ID)
        return known + 1;

    static const hdx_totals none;
    hdx_u64_vec *offsets = &session->index.context_offsets;
    if (offsets->count >= session->options.max_contexts ||
        hdx_vec_reserve(session->journal.env, offsets, offsets->count + 1, NULL) != HDX_OK)
        return 0;
    const size_t offset =
        add_entry(session, contexts, HDX_ENTRY_CONTEXT, HDX_BYTES_OF(none), bytes);
    if (!offset)
        return 0;
    offsets->items[offsets->count++] = offset;
    return hdx_set_count(contexts);
}
