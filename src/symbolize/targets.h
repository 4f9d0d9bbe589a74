/* The addresses that are being resolved, with what is known of each so far. */
#pragma once

#include "symbolize/view.h"

typedef struct hdx_target {
    uint64_t address;
    size_t index;   /* in the caller's arrays */
    uint32_t owner; /* the unit, then the scope, or the symbol that covers it; or HDX_NO_ID */
    uint32_t file, line, column;
    bool has_row;
} hdx_target;

/* Borrowed, in ascending order of address. */
typedef struct hdx_targets {
    hdx_target *items;
    size_t count;
} hdx_targets;

/* How many lie below `address`. */
size_t hdx_targets_below(hdx_targets targets, uint64_t address);

/* Makes `owner` that of the targets in the live ranges of a loaded entry, and tells whether there
   are any. */
bool hdx_targets_claim(hdx_targets targets, hdx_dwarf_view *view, Dwarf_Die *entry, uint32_t owner);
