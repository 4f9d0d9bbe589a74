/* Keeps the names that come with the largest counts, in memory that grows only with their number.
 */
#pragma once

#include "base/vec.h"

#include <heapdex/counters.h>

typedef struct hdx_leader {
    uint64_t count, arrival, guid;
    char *name; /* or NULL */
} hdx_leader;

/* Set the first three members, and zero the rest. */
typedef struct hdx_leaders {
    const hdx_env *env;
    uint64_t most;  /* how many to keep */
    uint64_t least; /* the count that it takes to enter */
    uint64_t arrivals;
    HDX_VEC(hdx_leader) list;
} hdx_leaders;

hdx_status hdx_leaders_offer(hdx_leaders *self, const hdx_pgo_record *record, uint64_t count,
                             hdx_error *err);

/* Leaves `list` by falling count. Of equal ones, the earlier come first. */
void hdx_leaders_sort(hdx_leaders *self);

void hdx_leaders_free(hdx_leaders *self);
