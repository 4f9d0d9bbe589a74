/* Takes functions, and parts of functions, in any order, and gives them as a source. A function's
   name and its records may come apart, under one GUID. Calls must not overlap. */
#pragma once

#include "counters/model/pack.h"
#include "spool/sorter.h"

/* Set the first two members, and zero the rest. */
typedef struct hdx_pgo_sorter {
    const hdx_env *env;
    hdx_spool *spool;
    uint64_t bucket_count; /* of the order; 0 until it is chosen */
    hdx_sorter *items;     /* NULL as long as it is empty */
    hdx_feed feed;
} hdx_pgo_sorter;

/* Chooses the order of a table with so many names, unless one is chosen. Any order serves, but the
   output needs another pass unless it has the same. */
void hdx_pgo_sorter_expect(hdx_pgo_sorter *sorter, uint64_t name_count);

hdx_status hdx_pgo_sorter_add(hdx_pgo_sorter *sorter, const hdx_pgo_function *function,
                              hdx_error *err);

hdx_status hdx_pgo_sorter_add_packed(hdx_pgo_sorter *sorter, uint64_t guid, hdx_bytes packed,
                                     hdx_error *err);

/* A name that no record has in the end is left out. */
hdx_status hdx_pgo_sorter_add_name(hdx_pgo_sorter *sorter, uint64_t guid, hdx_bytes name,
                                   hdx_error *err);

/* Uses the tape up. */
hdx_status hdx_pgo_sorter_add_tape(hdx_pgo_sorter *sorter, hdx_pgo_tape *tape, hdx_error *err);

/* Moves all that was added into a source. */
hdx_status hdx_pgo_sorter_finish(hdx_pgo_sorter *sorter, hdx_pgo_source **out, hdx_error *err);

void hdx_pgo_sorter_free(hdx_pgo_sorter *sorter);
