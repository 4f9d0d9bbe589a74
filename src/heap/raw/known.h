/* The place of each address that a run has met. Stacks are many and their addresses few, so this
   look-up is the hottest code of a merge.

   An address is hashed without loss. The first bits of the hash choose a bucket of two slots, so
   a slot has room for the rest of the hash and the place. What finds no slot goes to a set. */
#pragma once

#include "base/set.h"

enum {
    HDX_KNOWN_FIRST_BITS = 15,
    HDX_KNOWN_FEW = 2048 /* so many are nearly all in the first slots of their buckets */
};

typedef struct hdx_known_addresses {
    uint64_t *slots;
    unsigned bits; /* of a bucket's number */
    size_t count;
    hdx_set others; /* uint64_t: hashes */
    hdx_u32_vec other_places;
} hdx_known_addresses;

/* After any result, `known` is to be freed. */
hdx_status hdx_known_open(const hdx_env *env, hdx_known_addresses *known, hdx_error *err);
void hdx_known_free(const hdx_env *env, hdx_known_addresses *known);

static inline uint64_t hdx_known_hash(uint64_t address)
{
    return address * UINT64_C(0x9e3779b97f4a7c15);
}

static inline uint64_t *hdx_known_bucket(uint64_t *slots, unsigned bits, uint64_t hash)
{
    return &slots[2 * (hash >> (64 - bits))];
}

/* The place if a slot has it, and else a number of at least 2^bits - 1. */
static inline uint64_t hdx_known_guess(uint64_t *slots, unsigned bits, bool tries_one,
                                       uint64_t address)
{
    const uint64_t hash = hdx_known_hash(address), *bucket = hdx_known_bucket(slots, bits, hash);
    const uint64_t first = bucket[0] ^ hash << bits, second = bucket[1] ^ hash << bits;
    return tries_one ? first : HDX_MIN(first, second);
}

HDX_ALWAYS_INLINE void hdx_known_prefetch(const hdx_known_addresses *known, uint64_t address)
{
    __builtin_prefetch(hdx_known_bucket(known->slots, known->bits, hdx_known_hash(address)));
}

/* The place, or HDX_NO_ID. */
uint32_t hdx_known_find(const hdx_known_addresses *known, uint64_t address);

hdx_status hdx_known_add(const hdx_env *env, hdx_known_addresses *known, uint64_t address,
                         uint32_t place, hdx_error *err);
