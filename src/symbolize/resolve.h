/* Turns the targets of one unit into inline chains, by the rules of LLVM's symbolizer. */
#pragma once

#include "symbolize/units.h"

/* Fills in the results of `unit`, and for each of its targets the entry of `chains`, with a number
   in the unit's own catalog. A split part that is out of reach is no failure. */
hdx_status hdx_resolve_unit(hdx_dwarf_view *view, hdx_unit *unit, uint32_t *chains, hdx_error *err);
