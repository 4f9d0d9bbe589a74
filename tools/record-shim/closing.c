/* Keeps fork() and dlclose() apart. dlclose() holds the lock on the list of modules for long, and
   glibc leaves that lock taken in a child, whose first allocation would then wait for ever. */
#include "record-shim/shim.h"

#include <dlfcn.h>
#include <pthread.h>
#include <time.h>

enum {
    PATIENCE_SECONDS = 2
};

/* A library's destructor may close another. */
static pthread_mutex_t closing = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static SHIM_THREAD_LOCAL bool is_held_for_fork;

/* The program knows nothing of this lock and may wait for its holder, so nobody waits for long. */
static bool take(void)
{
    struct timespec deadline;
    if (clock_gettime(CLOCK_REALTIME, &deadline) != 0)
        return false;
    deadline.tv_sec += PATIENCE_SECONDS;
    return pthread_mutex_timedlock(&closing, &deadline) == 0;
}

static void release(bool is_held)
{
    if (is_held && pthread_mutex_unlock(&closing) != 0)
        shim_complain("may hang after fork()", "cannot release a lock");
}

SHIM_EXPORT int dlclose(void *module)
{
    int (*const next)(void *) = (int (*)(void *))shim_next("dlclose");
    const bool is_held = take();
    const int result = next(module);
    release(is_held);
    return result;
}

static void before_fork(void)
{
    is_held_for_fork = take();
}

static void after_fork(void)
{
    release(is_held_for_fork);
}

static void after_fork_in_child(void)
{
    closing = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
}

/* The handlers come after the recorder's, so that this lock is taken before the recorder's is. */
__attribute__((constructor)) static void watch_forks(void)
{
    shim_start();
    if (pthread_atfork(before_fork, after_fork, after_fork_in_child) != 0)
        shim_complain("may hang after fork()", "cannot install fork handlers");
}
