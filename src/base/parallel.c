#include "base/parallel.h"

#include "base/bytes.h"

#include <stdatomic.h>

typedef struct queue {
    const hdx_env *env;
    hdx_job_fn run;
    void *context;
    size_t count;
    atomic_size_t next;
    atomic_bool stopped;
} queue;

typedef struct worker {
    queue *jobs;
    unsigned number;
    pthread_t thread;
    size_t job;
    hdx_status status;
    hdx_error error;
} worker;

static void *work(void *argument)
{
    worker *self = argument;
    queue *jobs = self->jobs;
    while (!atomic_load(&jobs->stopped)) {
        self->job = atomic_fetch_add(&jobs->next, 1);
        if (self->job >= jobs->count)
            break;
        self->status = hdx_check_cancelled(jobs->env, &self->error);
        if (self->status == HDX_OK)
            self->status = jobs->run(jobs->context, self->number, self->job, &self->error);
        if (self->status != HDX_OK)
            atomic_store(&jobs->stopped, true);
    }
    return NULL;
}

static hdx_status first_failure(const worker *workers, size_t count, hdx_error *err)
{
    const worker *first = NULL;
    for (size_t i = 0; i < count; i++)
        if (workers[i].status != HDX_OK && (!first || workers[i].job < first->job))
            first = &workers[i];
    if (first && err)
        *err = first->error;
    return first ? first->status : HDX_OK;
}

hdx_status hdx_parallel_for(const hdx_env *env, unsigned threads, size_t count, hdx_job_fn run,
                            void *context, hdx_error *err)
{
    const size_t wanted = HDX_MAX(1, HDX_MIN(threads, count));
    worker *workers = hdx_new_array(env, worker, wanted);
    if (!workers)
        return hdx_fail_memory(err);
    queue jobs = {.env = env, .run = run, .context = context, .count = count};
    for (unsigned i = 0; i < wanted; i++)
        workers[i] = (worker){.jobs = &jobs, .number = i};

    /* If the system has no more threads to give, those that we have do the work. */
    size_t started = 1;
    while (started < wanted && hdx_start_thread(&workers[started].thread, work, &workers[started]))
        started++;
    (void)work(&workers[0]);
    for (size_t i = 1; i < started; i++)
        (void)pthread_join(workers[i].thread, NULL);

    const hdx_status status = first_failure(workers, started, err);
    hdx_free(env, workers);
    return status;
}
