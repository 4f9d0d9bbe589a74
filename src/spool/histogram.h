/* How often each count has come, in bounded memory, for the cut-offs of a profile's summary. */
#pragma once

#include "spool/sorter.h"

/* Set the first two members, and zero the rest. */
typedef struct hdx_histogram {
    const hdx_env *env;
    hdx_spool *spool;

    /* A hash table, which is emptied into the sorter whenever it is full. */
    struct hdx_frequency *slots;
    size_t slot_count, used_slots;
    hdx_sorter *sorter;
    hdx_feed feed;

    /* Of the largest counts, as far as the cut-offs have taken them. */
    uint64_t sum, least, taken;
    uint64_t next_count, next_frequency;
} hdx_histogram;

/* `count` is not 0. */
hdx_status hdx_histogram_add(hdx_histogram *self, uint64_t count, hdx_error *err);

/* Takes the largest counts until they make up `share` millionths of `total`, and leaves the result
   in `least` and `taken`. Equal counts go together, and sums wrap, as in LLVM. The shares must
   ascend, and nothing can be added after the first. */
hdx_status hdx_histogram_cut(hdx_histogram *self, uint64_t total, uint32_t share, hdx_error *err);

/* Leaves an empty one. */
void hdx_histogram_free(hdx_histogram *self);
