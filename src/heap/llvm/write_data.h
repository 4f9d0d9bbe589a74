/* Writes the data-access part of section 4. */
#pragma once

#include "base/sink.h"
#include "heap/model/catalog.h"

hdx_status hdx_llvm_write_data(const hdx_catalog *catalog, hdx_sink *out, hdx_error *err);
