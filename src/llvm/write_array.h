/* Writes the stack array of sections 3 and 4, in which stacks share their root ends.

   A stack can only jump forward to what it shares, so the array is built backwards, and to bound
   its memory, a chunk at a time. Where a stack lies is not known until its chunk is full: adding it
   gives a ticket, which is exchanged for the index after the last flush. */
#pragma once

#include "base/sink.h"
#include "model/catalog.h"

/* The stack added last, down to one of its callers. */
typedef struct hdx_llvm_step {
    uint32_t chain;
    uint32_t frame_count;
    uint32_t height; /* of its innermost frame, in words from the chunk's end */
} hdx_llvm_step;

/* Set `catalog` and `out`, and zero the rest. */
typedef struct hdx_llvm_array {
    const hdx_catalog *catalog;
    hdx_sink *out;

    uint64_t written;       /* words in earlier chunks */
    hdx_u32_vec chunk_ends; /* `written` after each chunk */

    uint32_t *words; /* the chunk: the last `height` of `capacity` words */
    size_t capacity, height;

    /* Stacks that take turns between long roots share those too. */
    uint64_t *root_ends;  /* for each chain: the words written when it last was a root, or 0 */
    uint64_t root_frames; /* of all chains that have been one */

    uint32_t step_count;
    hdx_llvm_step steps[HDX_MAX_CHAINS]; /* the first stands for no callers */
} hdx_llvm_array;

void hdx_llvm_array_free(hdx_llvm_array *array);

/* `shared` callers, or more, are the same as in the stack added last. */
hdx_status hdx_llvm_array_add(hdx_llvm_array *array, const hdx_stack *stack, uint32_t shared,
                              uint64_t *ticket, hdx_error *err);

hdx_status hdx_llvm_array_flush(hdx_llvm_array *array, hdx_error *err);

/* Exchanges the u32 tickets that begin `count` rows of `row_size` bytes for indexes. */
void hdx_llvm_array_redeem(const hdx_llvm_array *array, uint8_t *rows, size_t count,
                           size_t row_size);
