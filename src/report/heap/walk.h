/* Visits the chains or the frames of a stack. */
#pragma once

#include "heap/model/catalog.h"

/* A stack's chains from the inside out: 0 is the site, and `caller_count` the root. */
static inline uint32_t hdx_stack_chain(const hdx_stack *stack, uint32_t depth)
{
    return depth ? stack->callers[stack->caller_count - depth] : stack->site;
}

typedef struct hdx_frame_walk {
    const hdx_catalog *catalog;
    hdx_stack stack;
    hdx_chain rest; /* of the chain at hand */
    uint32_t chains_done;
    bool is_inwards;
} hdx_frame_walk;

/* From the innermost frame to the root. */
static inline hdx_frame_walk hdx_walk_outwards(const hdx_catalog *catalog, hdx_stack stack)
{
    return (hdx_frame_walk){.catalog = catalog, .stack = stack};
}

static inline hdx_frame_walk hdx_walk_inwards(const hdx_catalog *catalog, hdx_stack stack)
{
    return (hdx_frame_walk){.catalog = catalog, .stack = stack, .is_inwards = true};
}

/* The next frame's number, or HDX_NO_ID. */
static inline uint32_t hdx_walk_next(hdx_frame_walk *walk)
{
    while (walk->rest.length == 0) {
        if (walk->chains_done > walk->stack.caller_count)
            return HDX_NO_ID;
        const uint32_t done = walk->chains_done++;
        const uint32_t depth = walk->is_inwards ? walk->stack.caller_count - done : done;
        walk->rest = hdx_catalog_chain(walk->catalog, hdx_stack_chain(&walk->stack, depth));
    }
    walk->rest.length--;
    return walk->is_inwards ? walk->rest.frames[walk->rest.length] : *walk->rest.frames++;
}
