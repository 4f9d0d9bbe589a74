/* Sorts many items in a fraction of the time of qsort(): by a number first, without comparing. */
#pragma once

#include "base/env.h"

/* Items are known by their numbers, from 0. */
typedef struct hdx_sort_rules {
    const void *context;
    uint64_t (*key)(const void *context, uint32_t id); /* a smaller one goes first; may be NULL */
    int (*compare)(const void *context, uint32_t a, uint32_t b); /* the whole order */
} hdx_sort_rules;

/* Fills `ids` with the numbers of `count` items, in order. */
hdx_status hdx_sort_ids(const hdx_env *env, hdx_sort_rules rules, uint32_t *ids, uint32_t count,
                        hdx_error *err);
