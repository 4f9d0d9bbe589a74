/* Follows a site's reference to its frames, in any section version. Where sites list their frames
   themselves, the reference is the offset of that list. */
#pragma once

#include "heap/llvm/read_map.h"

/* The stack that was read last. The next one mostly has the same root end, which is not decoded
   again. All zeros is an empty one. */
typedef struct hdx_llvm_stack {
    const hdx_frame *frames; /* innermost first; NULL while there is no stack */
    size_t count;
    size_t shared; /* outermost frames that are known to be those of the stack before */
    uint64_t reference;

    size_t capacity;
    hdx_frame *room; /* the frames lie at its end */
    uint64_t *marks; /* of each frame, root first: its place in the stack array, or else its id */
} hdx_llvm_stack;

void hdx_llvm_stack_free(const hdx_env *env, hdx_llvm_stack *stack);

hdx_status hdx_llvm_resolve(const hdx_llvm_map *map, hdx_llvm_pages *pages, uint64_t reference,
                            hdx_llvm_stack *stack, hdx_error *err);
