/* Adds up sample profiles. Their functions wait packed in a sorter, and whenever those have grown
   to several times their sum, they are replaced by it. So memory follows the size of the output,
   not the number of inputs, and all but the names and the symbol list can spill. */
#pragma once

#include "kind/context.h"
#include "samples/model/input.h"
#include "samples/model/sorter.h"

/* It must not move. */
typedef struct hdx_samples_merger {
    hdx_merge_context *context;
    const hdx_env *env; /* these two are the context's */
    hdx_spool *spool;
    hdx_samples_options options;
    hdx_pgo_options shared; /* for the filters, the remapping and `is_partial` */
    hdx_samples_names names;
    hdx_set symbols;
    uint32_t flags; /* those of the inputs, united */
    hdx_samples_sorter sorter;
    uint64_t sum_size; /* that of the sorter after the last adding up */
    char *first_input; /* the first with functions, for messages */
} hdx_samples_merger;

/* One input, read but not yet added. All zeros is a freed one. */
typedef struct hdx_samples_part {
    hdx_samples_sorter sorter;
    hdx_set symbols;
    uint32_t flags;
} hdx_samples_part;

/* After any result, the merger is to be closed. */
hdx_status hdx_samples_merger_open(hdx_samples_merger *merger, hdx_merge_context *context,
                                   hdx_error *err);
void hdx_samples_merger_close(hdx_samples_merger *merger);

/* After any result of these two, the part is to be freed. Threads may read at once, also while one
   commits. A part that is not committed leaves only names that nothing uses. */
hdx_status hdx_samples_part_open(hdx_samples_merger *merger, const hdx_env *env,
                                 hdx_samples_part *part, hdx_error *err);
hdx_status hdx_samples_part_read(hdx_samples_merger *merger, const hdx_env *env,
                                 const hdx_file *file, hdx_format format, uint64_t weight,
                                 hdx_samples_part *part, hdx_error *err);
void hdx_samples_part_free(const hdx_env *env, hdx_samples_part *part);

/* Applies the mask of the options to a function that need not be in order, and adds it. */
hdx_status hdx_samples_part_add(const hdx_samples_merger *merger, hdx_samples_part *part,
                                hdx_samples_function *function, hdx_error *err);

/* `name` is the input's, for messages. */
hdx_status hdx_samples_commit(hdx_samples_merger *merger, hdx_samples_part *part, const char *name,
                              hdx_error *err);

/* Adds what `from` gives, or what becomes of it, to `to`. */
typedef hdx_status (*hdx_samples_step_fn)(void *context, hdx_samples_source *from,
                                          hdx_samples_sorter *to, hdx_error *err);

/* Replaces the merger's functions by what `step` makes of their sums. */
hdx_status hdx_samples_run_step(hdx_samples_merger *merger, hdx_samples_order order,
                                hdx_samples_step_fn step, void *context, hdx_error *err);
