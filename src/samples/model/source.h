/* A stream of functions: from a file, the sorter or a tape. */
#pragma once

#include "samples/model/function.h"

/* Its maker embeds it as the first member. */
typedef struct hdx_samples_source hdx_samples_source;
struct hdx_samples_source {
    /* Fills `function` with the next one, which is in order; or gives HDX_END. */
    hdx_status (*next)(hdx_samples_source *self, hdx_samples_function *function, hdx_error *err);
};

/* May change `function`. HDX_END stops the walk, and is no failure. */
typedef hdx_status (*hdx_samples_visitor)(void *context, hdx_samples_function *function,
                                          hdx_error *err);

/* Gives each function of something to `visit`. */
typedef hdx_status (*hdx_samples_walk_fn)(const void *subject, hdx_samples_visitor visit,
                                          void *context, hdx_error *err);

hdx_status hdx_samples_for_each(const hdx_env *env, hdx_samples_source *source,
                                hdx_samples_visitor visit, void *context, hdx_error *err);
