/* Runs numbered jobs on several threads. */
#pragma once

#include "base/env.h"
#include "port/thread.h"

/* `worker` is below the thread count, and no two jobs with the same one run at once. */
typedef hdx_status (*hdx_job_fn)(void *context, unsigned worker, size_t job, hdx_error *err);

/* Starts jobs 0 to `count` - 1 in order, on at most `threads` threads, the caller's among them, and
   waits for them. After a failure no more are started, and that of the lowest job is reported. */
hdx_status hdx_parallel_for(const hdx_env *env, unsigned threads, size_t count, hdx_job_fn run,
                            void *context, hdx_error *err);
