/* One run of a program as its raw heap profile has it: the contexts in the order of the file, each
   with the sum of its dumps. A merge keeps neither that order, nor which address a frame had. */
#pragma once

#include "heap/raw/match.h"

typedef struct hdx_listed_context {
    size_t counters;     /* where they lie, packed */
    size_t first, depth; /* its addresses that have frames, innermost first; it may have none */
    bool has_stack;
} hdx_listed_context;

typedef struct hdx_listed_run {
    const hdx_env *env;
    uint32_t version;
    hdx_segments segments;
    HDX_VEC(hdx_listed_context) contexts;
    size_t counted; /* the first contexts have counters; any others are stacks alone */
    hdx_buffer packed;
    hdx_u32_vec addresses; /* each by its number */
    hdx_u32_vec chains;    /* of each number, in `catalog` */
    hdx_catalog catalog;
} hdx_listed_run;

/* After any result, `run` is to be freed. */
hdx_status hdx_listed_run_read(const hdx_env *env, const hdx_file *file,
                               const hdx_binaries *binaries, hdx_listed_run *run, hdx_error *err);
void hdx_listed_run_free(hdx_listed_run *run);

/* The histogram's entries go to `storage`. */
hdx_status hdx_listed_counters(const hdx_listed_run *run, const hdx_listed_context *context,
                               hdx_counters *counters, hdx_u64_vec *storage, hdx_error *err);
