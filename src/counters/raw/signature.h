/* Tells the binaries of raw profiles apart, by a hash of all that a layout is made from. */
#pragma once

#include "counters/raw/header.h"

typedef struct hdx_profraw_signature {
    uint64_t words[2];
} hdx_profraw_signature;

/* `room` has HDX_PROFRAW_WINDOW bytes. */

/* A hash of the header and the binary ids alone, which the runs of one binary share. */
hdx_status hdx_profraw_sign_header(const hdx_profraw_profile *profile, uint8_t *room,
                                   hdx_profraw_signature *signature, hdx_error *err);

/* Extends that to the names and the records, without what differs between two runs: the pointers
   to the values, and where the binary was loaded. `*base` is the first address of a function. */
hdx_status hdx_profraw_sign_rest(const hdx_profraw_profile *profile, uint8_t *room,
                                 hdx_profraw_signature *signature, uint64_t *base, hdx_error *err);
