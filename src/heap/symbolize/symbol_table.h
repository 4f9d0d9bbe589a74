/* Names from ELF symbol tables, for code that the debug info has none for. */
#pragma once

#include "base/set.h"
#include "heap/symbolize/targets.h"

/* Gives each target that has no symbol yet that of the function which covers it in the file at
   `path`, as a member of `names`, with its NUL. */
hdx_status hdx_find_symbols(const hdx_env *env, const char *path, hdx_targets targets,
                            hdx_set *names, hdx_error *err);
