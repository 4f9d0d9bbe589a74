/* A raw profile may hold nothing but its counters, which keeps it small. Its functions are then
   told by the binary: in sections that are not loaded, or in the debug info. */
#pragma once

#include "binary/binaries.h"
#include "counters/raw/header.h"

/* Set the envs of the buffers, and zero the rest. It must not move. */
typedef struct hdx_correlation {
    hdx_buffer records, names; /* as a raw file would have them, but with addresses */
    hdx_file files[2];         /* those two, borrowed */
    hdx_profraw_profile profile;
} hdx_correlation;

/* Gives a profile that has the records and names from the binary that `profile` came from. After
   any result, the correlation is to be freed. */
hdx_status hdx_correlate(const hdx_binaries *binaries, const hdx_profraw_profile *profile,
                         hdx_correlation *correlation, hdx_error *err);

void hdx_correlation_free(hdx_correlation *correlation);

/* The part of that which reads debug info, and appends to the buffers. Gives HDX_NOT_FOUND if that
   tells of no counters. */
hdx_status hdx_correlate_by_debug_info(const hdx_binaries *binaries, const hdx_binary *binary,
                                       hdx_correlation *correlation, hdx_error *err);

/* For an address or a number in a record. */
void hdx_store_ordered(uint8_t *at, size_t size, hdx_byte_order order, uint64_t value);
