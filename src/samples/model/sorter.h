/* Takes functions in any order, and gives each context once, as their sum. Only the function at
   hand is ever unpacked; the others wait in the spool. */
#pragma once

#include "samples/model/source.h"
#include "spool/sorter.h"

typedef enum hdx_samples_order {
    HDX_SAMPLES_BY_KEY,
    HDX_SAMPLES_BY_TOTAL /* falling, then by key; each context may come only once */
} hdx_samples_order;

/* All zeros is a closed one; copying the struct moves the ownership. */
typedef struct hdx_samples_sorter {
    hdx_samples_source source; /* nothing can be added once this has been read */
    uint64_t size;             /* of all that was added, packed */

    hdx_sorter *sorter;
    hdx_feed feed;
    size_t prefix_size;
    hdx_sorted_item next;
    bool has_next;
    hdx_samples_function piece, crumbs;
} hdx_samples_sorter;

/* After any result, it is to be closed. */
hdx_status hdx_samples_sorter_open(const hdx_env *env, hdx_spool *spool, hdx_samples_order order,
                                   hdx_samples_sorter *sorter, hdx_error *err);
void hdx_samples_sorter_close(hdx_samples_sorter *sorter);

/* An hdx_samples_visitor, whose context is a sorter. The function must be in order. */
hdx_status hdx_samples_sorter_add(void *sorter, hdx_samples_function *function, hdx_error *err);

/* Hands all that was added to the spool, and frees the buffers for that. Nothing more can be added,
   but it can still absorb. */
hdx_status hdx_samples_sorter_seal(hdx_samples_sorter *sorter, hdx_error *err);

/* Takes the functions of `other`, which is sealed and has the same spool. */
hdx_status hdx_samples_sorter_absorb(hdx_samples_sorter *sorter, hdx_samples_sorter *other,
                                     hdx_error *err);
