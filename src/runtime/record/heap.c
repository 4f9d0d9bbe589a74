#include "runtime/record/heap.h"

#include "runtime/record/contexts.h"

enum {
    FIRST_INTERVAL = 1000000, /* nanoseconds between moments; it doubles when they are too many */
    LOOK_INTERVAL = 100000,   /* by how much a session's `last_seen_at` may lag */
    REST = 300                /* nanoseconds for each context */
};

static inline hdx_heap_size changed(hdx_heap_size size, uint64_t added, uint64_t removed)
{
    size.live += added - removed;
    size.peak = HDX_MAX(size.peak, size.live);
    return size;
}

/* Both words change in one step, which puts the changes of all threads in one order. */
static inline hdx_heap_size change(hdx_heap_size *size, uint64_t added, uint64_t removed)
{
    hdx_heap_size old = {.live = __atomic_load_n(&size->live, __ATOMIC_RELAXED),
                         .peak = __atomic_load_n(&size->peak, __ATOMIC_RELAXED)};
    if (__libc_single_threaded) {
        const hdx_heap_size new = changed(old, added, removed);
        size->live = new.live;
        size->peak = new.peak;
        return old;
    }
#if defined __x86_64__ || defined __aarch64__
    for (hdx_heap_size seen;; old = seen) {
        seen.both =
            __sync_val_compare_and_swap(&size->both, old.both, changed(old, added, removed).both);
        if (seen.both == old.both)
            break;
    }
#endif
    return old;
}

static void raise_peak(hdx_session_entry *entry, uint64_t peak, uint64_t now)
{
    uint64_t seen = __atomic_load_n(&entry->peak, __ATOMIC_RELAXED);
    while (seen < peak && !__atomic_compare_exchange_n(&entry->peak, &seen, peak, true,
                                                       __ATOMIC_RELAXED, __ATOMIC_RELAXED))
        continue;
    __atomic_store_n(&entry->peak_at, now, __ATOMIC_RELAXED);
}

uint64_t hdx_heap_grow(hdx_session *session, uint64_t bytes, uint64_t now)
{
    const hdx_heap_size old = change(&session->index.size, bytes, 0);
    if (old.live + bytes > old.peak)
        raise_peak(session->entry, old.live + bytes, now);
    return old.peak;
}

uint64_t hdx_heap_shrink(hdx_session *session, uint64_t bytes)
{
    return change(&session->index.size, 0, bytes).peak;
}

/* The number of the first tick of the timeline's clock at or after `time`. */
static uint64_t tick_of(const hdx_session *session, uint64_t time)
{
    const uint64_t interval = (uint64_t)FIRST_INTERVAL << session->index.timeline.doublings;
    return (time - session->entry->started_at + interval - 1) / interval;
}

/* Halves the clock's rate, and keeps the last moment before each tick. */
static void thin_out(hdx_session *session)
{
    hdx_timeline *timeline = &session->index.timeline;
    hdx_moment_entry **moments = timeline->moments;
    size_t kept = 0;
    timeline->doublings++;
    for (size_t i = 0; i < timeline->count; i++) {
        hdx_moment_entry *each = moments[i];
        if (i + 1 < timeline->count &&
            tick_of(session, each->time) == tick_of(session, moments[i + 1]->time)) {
            each->time = 0;
        } else {
            moments[i] = moments[kept];
            moments[kept++] = each;
        }
    }
    timeline->count = kept;
}

static hdx_moment_entry *next_moment(hdx_session *session)
{
    static const hdx_moment_entry unused;
    hdx_timeline *timeline = &session->index.timeline;
    while (timeline->count == HDX_COUNT_OF(timeline->moments))
        thin_out(session);
    hdx_moment_entry **moment = &timeline->moments[timeline->count];
    if (!*moment)
        *moment = hdx_session_add(session, HDX_ENTRY_MOMENT, HDX_BYTES_OF(unused), (hdx_bytes){0});
    timeline->count += *moment != NULL;
    return *moment;
}

/* Nothing has changed since `time`, or an earlier report would have come here. */
static void add_moment(hdx_session *session, uint64_t time)
{
    const hdx_contexts *contexts = &session->index.contexts;
    hdx_moment_entry *moment = next_moment(session);
    if (!moment)
        return;
    memset(moment, 0, sizeof *moment);
    for (uint32_t i = 0; i < contexts->count; i++) {
        const hdx_context_entry *context = *hdx_context_place(contexts, i + 1);
        hdx_moment_add(moment, i + 1, __atomic_load_n(&context->heap.live, __ATOMIC_RELAXED));
    }
    __atomic_store_n(&moment->time, time, __ATOMIC_RELEASE);
}

/* A moment looks at every context, so there is a rest in proportion before the next. */
static void schedule(hdx_session *session, uint64_t now)
{
    hdx_timeline *timeline = &session->index.timeline;
    const uint64_t tick =
        tick_of(session, now + 1 + REST * (uint64_t)session->index.contexts.count);
    timeline->next_moment_at =
        session->entry->started_at + (tick * FIRST_INTERVAL << timeline->doublings);
}

void hdx_heap_note_time(hdx_session *session, uint64_t now)
{
    hdx_timeline *timeline = &session->index.timeline;
    hdx_session_lock(session);
    session->entry->last_seen_at = HDX_MAX(session->entry->last_seen_at, now);
    if (now >= timeline->next_moment_at) {
        if (timeline->next_moment_at)
            add_moment(session, timeline->next_moment_at);
        schedule(session, HDX_MAX(now, session->entry->started_at));
    }
    __atomic_store_n(&timeline->next_look_at,
                     HDX_MIN(now + LOOK_INTERVAL, timeline->next_moment_at), __ATOMIC_RELAXED);
    hdx_session_unlock(session);
}
