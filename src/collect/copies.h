/* Finds the contexts among the alloc sites of records. LLVM's records hold a copy of a context for
   each frame of its site. Each complete set of copies is one ordinary context, and what is left
   over is explicit. */
#pragma once

#include "collect/stage.h"
#include "sort/sorter.h"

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

/* Moves the contexts to `stage`. `catalog` has the chains of the stacks. */
hdx_status hdx_copies_settle(hdx_copies *copies, const hdx_catalog *catalog, hdx_stage *stage,
                             hdx_error *err);
