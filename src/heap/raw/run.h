/* Takes the contexts of one run of a program: turns their addresses into places, and adds them to
   a part. */
#pragma once

#include "heap/collect/part.h"
#include "heap/raw/known.h"
#include "heap/raw/match.h"

typedef struct hdx_raw_run {
    const hdx_env *env;
    hdx_part *part;
    hdx_raw_places *places;
    hdx_raw_mappings mappings;
    bool is_first; /* of its file, so that a new address is a new place */
    const hdx_raw_mapping *last_mapping;
    uint32_t last_module;

    hdx_known_addresses known;

    /* The deepest stacks so far, but for those that end in _start. */
    hdx_raw_mapping program;
    uint64_t depth, deepest, deepest_in_program;
    bool has_cut_at_default;   /* one as deep as the usual cap ends in the user's code */
    uint64_t ended_in_program; /* at any depth that takes a frame pointer */
} hdx_raw_run;

/* Takes `mappings` over. After any result, the run is to be closed. */
hdx_status hdx_raw_run_open(const hdx_env *env, hdx_part *part, hdx_raw_places *places,
                            hdx_raw_mappings *mappings, hdx_raw_run *run, hdx_error *err);

/* `addresses` is as hdx_read_stack() gives it. */
hdx_status hdx_raw_run_add(hdx_raw_run *run, hdx_bytes addresses, const hdx_counters *counters,
                           hdx_error *err);

void hdx_raw_run_close(hdx_raw_run *run);
