/* One input while it is read. A format's loader fills it, in any order and from one thread, and
   nothing of it reaches the collector until it is committed. So an input that fails, however late,
   leaves no trace. */
#pragma once

#include "heap/collect/stage.h"

typedef struct hdx_part hdx_part;

/* The part keeps the fields in `keep`, with its counts and totals multiplied by `weight`. */
hdx_status hdx_part_new(const hdx_env *env, hdx_spool *spool, uint32_t keep, uint64_t weight,
                        hdx_part **out, hdx_error *err);
void hdx_part_free(hdx_part *part);

/* Forgets all that was added. */
void hdx_part_reset(hdx_part *part);

/* The loader adds chains, call sites, names and data entries here, and sets the traits. These begin
   as one run, guessed. */
hdx_catalog *hdx_part_catalog(hdx_part *part);

/* For a loader that needs a sorter or tapes of its own. */
hdx_spool *hdx_part_spool(const hdx_part *part);

/* The fields that are kept. In an ordinary context, a loader need not decode the values of the
   others, but should still name them in `fields`. */
uint32_t hdx_part_kept_fields(const hdx_part *part);

/* Adds an ordinary context. */
hdx_status hdx_part_add_context(hdx_part *part, const hdx_stack *stack,
                                const hdx_counters *counters, hdx_error *err);

/* The same for a profiler's stack, which brings its call sites. */
hdx_status hdx_part_add_stack(hdx_part *part, const hdx_stack *stack, const hdx_counters *counters,
                              hdx_error *err);

/* Adds an alloc site from the record of each of `owners`, which ascend. Each complete set of such
   copies, one for each frame of the site, becomes one ordinary context; what is left over in the
   end is explicit. */
hdx_status hdx_part_add_copies(hdx_part *part, const uint64_t *owners, size_t count,
                               const hdx_stack *stack, const hdx_counters *counters,
                               hdx_error *err);

static inline hdx_status hdx_part_add_copy(hdx_part *part, uint64_t owner, const hdx_stack *stack,
                                           const hdx_counters *counters, hdx_error *err)
{
    return hdx_part_add_copies(part, &owner, 1, stack, counters, err);
}

/* For whoever runs the loader. */

uint64_t hdx_part_weight(const hdx_part *part);

/* The fields that some context had, kept or not. */
uint32_t hdx_part_seen_fields(const hdx_part *part);

/* Does the work that remains after loading. A commit does it too, but this can run in parallel. */
hdx_status hdx_part_finish(hdx_part *part, hdx_error *err);

/* Moves the contexts to `staged`. */
hdx_status hdx_part_take_contexts(hdx_part *part, hdx_staged *staged, hdx_error *err);
