/* Finds the contexts among the alloc sites of records. LLVM's records hold a copy of a context for
   each frame of its site. Each complete set of copies is one ordinary context, and what is left
   over is explicit. */
#pragma once

#include "model/source.h"
#include "spool/sorter.h"

/* `(hdx_copies){.env = env, .spool = spool}` is an empty one. */
typedef struct hdx_copies {
    const hdx_env *env;
    hdx_spool *spool;
    hdx_sorter *sorter;
    hdx_batch batch;
} hdx_copies;

/* Leaves an empty one. */
void hdx_copies_free(hdx_copies *copies);

hdx_status hdx_copies_add(hdx_copies *copies, uint64_t owner, const hdx_stack *stack,
                          hdx_bytes counters, hdx_error *err);

typedef hdx_status (*hdx_take_fn)(void *taker, const hdx_context *context, hdx_error *err);

/* Hands each context to `take`, and leaves `copies` empty. `catalog` has the stacks' chains. */
hdx_status hdx_copies_settle(hdx_copies *copies, const hdx_catalog *catalog, hdx_take_fn take,
                             void *taker, hdx_error *err);
