/* Names from ELF symbol tables, for code that has no debug info. */
#pragma once

#include "model/catalog.h"
#include "symbolize/targets.h"

/* Gives a chain of one frame to each target that a function in the file at `path` covers, unless
   its entry of `chains` has one already. */
hdx_status hdx_resolve_by_symbols(const hdx_binary *binary, const char *path, hdx_targets targets,
                                  hdx_catalog *catalog, uint32_t *chains, hdx_error *err);
