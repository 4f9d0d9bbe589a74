/* Writes frames and stacks in the way of any section version. A frame's id is its number in the
   catalog. */
#pragma once

#include "heap/llvm/write_array.h"
#include "heap/llvm/write_plan.h"

typedef struct hdx_llvm_stacks {
    const hdx_llvm_dialect *dialect;
    const hdx_catalog *catalog;
    hdx_spool *spool;

    hdx_llvm_array array; /* sections 3 and 4: it goes to the sink while stacks are added */

    /* Section 2: the items of the table, whose ids count from 0. */
    uint64_t count;
    hdx_buffer pending;
    hdx_tape items;
} hdx_llvm_stacks;

void hdx_llvm_stacks_init(hdx_llvm_stacks *stacks, const hdx_llvm_dialect *dialect,
                          const hdx_catalog *catalog, hdx_spool *spool, hdx_sink *out);
void hdx_llvm_stacks_free(hdx_llvm_stacks *stacks);

/* Stores a stack, as hdx_llvm_array_add() does, in a section that stores them apart from sites. */
hdx_status hdx_llvm_stacks_add(hdx_llvm_stacks *stacks, const hdx_stack *stack, uint32_t shared,
                               uint64_t *ticket, hdx_error *err);

/* Puts a site's reference to its stack. With arrays, that is still a ticket. */
void hdx_llvm_put_reference(const hdx_llvm_stacks *stacks, const hdx_stack *stack, uint64_t ticket,
                            hdx_buffer *out);
uint64_t hdx_llvm_reference_size(const hdx_llvm_stacks *stacks, const hdx_stack *stack);

hdx_status hdx_llvm_write_frame_array(const hdx_llvm_stacks *stacks, hdx_sink *out, hdx_error *err);
hdx_status hdx_llvm_write_frame_table(hdx_llvm_stacks *stacks, hdx_sink *out, uint64_t *directory,
                                      hdx_error *err);
hdx_status hdx_llvm_write_stack_table(hdx_llvm_stacks *stacks, hdx_sink *out, uint64_t *directory,
                                      hdx_error *err);
