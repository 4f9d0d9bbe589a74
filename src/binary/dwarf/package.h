/* The index of a .dwp file: DWARF 5, section 7.3.5, and GNU's version 2 for DWARF 4. */
#pragma once

#include "binary/dwarf/cache.h"

/* Narrows the sections of a new cache to the parts of one unit, so that the package reads like that
   unit's .dwo file. Gives HDX_NOT_FOUND if there is no such unit. */
hdx_status hdx_dwarf_narrow_to_unit(hdx_dwarf_cache *cache, uint64_t split_id, hdx_error *err);
