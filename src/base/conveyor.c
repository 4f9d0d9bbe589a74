#include "base/conveyor.h"

#include <pthread.h>

typedef struct outcome {
    bool is_ready;
    hdx_status status;
    hdx_error error;
} outcome;

typedef struct helper {
    hdx_conveyor *conveyor;
    unsigned number;
    pthread_t thread;
} helper;

struct hdx_conveyor {
    const hdx_env *env;
    hdx_conveyor_plan plan;
    helper *helpers;
    unsigned helper_count;
    bool has_hired;
    size_t finished;

    pthread_mutex_t lock; /* guards all that follows */
    pthread_cond_t has_work, has_outcome;
    size_t submitted, begun;
    outcome *outcomes; /* one for each slot */
    bool is_closing;
};

hdx_status hdx_conveyor_new(const hdx_env *env, const hdx_conveyor_plan *plan, hdx_conveyor **out,
                            hdx_error *err)
{
    hdx_conveyor *self = *out = hdx_new(env, hdx_conveyor);
    if (!self)
        return hdx_fail_memory(err);
    *self = (hdx_conveyor){.env = env,
                           .plan = *plan,
                           .helpers = hdx_new_array(env, helper, plan->threads - 1),
                           .lock = PTHREAD_MUTEX_INITIALIZER,
                           .has_work = PTHREAD_COND_INITIALIZER,
                           .has_outcome = PTHREAD_COND_INITIALIZER};
    self->outcomes = hdx_new_array(env, outcome, plan->slots);
    if (self->helpers && self->outcomes)
        return HDX_OK;
    hdx_conveyor_free(self);
    *out = NULL;
    return hdx_fail_memory(err);
}

void hdx_conveyor_free(hdx_conveyor *conveyor)
{
    if (!conveyor)
        return;
    (void)pthread_mutex_lock(&conveyor->lock);
    conveyor->is_closing = true;
    (void)pthread_cond_broadcast(&conveyor->has_work);
    (void)pthread_mutex_unlock(&conveyor->lock);
    for (unsigned i = 0; i < conveyor->helper_count; i++)
        (void)pthread_join(conveyor->helpers[i].thread, NULL);
    (void)pthread_cond_destroy(&conveyor->has_work);
    (void)pthread_cond_destroy(&conveyor->has_outcome);
    (void)pthread_mutex_destroy(&conveyor->lock);
    hdx_free(conveyor->env, conveyor->helpers);
    hdx_free(conveyor->env, conveyor->outcomes);
    hdx_free(conveyor->env, conveyor);
}

/* Does the oldest job that waits, or else sleeps until `news`. The lock is held before and after.
 */
static void work_or_wait(hdx_conveyor *self, unsigned worker, pthread_cond_t *news)
{
    if (self->begun == self->submitted) {
        (void)pthread_cond_wait(news, &self->lock);
        return;
    }
    const size_t slot = self->begun++ % self->plan.slots;
    outcome *result = &self->outcomes[slot];
    (void)pthread_mutex_unlock(&self->lock);
    result->status = self->plan.work(self->plan.context, worker, slot, &result->error);
    (void)pthread_mutex_lock(&self->lock);
    result->is_ready = true;
    (void)pthread_cond_signal(&self->has_outcome);
}

static void *help(void *argument)
{
    const helper *me = argument;
    hdx_conveyor *self = me->conveyor;
    (void)pthread_mutex_lock(&self->lock);
    while (!self->is_closing)
        work_or_wait(self, me->number, &self->has_work);
    (void)pthread_mutex_unlock(&self->lock);
    return NULL;
}

/* If the system has no more threads to give, those that we have do the work. */
static void hire_helpers(hdx_conveyor *self)
{
    self->has_hired = true;
    for (; self->helper_count < self->plan.threads - 1; self->helper_count++) {
        helper *next = &self->helpers[self->helper_count];
        *next = (helper){.conveyor = self, .number = self->helper_count + 1};
        if (pthread_create(&next->thread, NULL, help, next) != 0)
            break;
    }
}

static hdx_status finish_oldest(hdx_conveyor *self, hdx_error *err)
{
    const size_t slot = self->finished++ % self->plan.slots;
    outcome *result = &self->outcomes[slot];
    (void)pthread_mutex_lock(&self->lock);
    while (!result->is_ready)
        work_or_wait(self, 0, &self->has_outcome);
    result->is_ready = false;
    (void)pthread_mutex_unlock(&self->lock);
    if (result->status != HDX_OK)
        return hdx_error_copy(err, &result->error);
    return self->plan.finish(self->plan.context, slot, err);
}

hdx_status hdx_conveyor_take(hdx_conveyor *conveyor, size_t *slot, hdx_error *err)
{
    *slot = conveyor->submitted % conveyor->plan.slots;
    if (conveyor->submitted - conveyor->finished < conveyor->plan.slots)
        return HDX_OK;
    /* Work that never fills the slots is not worth a thread. */
    if (!conveyor->has_hired)
        hire_helpers(conveyor);
    return finish_oldest(conveyor, err);
}

void hdx_conveyor_submit(hdx_conveyor *conveyor)
{
    (void)pthread_mutex_lock(&conveyor->lock);
    conveyor->submitted++;
    (void)pthread_cond_signal(&conveyor->has_work);
    (void)pthread_mutex_unlock(&conveyor->lock);
}

hdx_status hdx_conveyor_drain(hdx_conveyor *conveyor, hdx_error *err)
{
    while (conveyor->finished < conveyor->submitted)
        HDX_TRY(finish_oldest(conveyor, err));
    return HDX_OK;
}
