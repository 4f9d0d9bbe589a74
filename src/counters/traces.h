/* A sample of temporal traces: the functions of a run, in the order of their first calls.

   LLVM samples at random. Here a hash of each trace decides, so that the sample is as fair and
   does not depend on the order of the inputs. */
#pragma once

#include "base/set.h"

typedef struct hdx_pgo_trace {
    uint64_t rank; /* the lowest are kept */
    uint64_t weight;
    uint64_t *functions; /* the hashes of their names */
    size_t length;
} hdx_pgo_trace;

/* All zeros is an empty one that keeps every trace whole. */
typedef struct hdx_pgo_traces {
    uint64_t most, longest; /* 0 for no limit */
    uint64_t stream_size;   /* how many traces these were chosen from */
    HDX_VEC(hdx_pgo_trace) kept;
    hdx_set seen;        /* the hash of each distinct trace */
    hdx_u64_vec repeats; /* numbered as `seen` */
    bool was_cut;
} hdx_pgo_traces;

/* Keeps the limits. */
void hdx_pgo_traces_free(const hdx_env *env, hdx_pgo_traces *traces);

/* Does not count it in `stream_size`. An empty one is ignored. */
hdx_status hdx_pgo_traces_add(const hdx_env *env, hdx_pgo_traces *traces, uint64_t weight,
                              const uint64_t *functions, size_t length, hdx_error *err);
hdx_status hdx_pgo_traces_absorb(const hdx_env *env, hdx_pgo_traces *traces,
                                 const hdx_pgo_traces *other, hdx_error *err);

/* Leaves no more than `most`, in an order that depends on them alone. */
void hdx_pgo_traces_settle(const hdx_env *env, hdx_pgo_traces *traces);
