#include "runtime/record/lock.h"

#include <errno.h>
#include <sched.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum {
    SPINS = 100,
    YIELDS = 8,
    NAP_NANOSECONDS = 50000
};

/* Only sleeping lets a holder of a lower priority run. */
void hdx_pause(unsigned turns)
{
    if (turns < SPINS) {
#ifdef __x86_64__
        __builtin_ia32_pause();
#endif
        return;
    }
    const int saved_errno = errno;
    if (turns < SPINS + YIELDS)
        (void)sched_yield();
    else
        (void)syscall(SYS_clock_nanosleep, CLOCK_MONOTONIC, 0,
                      &(struct timespec){.tv_nsec = NAP_NANOSECONDS}, NULL);
    errno = saved_errno;
}
