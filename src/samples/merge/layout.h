/* Converts between contexts, inlined calls and flat functions, as llvm-profdata does. Each reads
   sums in the order of their keys, and adds what becomes of them to a sorter. */
#pragma once

#include "samples/model/sorter.h"

/* Drops the callers of each context. */
hdx_status hdx_samples_drop_contexts(const hdx_env *env, hdx_samples_source *from,
                                     hdx_samples_sorter *to, hdx_error *err);

/* Makes each inlined call a call, and its body a function. The names must be in order, since a
   total that is too small for its inlined calls depends on theirs. */
hdx_status hdx_samples_drop_inlining(const hdx_env *env, hdx_samples_source *from,
                                     hdx_samples_sorter *to, hdx_error *err);

/* The sums of that need their heads from this. */
hdx_status hdx_samples_estimate_heads(const hdx_env *env, hdx_samples_source *from,
                                      hdx_samples_sorter *to, hdx_error *err);

/* Makes each context an inlined call in that of its caller, if there is one. With `copies`, it is
   added to its own function as well. */
hdx_status hdx_samples_nest(const hdx_env *env, hdx_samples_source *from, bool copies,
                            hdx_samples_sorter *to, hdx_error *err);
