/* Gives staged contexts other Origins. */
#pragma once

#include "heap/collect/stage.h"

typedef struct hdx_origin_giver {
    const uint32_t *meanings; /* of the stacks' ids */
    void *context;

    /* Gets the meanings of a context's ids, and may replace its Origin, which is 0 if it has none.
     */
    hdx_status (*decide)(void *context, const uint32_t *meanings, size_t count, uint64_t *origin,
                         hdx_error *err);
} hdx_origin_giver;

/* Stages the contexts anew. */
hdx_status hdx_restage(const hdx_env *env, hdx_spool *spool, hdx_origin_giver giver,
                       hdx_staged *contexts, hdx_error *err);
