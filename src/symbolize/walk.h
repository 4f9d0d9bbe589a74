/* Finds the functions and inlined calls of a unit that have code, in one pass over its bytes.
   Nearly all entries are of other kinds, and libdw takes several times as long to step over them.
   It still supplies the layout of each kind of entry, and decodes those that matter. */
#pragma once

#include "symbolize/forms.h"
#include "symbolize/view.h"

typedef struct hdx_code_entry {
    uint64_t offset; /* in the walk's `dwarf` */
    uint64_t depth;
    uint64_t least_depth; /* since the entry before: those at this depth or deeper have ended */
    bool is_inlined;
} hdx_code_entry;

/* All zeros is a closed one. */
typedef struct hdx_entry_walk {
    hdx_dwarf_view *view;
    Dwarf *dwarf;
    hdx_encoding encoding;
    hdx_scanner in;
    uint64_t bias; /* from the scanner's offsets to those of `dwarf` */
    uint64_t depth;
    HDX_VEC(struct hdx_layout) layouts; /* by abbreviation code */
    HDX_VEC(struct hdx_step) steps;
    bool saw_definition_line; /* some definition so far tells on which line it stands */
} hdx_entry_walk;

/* After any result, `walk` is to be closed. */
hdx_status hdx_entry_walk_open(hdx_dwarf_view *view, Dwarf_Die *root, hdx_entry_walk *walk,
                               hdx_error *err);

/* Gives the next entry in the order of the file, or HDX_END. It may trim the view. */
hdx_status hdx_entry_walk_next(hdx_entry_walk *walk, hdx_code_entry *entry, hdx_error *err);

void hdx_entry_walk_close(hdx_entry_walk *walk);
