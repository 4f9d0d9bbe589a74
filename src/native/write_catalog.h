/* Writes the sections that come from the catalog alone. */
#pragma once

#include "native/write_functions.h"
#include "native/write_packer.h"

hdx_status hdx_write_catalog(const hdx_env *env, const hdx_catalog *catalog,
                             const hdx_numbering *numbering, hdx_packer *packer, hdx_error *err);
