#include "runtime/record/annotations.h"

static bool is_at_cap(const hdx_session *session)
{
    const hdx_session_index *index = &session->index;
    return hdx_set_count(&index->labels) + hdx_set_count(&index->correlations) >=
           session->options.max_annotations;
}

/* Gives the text's number, or 0. At the cap, no text is added. */
static uint32_t find_text(hdx_session *session, const char *text)
{
    const hdx_bytes key = {(const uint8_t *)text, strnlen(text, HDX_RECORDER_MAX_TEXT)};
    if (is_at_cap(session))
        return hdx_set_find(&session->index.texts, key.data, key.size) + 1;
    return hdx_session_intern(session, &session->index.texts, HDX_ENTRY_TEXT, key);
}

static uint32_t find_label(hdx_session *session, uint32_t parent, const char *text)
{
    const hdx_label_entry label = {parent, find_text(session, text)};
    hdx_set *labels = &session->index.labels;
    if (!label.text)
        return 0;
    if (is_at_cap(session))
        return hdx_set_find(labels, &label, sizeof label) + 1;
    return hdx_session_intern(session, labels, HDX_ENTRY_LABEL, HDX_BYTES_OF(label));
}

void hdx_annotations_push(hdx_session *session, hdx_pushes *pushes, const char *text)
{
    const bool may_nest = !pushes->dropped && pushes->depth < HDX_RECORDER_MAX_NESTING;
    const uint32_t label = may_nest ? find_label(session, pushes->label, text) : 0;
    if (label) {
        pushes->label = label;
        pushes->depth++;
    } else {
        pushes->dropped++;
        session->entry->dropped_annotations++;
    }
}

void hdx_annotations_pop(const hdx_session *session, hdx_pushes *pushes)
{
    if (pushes->dropped) {
        pushes->dropped--;
    } else if (pushes->label) {
        const hdx_label_entry *labels = hdx_set_array(&session->index.labels, hdx_label_entry);
        pushes->label = (uint32_t)labels[pushes->label - 1].parent;
        pushes->depth--;
    }
}

static bool add_correlation(hdx_session *session, uint64_t id, const char *text)
{
    hdx_journal *journal = &session->journal;
    hdx_u32_vec *texts = &session->index.correlation_texts;
    const hdx_correlation_entry entry = {id, find_text(session, text)};
    if (!entry.text || hdx_vec_reserve(journal->env, texts, texts->count + 1, NULL) != HDX_OK ||
        hdx_journal_reserve(journal, sizeof entry, NULL) != HDX_OK ||
        hdx_set_add(journal->env, &session->index.correlations, &id, sizeof id, NULL, NULL) !=
            HDX_OK)
        return false;
    texts->items[texts->count++] = (uint32_t)entry.text;
    (void)hdx_journal_add(journal, HDX_ENTRY_CORRELATION, HDX_BYTES_OF(entry), (hdx_bytes){0});
    return true;
}

static uint32_t text_of(const hdx_session *session, uint64_t id)
{
    const uint32_t known = hdx_set_find(&session->index.correlations, &id, sizeof id);
    return known == HDX_NO_ID ? 0 : session->index.correlation_texts.items[known];
}

void hdx_annotations_add(hdx_session *session, uint64_t correlation, const char *text)
{
    if (!correlation || text_of(session, correlation))
        return;
    if (is_at_cap(session) || !add_correlation(session, correlation, text))
        session->entry->dropped_annotations++;
}

void hdx_annotations_resolve(const hdx_session *session, uint64_t correlation,
                             hdx_context_identity *key)
{
    key->text = correlation ? text_of(session, correlation) : 0;
    key->correlation = key->text || is_at_cap(session) ? 0 : correlation;
}
