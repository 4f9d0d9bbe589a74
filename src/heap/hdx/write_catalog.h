/* Writes the sections that come from the catalog alone. */
#pragma once

#include "heap/hdx/write_functions.h"
#include "heap/hdx/write_packer.h"

hdx_status hdx_write_catalog(const hdx_env *env, const hdx_catalog *catalog,
                             const hdx_numbering *numbering, hdx_packer *packer, hdx_error *err);
