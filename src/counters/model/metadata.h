/* All that a profile of counters has besides its functions: that of one input, or of many. All
   zeros is that of none. */
#pragma once

#include "counters/model/traces.h"

#define HDX_PGO_KIND_BITS                                                                          \
    (HDX_PGO_LOOP_ENTRIES | HDX_PGO_IR | HDX_PGO_CONTEXT_SENSITIVE | HDX_PGO_ENTRY_FIRST |         \
     HDX_PGO_SINGLE_BYTE | HDX_PGO_ENTRY_ONLY | HDX_PGO_TEMPORAL)

typedef struct hdx_pgo_metadata {
    uint64_t kind; /* HDX_PGO_ bits */
    bool has_functions;

    uint32_t container; /* the highest version that the toolchains of the inputs call for */
    bool is_converted;  /* some input was not indexed, so `container` is not what it had */

    hdx_set binary_ids;
    hdx_set vtable_names; /* each with its NUL */
    hdx_pgo_traces traces;
    bool had_uniformity; /* of a GPU's threads, which is not kept */
} hdx_pgo_metadata;

void hdx_pgo_metadata_free(const hdx_env *env, hdx_pgo_metadata *metadata);

/* An input without functions does not say how those of the others were counted. */
hdx_status hdx_pgo_metadata_absorb(const hdx_env *env, hdx_pgo_metadata *all,
                                   const hdx_pgo_metadata *input, hdx_error *err);

/* Puts all in an order that depends on the content alone. */
hdx_status hdx_pgo_metadata_finish(const hdx_env *env, hdx_pgo_metadata *all, hdx_error *err);

/* Adds the members of `other` to `set`. */
hdx_status hdx_pgo_add_members(const hdx_env *env, hdx_set *set, const hdx_set *other,
                               hdx_error *err);
