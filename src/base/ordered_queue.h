/* An ordered work queue. One thread, its owner, fills numbered slots; any thread works on them;
   and the owner finishes them in the order that it filled them. So the result does not depend on
   the number of threads. The owner works too whenever all slots are taken. */
#pragma once

#include "base/parallel.h"

typedef struct hdx_ordered_queue hdx_ordered_queue;

typedef struct hdx_ordered_queue_plan {
    unsigned threads; /* the owner included; at least 1 */
    size_t slots;     /* at least 1 */
    void *context;
    hdx_job_fn work; /* its job number is the slot */
    hdx_status (*finish)(void *context, size_t slot, hdx_error *err);
} hdx_ordered_queue_plan;

hdx_status hdx_ordered_queue_new(const hdx_env *env, const hdx_ordered_queue_plan *plan,
                                 hdx_ordered_queue **out, hdx_error *err);

/* Waits for the work that has begun, and drops the rest. */
void hdx_ordered_queue_free(hdx_ordered_queue *queue);

/* Gives a free slot, finishing earlier ones as needed. After a failure of this or of
   hdx_ordered_queue_drain(), the queue can only be freed. */
hdx_status hdx_ordered_queue_take(hdx_ordered_queue *queue, size_t *slot, hdx_error *err);

/* Hands in the slot that was taken last. */
void hdx_ordered_queue_submit(hdx_ordered_queue *queue);

/* Finishes all that was handed in. */
hdx_status hdx_ordered_queue_drain(hdx_ordered_queue *queue, hdx_error *err);
