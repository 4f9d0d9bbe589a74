#include "record/unwind.h"

#include "base/bytes.h"

#include <pthread.h>
#include <time.h>

#define UNW_LOCAL_ONLY
#include <libunwind.h>

enum {
    GATE_PATIENCE_SECONDS = 2
};

/* Without the preference, threads that keep allocating would keep fork() waiting. */
static pthread_rwlock_t gate = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;

hdx_status hdx_unwind_check(hdx_error *err)
{
    void *addresses[2];
    if (unw_backtrace(addresses, HDX_COUNT_OF(addresses)) > 0)
        return HDX_OK;
    return hdx_fail(err, HDX_ERR_IO, NULL, "libunwind cannot walk the stack");
}

static void begin_at(hdx_trace *trace, size_t count, const void *caller, size_t max_depth)
{
    size_t first = 0;
    while (first < count && trace->room[first] != caller)
        first++;
    if (first == count) {
        trace->room[0] = (void *)caller;
        first = 0;
        count = 1;
    }
    trace->addresses = trace->room + first;
    trace->depth = HDX_MIN(count - first, max_depth);
}

void hdx_unwind(hdx_trace *trace, const void *caller, size_t max_depth)
{
    const int count = unw_backtrace(trace->room, (int)(max_depth + HDX_OWN_FRAMES));
    begin_at(trace, (size_t)HDX_MAX(count, 0), caller, max_depth);
}

void hdx_unwind_afresh(hdx_trace *trace, const void *caller, size_t max_depth)
{
    unw_context_t context;
    unw_cursor_t cursor;
    unw_word_t address;
    size_t count = 0;
    if (unw_getcontext(&context) == 0 && unw_init_local(&cursor, &context) == 0)
        while (count < max_depth + HDX_OWN_FRAMES && unw_step(&cursor) > 0 &&
               unw_get_reg(&cursor, UNW_REG_IP, &address) == 0)
            trace->room[count++] = (void *)address;
    begin_at(trace, count, caller, max_depth);
}

void hdx_unwind_forget(void)
{
    unw_flush_cache(unw_local_addr_space, 0, 0);
}

static bool wait_for_gate(int (*take)(pthread_rwlock_t *, const struct timespec *))
{
    struct timespec deadline;
    if (clock_gettime(CLOCK_REALTIME, &deadline) != 0)
        return false;
    deadline.tv_sec += GATE_PATIENCE_SECONDS;
    return take(&gate, &deadline) == 0;
}

bool hdx_gate_enter(void)
{
    return pthread_rwlock_tryrdlock(&gate) == 0 || wait_for_gate(pthread_rwlock_timedrdlock);
}

bool hdx_gate_enter_alone(void)
{
    return wait_for_gate(pthread_rwlock_timedwrlock);
}

int hdx_gate_leave(void)
{
    return pthread_rwlock_unlock(&gate);
}

void hdx_gate_reset_in_child(void)
{
    gate = (pthread_rwlock_t)PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
}
