/* The hashes by which clang's front end tells whether a function's record fits it.

   That of a small function spells out its statements, in up to 60 bits. That of a larger one is a
   digest, which clang 22 cuts to 60 bits, and earlier releases leave long. When clang reads a
   profile it hashes as the container calls for, whatever its own release: cut from container 13
   on. But clang 19 to 22 write one raw format, text has no version, and a long digest looks cut one
   time in 16. So a record carries what its input could tell:

       HDX_PGO_MAY_BE_CUT   if it looks cut, a clang that hashes long may not find it
       HDX_PGO_MAY_BE_OLD   if it is long, it was meant for a clang that hashes long

   format-spec/counters.md has the aliases under which such records are written. */
#pragma once

#include "counters/model/function.h"

enum {
    HDX_PGO_CUT_HASH_BITS = 60,
    HDX_PGO_HASH_FORMS = 16 /* that the top bits can have */
};

static inline uint64_t hdx_pgo_cut_hash(uint64_t hash)
{
    return hash & ((UINT64_C(1) << HDX_PGO_CUT_HASH_BITS) - 1);
}

static inline bool hdx_pgo_is_long_hash(uint64_t hash)
{
    return hash >> HDX_PGO_CUT_HASH_BITS;
}

/* Whether a hash is a digest whose top bits are 0, for a function with so many counters. */
bool hdx_pgo_looks_cut(uint64_t hash, uint64_t counter_count);

/* Whether so many digests that look cut, beside so many long ones, are more than chance gives once
   in half a million profiles that have just so many. */
static inline bool hdx_pgo_proves_cutting(uint64_t cut_count, uint64_t long_count)
{
    return cut_count >= 5 + (long_count + 1) / 2;
}

/* What the functions of a profile tell of the releases that hashed them. All zeros is nothing. */
typedef struct hdx_pgo_evidence {
    uint64_t long_count, cut_count;
    hdx_set cut_hashes;  /* the first distinct ones: functions of one shape are one piece of luck */
    bool has_both_forms; /* of one function's hash */
} hdx_pgo_evidence;

/* The function's sums are in order. */
hdx_status hdx_pgo_evidence_add(const hdx_env *env, hdx_pgo_evidence *evidence,
                                const hdx_pgo_function *function, hdx_error *err);

/* Whether some of them are surely from clang 22 or later. */
bool hdx_pgo_evidence_proves_cutting(const hdx_pgo_evidence *evidence);

/* Whether one of the sums of a function, which are in order, has this hash. */
bool hdx_pgo_has_hash(const hdx_pgo_function *function, uint64_t hash);
