/* The addresses that are being resolved, with what is known of each so far. */
#pragma once

#include "base/set.h"
#include "binary/binaries.h"
#include "binary/dwarf/unit.h"

typedef struct hdx_target {
    uint64_t address;
    size_t index;    /* in the caller's arrays */
    uint32_t owner;  /* the symbol, the unit, then the scope that covers it; or HDX_NO_ID */
    uint32_t symbol; /* the name that a symbol table gives it, among all such; or HDX_NO_ID */
    uint32_t file, line;
    uint32_t frame_count; /* in its unit's `frames` */
    uint16_t column;      /* LLVM keeps no more of it */
    bool has_row;
    bool is_in_interceptor;
} hdx_target;

/* Borrowed, in ascending order of address. */
typedef struct hdx_targets {
    hdx_target *items;
    size_t count;
} hdx_targets;

/* How many lie below `address`. */
static inline size_t hdx_targets_below(hdx_targets targets, uint64_t address)
{
    return address ? hdx_vec_count_up_to(&targets, address - 1) : 0;
}

/* Makes `owner` that of the targets in the ranges of an entry, but for those that the linker
   discarded, and tells whether there are any. */
hdx_status hdx_targets_claim(hdx_targets targets, const hdx_binary *binary,
                             const hdx_dwarf_unit *unit, const hdx_dwarf_entry *entry,
                             uint32_t owner, bool *has_any, hdx_error *err);
