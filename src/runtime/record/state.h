/* The recorder of the process and the way into it. It is static data, so it is never destroyed.

   A report holds a lane or a shard, and the session stays as long as it does. Locks are taken in
   this order: `control`, a lane, a shard, and then the session's or a context's. */
#pragma once

#include "runtime/record/annotations.h"
#include "runtime/record/blocks.h"
#include "runtime/record/unwind.h"

#include <stdatomic.h>
#include <sys/types.h>

typedef enum hdx_phase {
    HDX_PHASE_NEW,
    HDX_PHASE_READY,
    HDX_PHASE_ENDED
} hdx_phase;

/* What a thread borrows for one report. It takes another if its last one is in use, so there are
   as many unwinders as threads report at once, and a thread that ends leaves nothing. */
typedef struct hdx_lane {
    _Alignas(HDX_CACHE_LINE) hdx_lock lock;
    hdx_unwinder *unwinder;
} hdx_lane;

typedef enum hdx_owner {
    HDX_OWNED_BY_PARENT,
    HDX_BEING_TAKEN_OVER,
    HDX_OWNED
} hdx_owner;

typedef struct hdx_recorder {
    hdx_lane lanes[128];
    hdx_shard shards[1 << HDX_SHARD_BITS];
    hdx_session session;

    hdx_lock control;
    hdx_phase phase;
    hdx_env env;
    hdx_recorder_options options;
    pid_t first_process;
    pid_t process; /* that began the running session */
    uint64_t session_count;

    /* The rest is read without a lock. */

    /* An hdx_owner. Where it can, the kernel itself clears the page that this lies in for a child,
       since one of clone() or _Fork() runs no handlers. */
    _Atomic(atomic_int *) owner;

    atomic_uint sample_bytes;
    atomic_bool has_accesses;
    _Atomic uint64_t thread_count;
    _Atomic(const char *) failed_action; /* the first that failed in a report of this session */
    atomic_int failure;
} hdx_recorder;

typedef struct hdx_thread {
    bool is_inside; /* what the recorder's own work reports is ignored */
    unsigned lane;
    uint64_t session; /* the one in which the rest holds */
    uint32_t number;  /* never 0 */
    uint64_t random;
    uint64_t time, ticks;    /* when it last read the clock */
    hdx_block_entry *latest; /* the entry of its last allocation, which may have been reused */
    hdx_block_entry *survivors[16]; /* a ring of those before it that were no temporaries */
    hdx_block_entry *expected[8];   /* a ring of those that will probably be freed next */
    unsigned survivor_turn, expected_turn;
    hdx_pushes pushes;
} hdx_thread;

/* Any other model of thread-local storage may call malloc(). */
#define HDX_THREAD_LOCAL __attribute__((tls_model("initial-exec"))) _Thread_local

extern hdx_recorder hdx_the_recorder;
extern HDX_THREAD_LOCAL hdx_thread hdx_this_thread;

/* Keeps a failure of `action` for the stop to report. */
void hdx_note_failure(int code, const char *action);

static inline bool hdx_is_running(uint64_t session)
{
    return __atomic_load_n(&hdx_recorder_session, __ATOMIC_RELAXED) == session;
}

/* Makes the recorder of a child of fork() its own, with a new session if one was running. */
void hdx_take_over(void);

/* To be called before any lock is taken. */
static inline void hdx_own_recorder(void)
{
    const atomic_int *owner = atomic_load_explicit(&hdx_the_recorder.owner, memory_order_acquire);
    if (owner && atomic_load_explicit(owner, memory_order_acquire) != HDX_OWNED)
        hdx_take_over();
}

/* Under `control`, these wait for all reports and keep others out, and let them in again. */
void hdx_hold_reports(void);
void hdx_admit_reports(void);

/* Lets reports into the session that was just opened. */
void hdx_publish_session(void);

/* With reports held: ends the running session, and frees what only that needed. */
void hdx_withdraw_session(void);

/* Prepares for fork(). What it installs stays for good, and holds no thread up. */
hdx_status hdx_watch_forks(hdx_error *err);
