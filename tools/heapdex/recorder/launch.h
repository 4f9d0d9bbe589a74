/* Runs another program as if the user had: with their signals, and with its end as ours. */
#pragma once

#include "common/console.h"
#include "resident.h"

#include <limits.h>
#include <sys/types.h>

/* Looks for `name` as a shell does. Says why if it finds nothing that can be run. */
bool launch_find(const char *name, char path[PATH_MAX]);

typedef struct launch {
    bool follows;    /* wait also for what the program leaves running, until a signal to end */
    double interval; /* the seconds from one call of `tick` to the next, or 0 for none */
    void (*tick)(void *context);
    void *context;

    /* The results. */
    pid_t process;
    int wait_status;
    resident_memory memory;
    pid_t survivor; /* a descendant that was still running at the end, or 0 */
} launch;

/* Runs the program to its end. Says why if it cannot. */
bool launch_run(const char *path, char **argv, launch *run);

/* Gives the program's exit status, or ends this process by the signal that ended it. */
int launch_pass_on(int wait_status);
