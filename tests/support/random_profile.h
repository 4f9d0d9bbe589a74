/* Seeded random profiles of every shape, made through the public builder: ordinary and explicit
   contexts, repeated and empty stacks, a function twice in one inline chain, differing sets of
   fields, histograms, values at the limits of their types, records without sites, call sites with
   callees, names from several builds, data-access entries and traits. */
#pragma once

#include "base/buffer.h"

#include <heapdex/builder.h>

/* What a profile holds, as sums of hashes. They do not depend on the order of anything. */
typedef struct profile_digest {
    uint64_t records, alloc_sites, call_sites, functions, data, traits;
} profile_digest;

/* Adds about `size` contexts, and gives the digest that a reader of all fields should find. */
profile_digest random_profile_add(hdx_builder *builder, uint64_t seed, size_t size);

/* The same as a whole file, which the caller frees. `options` and `digest` may be NULL; the
   default format is .hdx. */
hdx_buffer random_profile_file(uint64_t seed, size_t size, const hdx_merge_options *options,
                               profile_digest *digest);

/* Writes a builder's profile into memory, and frees the builder. */
hdx_buffer profile_file_of(hdx_builder *builder);

/* Reads everything through a cursor of its own. Threads may call it. */
hdx_status profile_digest_read(const hdx_reader *reader, profile_digest *digest, hdx_error *err);
