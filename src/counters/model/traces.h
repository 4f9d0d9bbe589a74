/* A sample of temporal traces: the functions of a run, in the order of their first calls.

   LLVM samples at random. Here a hash of each trace decides, so that the sample is as fair and
   does not depend on the order of the inputs. Nor does the order of the traces, although those of
   each input keep theirs: an input's traces are cut into stretches whose hashes ascend, and the
   result has the first stretches of all inputs, then the second, each in the order of the hashes.
 */
#pragma once

#include "base/set.h"

#include <heapdex/counters.h>

typedef struct hdx_pgo_kept_trace {
    uint64_t rank; /* the lowest are kept */
    uint64_t stretch, hash;
    hdx_pgo_trace trace; /* its functions are owned */
} hdx_pgo_kept_trace;

/* All zeros is an empty one that keeps every trace whole. */
typedef struct hdx_pgo_traces {
    uint64_t most, longest; /* 0 for no limit */
    uint64_t stream_size;   /* how many traces these were chosen from */
    HDX_VEC(hdx_pgo_kept_trace) kept;
    hdx_set seen;        /* the stretch and the hash of each distinct trace */
    hdx_u64_vec repeats; /* numbered as `seen` */
    bool was_cut;
} hdx_pgo_traces;

/* Keeps the limits. */
void hdx_pgo_traces_free(const hdx_env *env, hdx_pgo_traces *traces);

/* Appends a copy to the traces of one input, and does not count it in `stream_size`. An empty one
   is ignored. */
hdx_status hdx_pgo_traces_append(const hdx_env *env, hdx_pgo_traces *traces, hdx_pgo_trace trace,
                                 hdx_error *err);

/* Adds those of one input to the sample. */
hdx_status hdx_pgo_traces_absorb(const hdx_env *env, hdx_pgo_traces *sample,
                                 const hdx_pgo_traces *input, hdx_error *err);

/* Leaves no more than `most`, in their order. */
void hdx_pgo_traces_finish(const hdx_env *env, hdx_pgo_traces *sample);
