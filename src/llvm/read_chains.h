/* Turns the stacks of an indexed file into chains of a catalog. Stacks that are stored side by side
   mostly differ near the leaf, so only that part of each is looked at. */
#pragma once

#include "model/catalog.h"
#include "llvm/read_stacks.h"

/* Set the first three members, and zero the rest. */
typedef struct hdx_llvm_chains {
    const hdx_llvm_map *map;
    hdx_llvm_pages *pages;
    hdx_catalog *catalog;

    hdx_stack stack; /* the last one */
    uint32_t callers[HDX_MAX_CHAINS];
    hdx_u64_vec ids, last_ids;
    hdx_llvm_frames frames;
} hdx_llvm_chains;

void hdx_llvm_chains_free(hdx_llvm_chains *chains);

/* Sets `stack` to that of `reference`. */
hdx_status hdx_llvm_chains_follow(hdx_llvm_chains *chains, uint64_t reference, hdx_error *err);
