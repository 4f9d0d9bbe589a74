/* The sink that leads to a merge's sorter. The test programs of one source tree share most of their
   functions, so it first adds up plain records, which need no more than a GUID and counters, for as
   long as it has room. Calls must not overlap. */
#pragma once

#include "counters/model/sink.h"
#include "counters/model/sorter.h"

typedef struct hdx_pgo_collector {
    hdx_pgo_sink sink;
    hdx_pgo_sorter sorter;
    uint64_t room; /* for the sums; with 0, records go straight to the sorter */

    hdx_set keys;
    HDX_VEC(size_t) starts; /* numbered as `keys`: where its flags and counters lie in `words` */
    hdx_u64_vec words;
    uint32_t last_id;
    hdx_pgo_function function;
    hdx_pgo_draft draft;
} hdx_pgo_collector;

void hdx_pgo_collector_open(hdx_pgo_collector *self, const hdx_env *env, hdx_spool *spool);

static inline bool hdx_pgo_collector_has_sums(const hdx_pgo_collector *self)
{
    return self->starts.count > 0;
}

/* Uses the tape up. */
hdx_status hdx_pgo_collector_add_tape(hdx_pgo_collector *self, hdx_pgo_tape *tape, hdx_error *err);

/* Moves the sums to the sorter. */
hdx_status hdx_pgo_collector_flush(hdx_pgo_collector *self, hdx_error *err);

/* Also takes one that is all zeros. */
void hdx_pgo_collector_close(hdx_pgo_collector *self);
