/* Finds the contexts among the alloc sites of records. LLVM's records hold a copy of a context for
   each frame of its site. Each complete set of copies is one ordinary context, and what is left
   over is explicit. */
#pragma once

#include "heap/model/source.h"
#include "spool/sorter.h"

typedef hdx_status (*hdx_take_fn)(void *taker, const hdx_context *context, hdx_error *err);

/* How often each function occurs, by ascending GUID. */
typedef HDX_VEC(struct hdx_share) hdx_shares;

typedef struct hdx_copies {
    const hdx_catalog *catalog;
    hdx_spool *spool;
    hdx_take_fn take;
    void *taker;

    hdx_shares held; /* of the copies at hand, by their owners */
    uint32_t site;
    hdx_shares needed; /* for one set of copies of `site` */
    hdx_u64_vec functions;

    /* Copies that wait for the rest of their sets. */
    hdx_sorter *sorter;
    hdx_feed feed;
} hdx_copies;

/* Each context goes to `take`. `catalog` has the stacks' chains. */
static inline hdx_copies hdx_copies_open(const hdx_catalog *catalog, hdx_spool *spool,
                                         hdx_take_fn take, void *taker)
{
    return (hdx_copies){
        .catalog = catalog, .spool = spool, .take = take, .taker = taker, .site = HDX_NO_ID};
}

/* Leaves an empty one. */
void hdx_copies_free(hdx_copies *copies);

/* Adds a copy of `context` for each of `owners`, which ascend. */
hdx_status hdx_copies_add(hdx_copies *copies, const uint64_t *owners, size_t count,
                          const hdx_context *context, hdx_error *err);

/* Hands on all that waits, and leaves `copies` empty. */
hdx_status hdx_copies_flush(hdx_copies *copies, hdx_error *err);
