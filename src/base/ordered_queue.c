#include "base/ordered_queue.h"

#include "port/thread.h"

typedef struct outcome {
    bool is_ready;
    hdx_status status;
    hdx_error error;
} outcome;

typedef struct helper {
    hdx_ordered_queue *queue;
    unsigned number;
    pthread_t thread;
} helper;

struct hdx_ordered_queue {
    const hdx_env *env;
    hdx_ordered_queue_plan plan;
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

hdx_status hdx_ordered_queue_new(const hdx_env *env, const hdx_ordered_queue_plan *plan,
                                 hdx_ordered_queue **out, hdx_error *err)
{
    hdx_ordered_queue *self = *out = hdx_new(env, hdx_ordered_queue);
    if (!self)
        return hdx_fail_memory(err);
    *self = (hdx_ordered_queue){.env = env,
                                .plan = *plan,
                                .helpers = hdx_new_array(env, helper, plan->threads - 1),
                                .lock = PTHREAD_MUTEX_INITIALIZER,
                                .has_work = PTHREAD_COND_INITIALIZER,
                                .has_outcome = PTHREAD_COND_INITIALIZER};
    self->outcomes = hdx_new_array(env, outcome, plan->slots);
    if (self->helpers && self->outcomes)
        return HDX_OK;
    hdx_ordered_queue_free(self);
    *out = NULL;
    return hdx_fail_memory(err);
}

void hdx_ordered_queue_free(hdx_ordered_queue *queue)
{
    if (!queue)
        return;
    (void)pthread_mutex_lock(&queue->lock);
    queue->is_closing = true;
    (void)pthread_cond_broadcast(&queue->has_work);
    (void)pthread_mutex_unlock(&queue->lock);
    for (unsigned i = 0; i < queue->helper_count; i++)
        (void)pthread_join(queue->helpers[i].thread, NULL);
    (void)pthread_cond_destroy(&queue->has_work);
    (void)pthread_cond_destroy(&queue->has_outcome);
    (void)pthread_mutex_destroy(&queue->lock);
    hdx_free(queue->env, queue->helpers);
    hdx_free(queue->env, queue->outcomes);
    hdx_free(queue->env, queue);
}

/* Does the oldest job that waits, or else sleeps until `news`. The lock is held before and after.
 */
static void work_or_wait(hdx_ordered_queue *self, unsigned worker, pthread_cond_t *news)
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
    hdx_ordered_queue *self = me->queue;
    (void)pthread_mutex_lock(&self->lock);
    while (!self->is_closing)
        work_or_wait(self, me->number, &self->has_work);
    (void)pthread_mutex_unlock(&self->lock);
    return NULL;
}

/* If the system has no more threads to give, those that we have do the work. */
static void hire_helpers(hdx_ordered_queue *self)
{
    self->has_hired = true;
    for (; self->helper_count < self->plan.threads - 1; self->helper_count++) {
        helper *next = &self->helpers[self->helper_count];
        *next = (helper){.queue = self, .number = self->helper_count + 1};
        if (!hdx_start_thread(&next->thread, help, next))
            break;
    }
}

static hdx_status finish_oldest(hdx_ordered_queue *self, hdx_error *err)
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

hdx_status hdx_ordered_queue_take(hdx_ordered_queue *queue, size_t *slot, hdx_error *err)
{
    *slot = queue->submitted % queue->plan.slots;
    if (queue->submitted - queue->finished < queue->plan.slots)
        return HDX_OK;
    /* Work that never fills the slots is not worth a thread. */
    if (!queue->has_hired)
        hire_helpers(queue);
    return finish_oldest(queue, err);
}

void hdx_ordered_queue_submit(hdx_ordered_queue *queue)
{
    (void)pthread_mutex_lock(&queue->lock);
    queue->submitted++;
    (void)pthread_cond_signal(&queue->has_work);
    (void)pthread_mutex_unlock(&queue->lock);
}

hdx_status hdx_ordered_queue_drain(hdx_ordered_queue *queue, hdx_error *err)
{
    while (queue->finished < queue->submitted)
        HDX_TRY(finish_oldest(queue, err));
    return HDX_OK;
}
