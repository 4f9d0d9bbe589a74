/* Writes the stack array of sections 3 and 4, in which stacks share their root ends.

   A stack can only jump forward to what it shares, so the array is made backwards, a segment at a
   time, whose size follows from the catalog. Where a stack lies is not known until its segment is
   full: adding it gives a ticket, which is exchanged for the index after the last flush. */
#pragma once

#include "base/sink.h"
#include "heap/model/catalog.h"
#include "spool/spool.h"

/* The stack added last, down to one of its callers. */
typedef struct hdx_llvm_step {
    uint32_t chain;
    uint32_t frame_count;
    uint32_t height;     /* of its innermost frame, in words as they are made; or unknown */
    uint32_t hash;       /* of the chains so far */
    uint32_t node_start; /* the step at which the node that this one lies in began */
    bool ends_node;
} hdx_llvm_step;

/* Set the first three members and `chunk.env`, and zero the rest. */
typedef struct hdx_llvm_array {
    const hdx_catalog *catalog;
    hdx_spool *spool;
    hdx_sink *out;

    uint64_t height;          /* the words made so far */
    hdx_u64_vec segment_ends; /* the height after each that was written */
    HDX_VEC(hdx_tape) chunks; /* of the segment at hand */
    hdx_buffer chunk;         /* its last words */

    /* A trie of the callers in the segment, as a hash table that forgets what is seldom used. */
    void *table;
    struct hdx_llvm_bucket *buckets; /* within it */
    size_t bucket_count;

    uint32_t step_count;
    uint32_t hashed_count;               /* of the steps, whose last three members are set */
    hdx_llvm_step steps[HDX_MAX_CHAINS]; /* the first stands for no callers */
} hdx_llvm_array;

void hdx_llvm_array_free(hdx_llvm_array *array);

/* Whether its tables outgrow the processor's cache, so that prefetching pays. */
bool hdx_llvm_array_is_large(const hdx_llvm_array *array);

/* Tells of a stack that will be added soon. */
void hdx_llvm_array_prefetch(const hdx_llvm_array *array, const hdx_stack *stack);

/* `shared` callers, or more, are the same as in the stack added last. */
hdx_status hdx_llvm_array_add(hdx_llvm_array *array, const hdx_stack *stack, uint32_t shared,
                              uint64_t *ticket, hdx_error *err);

/* Writes the last segment. */
hdx_status hdx_llvm_array_finish(hdx_llvm_array *array, hdx_error *err);

/* Exchanges the u32 tickets that begin `count` rows of `row_size` bytes for indexes. */
void hdx_llvm_array_redeem(const hdx_llvm_array *array, uint8_t *rows, size_t count,
                           size_t row_size);
