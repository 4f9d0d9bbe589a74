/* One pass over the entries of a unit. It decodes those of the kinds that are asked for, and steps
   over the others, which are nearly all. */
#pragma once

#include "binary/dwarf/unit.h"

typedef struct hdx_dwarf_walk {
    const hdx_dwarf_unit *unit;
    hdx_scanner in;
    int64_t next_depth;
    unsigned kinds_seen; /* of all entries so far */

    hdx_dwarf_entry entry;
    int64_t depth;       /* that of `entry`; the root has 0 */
    int64_t least_depth; /* since the entry before: those at this depth or deeper have ended */
} hdx_dwarf_walk;

/* `walk` is to be closed. */
void hdx_dwarf_walk_open(const hdx_dwarf_unit *unit, hdx_dwarf_walk *walk);

/* Moves on to the next entry that is of one of `kinds`, or gives HDX_END. */
hdx_status hdx_dwarf_walk_next(hdx_dwarf_walk *walk, unsigned kinds, hdx_error *err);

/* Also takes one that is all zeros. */
void hdx_dwarf_walk_close(hdx_dwarf_walk *walk);
