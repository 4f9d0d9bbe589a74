/* Cuts one stack after another into chains, as hdx_catalog_add_stack() does, but at the cost of
   only the frames in which each differs from the one before. */
#pragma once

#include "heap/llvm/read_stacks.h"
#include "heap/model/catalog.h"

/* All zeros is a fresh one. */
typedef struct hdx_llvm_chains {
    hdx_stack stack; /* the last one */
    uint32_t callers[HDX_MAX_CHAINS];
} hdx_llvm_chains;

/* `chains` must have been given the stack that `stack` held before. Adds to the effort of
   `pages`. */
hdx_status hdx_llvm_chains_follow(hdx_llvm_chains *chains, const hdx_llvm_stack *stack,
                                  hdx_catalog *catalog, hdx_llvm_pages *pages, hdx_error *err);
