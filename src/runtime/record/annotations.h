/* A session's annotations: the map of correlation ids, and the tree of labels that threads push.
   Each call wants the session's lock. */
#pragma once

#include "runtime/record/session.h"

/* What one thread has pushed. It owns nothing, so a thread may end at any time. */
typedef struct hdx_pushes {
    uint32_t label; /* the innermost, or 0 */
    uint32_t depth;
    uint64_t dropped; /* further pushes, which were not stored but will be popped */
} hdx_pushes;

void hdx_annotations_push(hdx_session *session, hdx_pushes *pushes, const char *text);
void hdx_annotations_pop(const hdx_session *session, hdx_pushes *pushes);
void hdx_annotations_add(hdx_session *session, uint64_t correlation, const char *text);

/* Sets `text` and `correlation` in `key`. Ids with the same text share their contexts. */
void hdx_annotations_resolve(const hdx_session *session, uint64_t correlation,
                             hdx_context_identity *key);
