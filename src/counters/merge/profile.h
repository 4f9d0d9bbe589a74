/* The counters of one output, from their collection to their writing.

   An indexed file's header and order depend on all its functions. So those are first gathered:
   added up, finished, selected, counted and put on a tape, from which the writers take them. */
#pragma once

#include "counters/indexed/plan.h"
#include "counters/merge/collector.h"
#include "counters/merge/selection.h"
#include "counters/model/finish.h"
#include "kind/context.h"

/* It must not move. All zeros is a closed one. */
typedef struct hdx_pgo_profile {
    hdx_merge_context *context;
    hdx_spool *spool;
    hdx_pgo_selection selection;
    hdx_pgo_collector collector;
    hdx_pgo_metadata metadata;

    /* The name and the kind of the first input that had functions. */
    char *first_name;
    uint64_t first_kind;
    bool has_warned_of_kinds;

    /* What was gathered. */
    hdx_pgo_tape functions;
    uint64_t bucket_count; /* of their order */
    hdx_pgo_census census;
    hdx_pgo_losses losses;
    hdx_buffer saturated; /* the least name of a function whose count did, or empty */
} hdx_pgo_profile;

/* After any result, the profile is to be closed. */
hdx_status hdx_pgo_profile_open(hdx_pgo_profile *self, hdx_merge_context *context, hdx_error *err);
void hdx_pgo_profile_close(hdx_pgo_profile *self);

/* Fails if the counters of the input `name` do not mix with those before. */
hdx_status hdx_pgo_profile_add_metadata(hdx_pgo_profile *self, const hdx_pgo_metadata *metadata,
                                        const char *name, hdx_error *err);

/* Gathers the functions of a source in place of any before, or those of the collector. */
hdx_status hdx_pgo_profile_gather(hdx_pgo_profile *self, hdx_pgo_source *source, hdx_error *err);
hdx_status hdx_pgo_profile_gather_collected(hdx_pgo_profile *self, hdx_error *err);

/* Hands each gathered function to `revise`, which may change its counts. */
typedef hdx_status (*hdx_pgo_reviser)(void *context, hdx_pgo_function *function, hdx_error *err);
hdx_status hdx_pgo_profile_revise(hdx_pgo_profile *self, hdx_pgo_reviser revise, void *context,
                                  hdx_error *err);

/* Writes what was gathered, as text if that is the target's format, and else indexed. Whatever was
   left out unasked is named in a warning. */
hdx_status hdx_pgo_profile_write(hdx_pgo_profile *self, hdx_target *target, hdx_error *err);
