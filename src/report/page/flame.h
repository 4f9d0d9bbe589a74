/* The call tree of a flame graph, with a bounded number of boxes. Functions that are shown alike
   share a box, and a box that would be too narrow by every measure is merged into its caller. A box
   that is there has all of its stacks. */
#pragma once

#include "report/page/stacks.h"

enum {
    HDX_MAX_FLAME_BOXES = 90000,
    HDX_MAX_FLAME_DEPTH = 400
};

typedef struct hdx_flame_box {
    hdx_parted_sums sums;
    uint32_t parent;   /* an earlier box; the first is the root, and its own parent */
    uint32_t function; /* a place in the stacks' functions; not for the root */
    uint32_t depth;

    /* Its stacks, in the tree's `order`. The first `ending` of them are in none of its children. */
    uint32_t first, count, ending;
} hdx_flame_box;

typedef HDX_VEC(hdx_flame_box) hdx_flame_boxes;

/* All zeros, but for the first two members, is an empty one. */
typedef struct hdx_flame {
    hdx_flame_stacks *stacks;
    bool hides_library;

    hdx_flame_boxes boxes;
    hdx_u32_vec order;                /* numbers of stacks */
    uint64_t least[HDX_MAX_MEASURES]; /* every box has at least so much of some measure */
    uint64_t merged_stacks;           /* those that lost their inner frames */
    hdx_sums merged;
} hdx_flame;

void hdx_flame_free(hdx_flame *flame);

/* Call once, when all stacks are there. */
hdx_status hdx_flame_build(hdx_flame *flame, hdx_error *err);

/* Whether a frame that `caller` leads to may get a box. A stack that begins in the library keeps
   its first frame. */
static inline bool hdx_flame_shows(const hdx_flame *flame, const hdx_flame_box *caller,
                                   uint32_t frame)
{
    return !flame->hides_library || caller->depth == 0 ||
           !flame->stacks->functions.items[flame->stacks->function_of_frame[frame]].is_library;
}
