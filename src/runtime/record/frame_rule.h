/* How to get from a frame to its caller's, as a loaded module's .eh_frame tells it. Only the stack
   pointer, the frame pointer and the return address are followed. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* What an offset counts from. */
typedef enum hdx_base {
    HDX_BASE_NONE, /* the value is lost */
    HDX_BASE_SAME, /* it is still in its register */
    HDX_BASE_CFA,
    HDX_BASE_SP,
    HDX_BASE_FP
} hdx_base;

enum {
    HDX_RULE_INDIRECT = 1, /* the CFA is stored at its place */
    HDX_RULE_SIGNAL = 2,   /* the caller was interrupted, maybe on another stack */
    HDX_RULE_GUESS = 4,    /* the code has no table, and may or may not keep a frame pointer */
    HDX_RULE_UNUSUAL = 8   /* any of those, or a register that is not saved near the CFA */
};

/* The CFA is the caller's stack pointer. The other two places are where registers were saved. */
typedef struct hdx_frame_rule {
    int32_t cfa_offset, pc_offset, fp_offset;
    uint8_t cfa_base, pc_base, fp_base;
    uint8_t flags;
} hdx_frame_rule;

/* The rule at `address`. `table` is its module's .eh_frame_hdr, or NULL. */
hdx_frame_rule hdx_frame_rule_at(const uint8_t *table, uint64_t address);
