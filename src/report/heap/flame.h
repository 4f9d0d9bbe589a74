/* The call tree of a flame graph, with a bounded number of boxes. Functions that are shown alike
   share a box, and a box that would be too narrow by every measure is merged into its caller. A box
   that is there has all of its stacks. */
#pragma once

#include "report/heap/view.h"

enum {
    HDX_MAX_FLAME_BOXES = 90000,
    HDX_MAX_FLAME_DEPTH = 400
};

/* In a comparison, a stack from before has the class cold, and one from after has not. */
static inline bool hdx_is_cold(const hdx_sums *sums)
{
    return sums->classes == 1 << HDX_COLD;
}

/* Sums of some stacks, and of the cold ones among them. */
typedef struct hdx_parted_sums {
    hdx_sums all, cold;
} hdx_parted_sums;

static inline void hdx_parted_add(hdx_parted_sums *sums, const hdx_sums *stack)
{
    hdx_sums_add(&sums->all, stack);
    if (hdx_is_cold(stack))
        hdx_sums_add(&sums->cold, stack);
}

typedef struct hdx_flame_stack {
    hdx_frame_walk walk;
    uint32_t at; /* whatever its walker found last */
    size_t callers_at;
    hdx_sums sums;
} hdx_flame_stack;

/* All samples of a view, from which several trees can grow. `(hdx_flame_stacks){.view = view}` is
   an empty one. */
typedef struct hdx_flame_stacks {
    const hdx_view *view;
    HDX_VEC(hdx_flame_stack) list;
    hdx_u32_vec callers;
    hdx_parted_sums total;
} hdx_flame_stacks;

void hdx_flame_stacks_free(hdx_flame_stacks *stacks);

hdx_status hdx_flame_stacks_add(hdx_flame_stacks *stacks, const hdx_sample *sample, hdx_error *err);

/* Sets every walk to the root of its stack. */
void hdx_flame_stacks_rewind(hdx_flame_stacks *stacks);

typedef struct hdx_flame_box {
    hdx_parted_sums sums;
    uint32_t parent;   /* an earlier box; the first is the root, and its own parent */
    uint32_t function; /* a place in the view's names; not for the root */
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
    hdx_u32_vec order;                 /* numbers of stacks */
    uint64_t least[HDX_MEASURE_KINDS]; /* every box has at least so much of some measure */
    uint64_t merged_stacks;            /* those that lost their inner frames */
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
           !hdx_name_of_frame(&flame->stacks->view->names, frame)->is_library;
}
