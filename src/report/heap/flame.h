/* The call tree of a flame graph, with a bounded number of boxes. Functions that are shown alike
   share a box, and a box that would be too narrow by every measure is merged into its caller. */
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

typedef struct hdx_flame_box {
    hdx_sums sums, cold; /* of all its stacks, and of the cold ones */
    uint32_t parent;     /* an earlier box; the first is the root, and its own parent */
    uint32_t function;   /* a place in the view's names; not for the root */
    uint32_t depth;
    uint32_t
        first_stack; /* of those yet to be dealt to its children; then of those merged into it */
} hdx_flame_box;

typedef struct hdx_flame_stack {
    hdx_frame_walk walk;
    hdx_sums sums;
    size_t callers_at;
    uint32_t next; /* in the same box, or HDX_NO_ID */
} hdx_flame_stack;

typedef HDX_VEC(hdx_flame_box) hdx_flame_boxes;

/* `(hdx_flame){.view = view}` is an empty one. */
typedef struct hdx_flame {
    const hdx_view *view;
    HDX_VEC(hdx_flame_stack) stacks;
    hdx_u32_vec callers;
    hdx_sums total;

    /* Once it is built. */
    hdx_flame_boxes boxes;
    uint64_t least[HDX_MEASURE_KINDS]; /* every box has at least so much of some measure */
    uint64_t merged_stacks;            /* those that lost their inner frames */
    hdx_sums merged;
} hdx_flame;

void hdx_flame_free(hdx_flame *flame);

hdx_status hdx_flame_add(hdx_flame *flame, const hdx_sample *sample, hdx_error *err);

/* Call once, after the view was read to its end. */
hdx_status hdx_flame_build(hdx_flame *flame, hdx_error *err);
