/* The stacks that the page draws. A stack is a list of chains, a chain one of frames, and a frame
   is of a function. */
#pragma once

#include "base/set.h"
#include "report/print/sums.h"

/* The stacks of this class are the part of a box that the page tells from the rest. In a comparison
   they are those from before. */
enum {
    HDX_CLASS_OF_PART = 4,
    HDX_CLASS_OF_REST = 2
};

typedef struct hdx_parted_sums {
    hdx_sums all, part;
} hdx_parted_sums;

static inline void hdx_parted_add(hdx_parted_sums *sums, const hdx_sums *stack)
{
    hdx_sums_add(&sums->all, stack);
    if (stack->classes == HDX_CLASS_OF_PART)
        hdx_sums_add(&sums->part, stack);
}

typedef struct hdx_page_function {
    uint32_t label, file; /* printable strings */
    uint32_t line;        /* or 0 */
    uint32_t mark;        /* tells it from its namesakes, or is 0 */
    bool is_library;
} hdx_page_function;

/* From the root inwards. */
typedef struct hdx_stack_walk {
    const uint32_t *chains, *frames;
    uint32_t chains_left, frames_left;
} hdx_stack_walk;

typedef struct hdx_flame_stack {
    hdx_stack_walk walk;
    uint32_t at; /* whatever its walker found last */
    uint32_t chain_count;
    size_t chains_at;
    hdx_sums sums;
} hdx_flame_stack;

/* Several trees can grow from them. `(hdx_flame_stacks){.env = env}` is an empty one. */
typedef struct hdx_flame_stacks {
    const hdx_env *env;
    HDX_VEC(hdx_flame_stack) list;
    hdx_u32_vec chain_lists;
    hdx_parted_sums total;

    /* To be set before any stack is walked. The pointers are borrowed. */
    uint32_t measures;
    const hdx_set *chains; /* arrays of frames, the innermost first */
    const uint32_t *function_of_frame;
    HDX_VEC(hdx_page_function) functions;
    const hdx_set *strings; /* each with its NUL */
} hdx_flame_stacks;

void hdx_flame_stacks_free(hdx_flame_stacks *stacks);

/* `chains` begins with the root. */
hdx_status hdx_flame_stacks_add(hdx_flame_stacks *stacks, const uint32_t *chains, uint32_t count,
                                const hdx_sums *sums, hdx_error *err);

static inline hdx_stack_walk hdx_walk_stack(const hdx_flame_stacks *stacks,
                                            const hdx_flame_stack *stack)
{
    return (hdx_stack_walk){.chains = stacks->chain_lists.items + stack->chains_at,
                            .chains_left = stack->chain_count};
}

/* Sets every stack's own walk to its root. */
void hdx_flame_stacks_rewind(hdx_flame_stacks *stacks);

/* The next frame's number, or HDX_NO_ID. */
static inline uint32_t hdx_next_frame(const hdx_flame_stacks *stacks, hdx_stack_walk *walk)
{
    for (; walk->frames_left == 0; walk->chains_left--) {
        if (walk->chains_left == 0)
            return HDX_NO_ID;
        const hdx_bytes chain = hdx_set_member(stacks->chains, *walk->chains++);
        walk->frames = (const uint32_t *)(const void *)chain.data;
        walk->frames_left = (uint32_t)(chain.size / sizeof *walk->frames);
    }
    return walk->frames[--walk->frames_left];
}
