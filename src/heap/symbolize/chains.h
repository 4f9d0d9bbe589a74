/* Turns the targets of one unit into inline chains, by the rules of LLVM's symbolizer. */
#pragma once

#include "heap/symbolize/symbolize.h"
#include "heap/symbolize/units.h"

/* Fills in the results of `unit` and its targets. `symbols` has the names that they refer to. A
   split part that is out of reach is no failure. */
hdx_status hdx_find_chains(const hdx_debug_info *info, const hdx_set *symbols,
                           const hdx_symbolize_options *options, hdx_dwarf_reader *reader,
                           hdx_unit *unit, hdx_error *err);
