/* Finds the binary behind each segment of a dump, and says what is wrong if there is none. */
#pragma once

#include "heap/raw/places.h"

typedef struct hdx_raw_mapping {
    uint64_t start, end;
    uint64_t bias; /* an address less this is one in the ELF file */
    hdx_module module;
    uint64_t entry; /* that of its binary, in the ELF file */
} hdx_raw_mapping;

typedef HDX_VEC(hdx_raw_mapping) hdx_raw_mappings;

/* Replaces the content of `mappings` by one for each segment. `name` is that of the raw file. */
hdx_status hdx_match_segments(const hdx_binaries *binaries, const char *name, uint32_t version,
                              const hdx_segments *segments, hdx_raw_mappings *mappings,
                              hdx_error *err);
