/* Chooses how counters are written to an indexed file, from a census of them: so that the
   toolchain which made them, or the one that is asked for, reads every record. */
#pragma once

#include "counters/indexed/summarizer.h"
#include "counters/model/front_end.h"
#include "counters/model/metadata.h"

/* What must be known of all functions before the first is written. It must not move. */
typedef struct hdx_pgo_census {
    uint64_t names, records;
    bool has_bitmaps, has_vtable_sites;
    hdx_pgo_summarizer summaries[2]; /* the second is that of the context-sensitive records */
    hdx_pgo_evidence evidence;       /* also of the functions that are left out */
} hdx_pgo_census;

void hdx_pgo_census_open(hdx_pgo_census *census, const hdx_env *env, hdx_spool *spool);

/* Counts a function that will be written. */
hdx_status hdx_pgo_census_add(hdx_pgo_census *census, const hdx_pgo_function *function,
                              hdx_error *err);
hdx_status hdx_pgo_census_finish(hdx_pgo_census *census, hdx_error *err);
void hdx_pgo_census_free(hdx_pgo_census *census);

/* What the caller wants; 0 leaves the choice. */
typedef struct hdx_pgo_target {
    uint32_t clang, container;
    uint32_t least_container;
    bool is_partial;
} hdx_pgo_target;

typedef struct hdx_pgo_plan {
    uint32_t version;
    bool is_partial;
    bool has_aliases;       /* records of the front end get those that the version calls for */
    bool is_for_cut_hashes; /* then every long hash gets one, wherever it came from */
} hdx_pgo_plan;

/* What the container cannot hold is named in a warning. */
hdx_pgo_plan hdx_pgo_choose_plan(const hdx_env *env, const hdx_pgo_census *census,
                                 const hdx_pgo_metadata *metadata, hdx_pgo_target target);
