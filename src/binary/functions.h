/* The functions that a binary was built from, by their linkage names. */
#pragma once

#include "binary/binaries.h"

/* A function may come several times. `checksum` is that of its pseudo-probes, or 0. */
typedef hdx_status (*hdx_function_visitor)(void *context, const char *name, uint64_t checksum,
                                           hdx_error *err);

/* Visits those of the symbol table, the debug info and the descriptors of pseudo-probes. Only the
   last two know the functions that were inlined everywhere: `*knows_inlined` tells whether the
   binary has either. */
hdx_status hdx_visit_functions(const hdx_binaries *binaries, const hdx_binary *binary,
                               hdx_function_visitor visit, void *context, bool *knows_inlined,
                               hdx_error *err);
