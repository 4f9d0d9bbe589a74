/* A file for the symbol list: a name on each line. */
#pragma once

#include "base/set.h"

/* Adds the names, each with its NUL. */
hdx_status hdx_samples_read_symbol_file(const hdx_env *env, const char *path, hdx_set *symbols,
                                        hdx_error *err);
