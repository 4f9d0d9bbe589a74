#include "port/thread.h"

/* musl's default is 128 KiB, and that of macOS 512 KiB. */
#define LEAST_STACK ((size_t)2 << 20)

bool hdx_start_thread(pthread_t *thread, void *(*run)(void *), void *argument)
{
    pthread_attr_t how;
    if (pthread_attr_init(&how) != 0)
        return false;
    size_t stack;
    if (pthread_attr_getstacksize(&how, &stack) == 0 && stack < LEAST_STACK)
        (void)pthread_attr_setstacksize(&how, LEAST_STACK);
    const bool has_started = pthread_create(thread, &how, run, argument) == 0;
    (void)pthread_attr_destroy(&how);
    return has_started;
}
