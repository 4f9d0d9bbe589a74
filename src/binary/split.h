/* Leads from a skeleton unit to the rest of it: in a .dwp package, a .dwo file or an object file.
 */
#pragma once

#include "binary/dwarf/reader.h"
#include "binary/locate.h"

/* Gives HDX_NOT_FOUND, described in `err`, if the rest is out of reach. After any result, `file` is
   to be closed, once the reader's units are. */
hdx_status hdx_find_split_unit(const hdx_debug_info *info, hdx_dwarf_reader *reader,
                               const hdx_dwarf_unit *skeleton, hdx_dwarf_file *file,
                               hdx_dwarf_unit **unit, hdx_error *err);

/* What unpacking the skeleton's own file would take. */
hdx_status hdx_split_file_memory(const hdx_debug_info *info, const hdx_dwarf_unit *skeleton,
                                 uint64_t *memory, hdx_error *err);
