/* What reports add up over stacks. Each kind of profile numbers its own measures and classes. */
#pragma once

#include "base/bytes.h"

enum {
    HDX_MAX_MEASURES = 8
};

/* A set of measures is a mask. */
static inline bool hdx_has_measure(uint32_t measures, unsigned measure)
{
    return measures >> measure & 1;
}

/* All zeros is an empty one. */
typedef struct hdx_sums {
    uint64_t of[HDX_MAX_MEASURES];
    uint64_t contexts;
    uint32_t classes; /* a bit for the class of each stack */
} hdx_sums;

static inline void hdx_sums_add(hdx_sums *sums, const hdx_sums *more)
{
    for (unsigned measure = 0; measure < HDX_MAX_MEASURES; measure++)
        sums->of[measure] = hdx_saturating_add(sums->of[measure], more->of[measure]);
    sums->contexts += more->contexts;
    sums->classes |= more->classes;
}
