/* Turns chain numbers into frames for a cursor. It keeps recent chains decoded, within a budget,
   and rewrites only the part of a stack that differs from the one before. */
#pragma once

#include "heap/hdx/read_chains.h"
#include "heap/hdx/read_contexts.h"

enum {
    HDX_CHAIN_SLOTS = 4096
};

typedef struct hdx_frame_span {
    const hdx_frame *frames;
    size_t count;
} hdx_frame_span;

typedef struct hdx_chain_slot {
    uint32_t key; /* the chain's number plus 1, or 0 */
    uint32_t first, count;
} hdx_chain_slot;

/* All zeros but for the first two members is an empty one. */
typedef struct hdx_stack_maker {
    hdx_pager *pager;
    size_t budget; /* in bytes; one chain may pass it */
    hdx_chain_slot slots[HDX_CHAIN_SLOTS];
    hdx_frame_vec decoded;

    /* What was peeked at of the decoder's queue, after so many refills. */
    uint64_t refills;
    hdx_frame peeked[HDX_MAX_CHAINS];
    bool is_peeked[HDX_MAX_CHAINS];

    /* The stack lies at the end of this, so that its root stays in place. */
    hdx_frame_vec room;
    uint32_t depths[HDX_MAX_CHAINS + 1]; /* the frames in its outermost 0, 1, 2... chains */
} hdx_stack_maker;

void hdx_stack_maker_free(hdx_stack_maker *maker);

/* The frames are valid until the next call of either function. */
hdx_status hdx_make_chain(hdx_stack_maker *maker, uint32_t number, hdx_frame_span *chain,
                          hdx_error *err);

/* The frames are valid until the next call of this function. It must be called for each context of
   a range, and always with the same decoder. */
hdx_status hdx_make_stack(hdx_stack_maker *maker, const hdx_decoder *decoder, hdx_frame_span *stack,
                          hdx_error *err);
