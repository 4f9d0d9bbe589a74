/* Tells the binaries of raw profiles apart, by a hash of all that a layout is made from. */
#pragma once

#include "base/file.h"
#include "counters/raw_header.h"

typedef struct hdx_profraw_signature {
    uint64_t words[2];
} hdx_profraw_signature;

/* Takes out of the profile's `records` what differs between two runs: the pointer to the values,
   and where the binary was loaded. A function's address becomes its distance from the first, which
   is `*base`, plus 1. */
hdx_profraw_signature hdx_profraw_sign(const hdx_profraw_profile *profile, uint8_t *records,
                                       uint64_t *base);

/* The same for records that are still in `file`, at `offset`. They pass through the start of their
   room, which stays in the CPU's cache; so they must be read and signed again to be used. */
hdx_status hdx_profraw_sign_in_passing(const hdx_profraw_profile *profile, uint8_t *room,
                                       const hdx_file *file, uint64_t offset, uint64_t *base,
                                       hdx_profraw_signature *signature, hdx_error *err);
