/* A raw profile may hold nothing but its counters, which keeps it small. Its functions are then
   told by the binary: in sections that are not loaded, or in the debug info. */
#pragma once

#include "binary/binaries.h"
#include "counters/raw_layout.h"

/* Fills an empty layout from the binary that `profile` came from. */
hdx_status hdx_correlate(const hdx_binaries *binaries, const hdx_profraw_profile *profile,
                         hdx_profraw_layout *layout, hdx_error *err);

/* The part of that which reads debug info. Gives HDX_NOT_FOUND if it tells of no counters. */
hdx_status hdx_correlate_by_debug_info(const hdx_binaries *binaries, const hdx_binary *binary,
                                       const hdx_profraw_profile *profile,
                                       uint64_t counters_address, hdx_profraw_layout *layout,
                                       hdx_error *err);
