/* Runs another program as if the user had: with their signals, and with its end as ours. */
#pragma once

#include "common/console.h"

#include <limits.h>
#include <sys/types.h>

/* Looks for `name` as a shell does. Says why if it finds nothing that can be run. */
bool launch_find(const char *name, char path[PATH_MAX]);

/* Whether the file is a program that runs without the dynamic loader. */
bool launch_is_static(const char *path);

/* Runs the program to its end. Says why if it cannot. */
bool launch_run(const char *path, char **argv, pid_t *process, int *wait_status);

/* Gives the program's exit status, or ends this process by the signal that ended it. */
int launch_pass_on(int wait_status);
