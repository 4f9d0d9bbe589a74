/* Turns chain numbers into frames for a cursor. It keeps recent chains decoded, within a budget,
   and rewrites only the part of a stack that differs from the one before. */
#pragma once

#include "heap/hdx/read_chains.h"
#include "heap/model/source.h"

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

    /* The stack lies at the end of this, so that its root stays in place. */
    hdx_frame_vec room;
    uint32_t depths[HDX_MAX_CHAINS + 1]; /* the frames in its outermost 0, 1, 2... chains */
} hdx_stack_maker;

void hdx_stack_maker_free(hdx_stack_maker *maker);

/* The frames are valid until the next call of either function. */
hdx_status hdx_make_chain(hdx_stack_maker *maker, uint32_t number, hdx_frame_span *chain,
                          hdx_error *err);

/* The frames are valid until the next call of this function, and `context` must tell how it
   differs from the one before. */
hdx_status hdx_make_stack(hdx_stack_maker *maker, const hdx_context *context, hdx_frame_span *stack,
                          hdx_error *err);
