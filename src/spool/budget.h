/* Keeps the resident size of the process under a limit.

   What grows with the input is in a spool, and the budget sets how much of that may be in memory:
   a share of what the limit leaves beside the threads' buffers and all else that is resident. What
   cannot be spilled, such as a catalog, is stopped by the budget's allocator. */
#pragma once

#include "port/thread.h"
#include "spool/spool.h"

#include <stdatomic.h>

typedef struct hdx_budget {
    hdx_env env; /* the caller's, with the guard on its allocator and a lock on its `on_` hooks */
    hdx_env draft_env; /* the same for work that could wait: see hdx_budget_limit_drafts() */
    hdx_spool *spool;
    unsigned threads; /* as many of those asked for as there is room for */

    hdx_env callers;
    pthread_mutex_t lock;
    uint64_t limit;
    bool is_strict; /* the caller chose the limit, so passing it is a failure */
    pthread_mutex_t guard_lock;
    uint64_t draft_limit; /* or 0 */
    atomic_bool has_refused_draft;
    _Atomic uint64_t refused; /* the size of an allocation that the guard refused */
} hdx_budget;

/* A `limit` of 0 follows the machine's memory, and 0 `threads` its cores. The budget must not move.
   After any result, it is to be closed. */
hdx_status hdx_budget_open(hdx_budget *budget, const hdx_env *env, uint64_t limit, unsigned threads,
                           hdx_error *err);
void hdx_budget_close(hdx_budget *budget);

/* While several inputs are read at once, `draft_env` may fill only half of the room, so that the
   one which is being committed has the rest. No other thread may be allocating. */
void hdx_budget_limit_drafts(hdx_budget *budget, bool is_asked);

/* Whether that has refused an allocation since it was asked for. */
bool hdx_budget_refused_draft(const hdx_budget *budget);

/* Sets the threads and the spool's share again, from what is resident now. */
void hdx_budget_update(hdx_budget *budget);

/* How much more may become resident while nothing else runs; 0 if any amount may. */
uint64_t hdx_budget_room(const hdx_budget *budget);

/* The failure for `work` that needs `extra` bytes more than are resident. `file` may be NULL. */
hdx_status hdx_budget_refuse(const hdx_budget *budget, uint64_t extra, const char *file,
                             const char *work, hdx_error *err);

/* Gives `status`, but turns a lack of memory that the guard caused into what it is. */
hdx_status hdx_budget_explain(const hdx_budget *budget, hdx_status status, hdx_error *err);
