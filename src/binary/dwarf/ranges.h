/* The addresses that an entry covers. */
#pragma once

#include "binary/dwarf/unit.h"

typedef void (*hdx_dwarf_range_fn)(void *context, uint64_t start, uint64_t end);

/* Calls `visit` for each range, also those that the linker discarded. */
hdx_status hdx_dwarf_visit_ranges(const hdx_dwarf_unit *unit, const hdx_dwarf_entry *entry,
                                  hdx_dwarf_range_fn visit, void *context, hdx_error *err);
