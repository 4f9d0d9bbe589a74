/* One pass over all of a binary's debug info, wherever it lies. */
#pragma once

#include "binary/binaries.h"
#include "binary/dwarf/reader.h"
#include "binary/dwarf/walk.h"

/* `walk` stands before the first entry of a unit. */
typedef hdx_status (*hdx_unit_visitor)(void *context, hdx_dwarf_reader *reader,
                                       hdx_dwarf_walk *walk, hdx_error *err);

/* Visits each unit; of a skeleton, its split part. For a binary without debug info it gives
   HDX_NOT_FOUND, and still describes that in `err`. */
hdx_status hdx_visit_units(const hdx_binaries *binaries, const hdx_binary *binary,
                           hdx_unit_visitor visit, void *context, hdx_error *err);
