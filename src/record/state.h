/* The recorder of the process and the way into it. It is static data, so it is never destroyed.

   Locks are taken in this order: the gate, the loader's, the recorder's. dlclose() frees memory
   while it holds the loader's, so nothing may unwind or list modules under the recorder's. */
#pragma once

#include "record/annotations.h"
#include "record/modules.h"

#include <pthread.h>
#include <stdatomic.h>

typedef enum hdx_phase {
    HDX_PHASE_NEW,
    HDX_PHASE_READY,
    HDX_PHASE_ENDED
} hdx_phase;

typedef struct hdx_recorder {
    pthread_mutex_t lock;
    hdx_phase phase;
    hdx_env env;
    hdx_recorder_options options;
    pid_t first_process;
    uint64_t session_count;
    hdx_session session;
    hdx_module_map modules;

    /* The rest is read without the lock. */

    /* 0 in a child that has its parent's session. Where it can, the kernel itself clears the page
       that this lies in, since a child of clone() or _Fork() runs no handlers. */
    atomic_int *is_own;

    atomic_uint sample_bytes, max_depth;
    atomic_bool has_accesses;
    _Atomic uint64_t modules_seen;       /* the loader's count of changes when the map was made */
    _Atomic(const char *) failed_action; /* the first that failed in a report of this session */
    atomic_int failure;
} hdx_recorder;

typedef struct hdx_thread {
    bool is_inside;              /* what the recorder's own work reports is ignored */
    bool holds_gate, holds_lock; /* during fork() */
    uint64_t session;            /* the one in which the rest holds */
    uint64_t random;
    hdx_code expected_code; /* in its next stack */
    hdx_pushes pushes;
} hdx_thread;

/* Any other model of thread-local storage may call malloc(). */
#define HDX_THREAD_LOCAL __attribute__((tls_model("initial-exec"))) _Thread_local

extern hdx_recorder hdx_the_recorder;
extern HDX_THREAD_LOCAL hdx_thread hdx_this_thread;

/* What a call into the recorder leaves as it found it. */
typedef struct hdx_visit {
    int saved_errno;
    int cancel_state;
} hdx_visit;

/* Gives false if the thread is inside already. Until it leaves, the thread cannot be cancelled. */
bool hdx_enter(hdx_visit *visit);
void hdx_leave(const hdx_visit *visit);

/* Keeps a failure of `action` for the stop to report, unless `code` is 0. Tells whether it is. */
bool hdx_succeeded(int code, const char *action);

bool hdx_lock(void);
void hdx_unlock(void);

/* Takes the lock if session `number` is still running. */
bool hdx_lock_session(uint64_t number);

/* The number of the running session, or 0. In a child of fork(), this begins the child's own. */
uint64_t hdx_running_session(void);

/* Under the lock: lets reports into the session that was just opened. */
void hdx_publish_session(void);

/* Prepares for fork(). What it installs stays for good, and does nothing without a session. */
hdx_status hdx_watch_forks(hdx_error *err);
