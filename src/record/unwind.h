/* Stacks from libunwind, and the gate that keeps fork() out of it. A child that was forked while
   another thread held libunwind's or the loader's lock would wait for that lock for ever. */
#pragma once

#include "base/error.h"

#include <heapdex/record.h>

enum {
    HDX_OWN_FRAMES = 16 /* room for those between the unwinder and the caller */
};

typedef struct hdx_trace {
    void *const *addresses; /* in `room`, innermost first */
    size_t depth;           /* at least 1 */
    void *room[HDX_RECORDER_MAX_DEPTH + HDX_OWN_FRAMES];
} hdx_trace;

hdx_status hdx_unwind_check(hdx_error *err);

/* The return addresses from `caller` outwards; only that one if the unwinder does not get to it. */
void hdx_unwind(hdx_trace *trace, const void *caller, size_t max_depth);

/* The same, many times slower, without the cache of frames that libunwind keeps for each thread.
   That cache cannot be flushed, so it is wrong about code that has replaced other code. */
void hdx_unwind_afresh(hdx_trace *trace, const void *caller, size_t max_depth);

/* Makes libunwind forget what it can of modules that were closed. */
void hdx_unwind_forget(void);

/* These wait only so long, since a thread inside the gate may need a lock that the caller holds.
   They tell whether the gate is to be left. */
bool hdx_gate_enter(void);
bool hdx_gate_enter_alone(void);

/* Gives 0 or an errno value. */
int hdx_gate_leave(void);

void hdx_gate_reset_in_child(void);
