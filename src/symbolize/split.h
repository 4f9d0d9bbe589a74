/* Leads from a skeleton unit to the rest of it, in a .dwo or .dwp file. libdw finds and maps these
   files by itself. */
#pragma once

#include "symbolize/view.h"

/* Whether a loaded root entry is only a skeleton. */
bool hdx_is_skeleton(Dwarf_Die *root);

/* The size of the file that would be mapped for a loaded skeleton, or 0 if there is none. */
uint64_t hdx_split_file_size(hdx_dwarf_view *view, Dwarf_Die *skeleton);

/* Gives the root of the split unit, or HDX_ERR_SYMBOLS with the reason why it is out of reach. */
hdx_status hdx_split_root(hdx_dwarf_view *view, Dwarf_Die *skeleton, Dwarf_Die *root,
                          hdx_error *err);
