/* An ordered work queue. One thread, its owner, fills numbered slots; any thread works on them;
   and the owner finishes them in the order that it filled them. So the result does not depend on
   the number of threads. The owner works too whenever all slots are taken. */
#pragma once

#include "base/parallel.h"

typedef struct hdx_conveyor hdx_conveyor;

typedef struct hdx_conveyor_plan {
    unsigned threads; /* the owner included; at least 1 */
    size_t slots;     /* at least 1 */
    void *context;
    hdx_job_fn work; /* its job number is the slot */
    hdx_status (*finish)(void *context, size_t slot, hdx_error *err);
} hdx_conveyor_plan;

hdx_status hdx_conveyor_new(const hdx_env *env, const hdx_conveyor_plan *plan, hdx_conveyor **out,
                            hdx_error *err);

/* Waits for the work that has begun, and drops the rest. */
void hdx_conveyor_free(hdx_conveyor *conveyor);

/* Gives a free slot, finishing earlier ones as needed. After a failure of this or of
   hdx_conveyor_drain(), the conveyor can only be freed. */
hdx_status hdx_conveyor_take(hdx_conveyor *conveyor, size_t *slot, hdx_error *err);

/* Hands in the slot that was taken last. */
void hdx_conveyor_submit(hdx_conveyor *conveyor);

/* Finishes all that was handed in. */
hdx_status hdx_conveyor_drain(hdx_conveyor *conveyor, hdx_error *err);
