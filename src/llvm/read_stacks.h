/* Follows a site's reference to its stack, and a stack's ids to its frames, in any section version.
   Where sites list their frames themselves, the reference is the offset of that list. */
#pragma once

#include "base/vec.h"
#include "llvm/read_map.h"

typedef HDX_VEC(hdx_frame) hdx_llvm_frames;

/* Replaces `ids` by the frame ids of a stack, innermost first. */
hdx_status hdx_llvm_read_stack(const hdx_llvm_map *map, hdx_llvm_pages *pages, uint64_t reference,
                               hdx_u64_vec *ids, hdx_error *err);

/* Replaces `frames` by those of `count` ids. */
hdx_status hdx_llvm_read_frames(const hdx_llvm_map *map, hdx_llvm_pages *pages, const uint64_t *ids,
                                size_t count, hdx_llvm_frames *frames, hdx_error *err);

/* The frames of the reference that was read last. All zeros is an empty one. */
typedef struct hdx_llvm_stack {
    bool is_known;
    uint64_t reference;
    hdx_u64_vec ids;
    hdx_llvm_frames frames;
} hdx_llvm_stack;

void hdx_llvm_stack_free(const hdx_env *env, hdx_llvm_stack *stack);

/* Costs nothing if `stack` already holds that reference. */
hdx_status hdx_llvm_resolve(const hdx_llvm_map *map, hdx_llvm_pages *pages, uint64_t reference,
                            hdx_llvm_stack *stack, hdx_error *err);
