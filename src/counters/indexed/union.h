/* The sum of indexed files that have one number of buckets, as a source. They are read side by side
   as they lie: it adds up one bucket, hands it on and forgets it. It checks all that it reads. */
#pragma once

#include "counters/indexed/file.h"
#include "counters/model/function.h"

typedef struct hdx_pgo_shard {
    hdx_pgo_file file;
    uint64_t weight;

    /* What reading it has found. */
    bool has_uniformity;
    hdx_buffer repeater; /* the name of a function that lists a size twice at a site, or empty */
} hdx_pgo_shard;

/* The shards are borrowed. A failure names a file that is damaged, of which there may be more. */
hdx_status hdx_pgo_union(const hdx_env *env, hdx_pgo_shard *const *shards, size_t count,
                         hdx_pgo_source **out, hdx_error *err);

/* Reads and checks every record, and what follows the records. */
hdx_status hdx_pgo_verify(const hdx_env *env, const hdx_pgo_file *file, hdx_error *err);
