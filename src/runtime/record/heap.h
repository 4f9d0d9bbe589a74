/* How large a session's heap is, and has been: its peak, and moments of the time since it began.

   The peak only rises, so its height also tells the time. A block was alive at the last peak if the
   peak was lower before its birth than at its end. */
#pragma once

#include "runtime/record/session.h"

/* These two give the height of the peak before the change. */
uint64_t hdx_heap_grow(hdx_session *session, uint64_t bytes, uint64_t now);
uint64_t hdx_heap_shrink(hdx_session *session, uint64_t bytes);

void hdx_heap_note_time(hdx_session *session, uint64_t now);

/* To be called before each change. */
static inline void hdx_heap_watch(hdx_session *session, uint64_t now)
{
    if (now >= __atomic_load_n(&session->index.timeline.next_look_at, __ATOMIC_RELAXED))
        hdx_heap_note_time(session, now);
}
