#include "runtime/record/session.h"

#include "runtime/record/contexts.h"

#include <errno.h>
#include <pthread.h>
#include <unistd.h>

enum {
    DEFAULT_DEPTH = 128,
    DEFAULT_CONTEXTS = 1 << 20,
    DEFAULT_ANNOTATIONS = 1 << 16
};

void hdx_session_lock(hdx_session *session)
{
    hdx_take_lock(&session->lock);
    (void)pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &session->cancel_state);
}

void hdx_session_unlock(hdx_session *session)
{
    int state = session->cancel_state;
    hdx_unlock(&session->lock);
    (void)pthread_setcancelstate(state, &state);
}

static hdx_status complete_options(hdx_session_options *ours, const hdx_session_options *theirs,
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
    if (!hdx_read_clock(&entry.started_at))
        return hdx_fail_system(err, errno, NULL, "read the clock");
    entry.last_seen_at = entry.started_at;
    HDX_TRY(hdx_journal_reserve(&session->journal, sizeof entry, err));
    session->entry =
        hdx_journal_add(&session->journal, HDX_ENTRY_SESSION, HDX_BYTES_OF(entry), (hdx_bytes){0});
    return HDX_OK;
}

hdx_status hdx_session_open(const hdx_env *env, const hdx_session_options *options,
                            hdx_session *session, hdx_error *err)
{
    *session = (hdx_session){0};
    HDX_TRY(complete_options(&session->options, options, err));
    const char *file = session->options.file;
    session->options.file = NULL;
    HDX_TRY(hdx_journal_open(env, file, &session->journal, err));
    return hdx_error_blame(err, begin(session, err), file);
}

void hdx_session_stop(hdx_session *session)
{
    const hdx_env *env = session->journal.env;
    hdx_session_index *index = &session->index;
    hdx_set *const sets[] = {&index->modules, &index->loaded, &index->texts, &index->labels,
                             &index->correlations};
    for (size_t i = 0; i < HDX_COUNT_OF(sets); i++)
        hdx_set_free(env, sets[i]);
    hdx_vec_free(env, &index->loaded_numbers);
    hdx_vec_free(env, &index->correlation_texts);
    hdx_contexts_free(env, &index->contexts);
    memset(index, 0, sizeof *index);
}

hdx_status hdx_session_renew(hdx_session *session, bool is_whole)
{
    if (!is_whole) {
        memset(&session->index, 0, sizeof session->index);
        memset(&session->journal.chunks, 0, sizeof session->journal.chunks);
    }
    hdx_session_stop(session);
    hdx_journal_disown(&session->journal);
    session->lock = 0;
    session->entry = NULL;
    return begin(session, NULL);
}

hdx_status hdx_session_close(hdx_session *session, hdx_error *err)
{
    hdx_session_stop(session);
    session->entry = NULL;
    return hdx_journal_close(&session->journal, err);
}

static bool reserve(hdx_session *session, size_t size)
{
    const hdx_status status = hdx_journal_reserve(&session->journal, size, NULL);
    if (status == HDX_ERR_LIMIT)
        session->entry->flags |= HDX_SESSION_FILE_WAS_FULL;
    return status == HDX_OK;
}

void *hdx_session_add(hdx_session *session, hdx_entry_kind kind, hdx_bytes head, hdx_bytes tail)
{
    return reserve(session, head.size + tail.size)
               ? hdx_journal_add(&session->journal, kind, head, tail)
               : NULL;
}

void *hdx_session_add_aligned(hdx_session *session, hdx_entry_kind kind, hdx_bytes bytes)
{
    static const uint8_t zeros[HDX_CACHE_LINE];
    if (!reserve(session, sizeof zeros + bytes.size))
        return NULL;
    const size_t lead =
        -(uintptr_t)hdx_journal_next(&session->journal) % HDX_CACHE_LINE & ~(size_t)7;
    return (uint8_t *)hdx_journal_add(&session->journal, kind, (hdx_bytes){zeros, lead}, bytes) +
           lead;
}

uint32_t hdx_session_intern(hdx_session *session, hdx_set *set, hdx_entry_kind kind, hdx_bytes key)
{
    const uint32_t known = hdx_set_find(set, key.data, key.size);
    if (known != HDX_NO_ID)
        return known + 1;
    if (!reserve(session, key.size) ||
        hdx_set_add(session->journal.env, set, key.data, key.size, NULL, NULL) != HDX_OK)
        return 0;
    (void)hdx_journal_add(&session->journal, kind, key, (hdx_bytes){0});
    return hdx_set_count(set);
}
