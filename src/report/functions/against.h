/* Opens what a profile is checked against: binaries, fresh profiles, or both. */
#pragma once

#include "report/functions/source.h"

/* All zeros is a closed one. */
typedef struct hdx_against {
    const hdx_function_source *source;
    hdx_inputs *binaries, *profiles;
    hdx_reader *fresh;
    hdx_build *build;
} hdx_against;

/* A path that `given` has as a binary counts as a profile if it neither is nor holds one. After any
   result, `self` is to be closed. */
hdx_status hdx_against_open(hdx_against *self, const hdx_function_source *source,
                            const hdx_inputs *given, hdx_error *err);

/* The first part of that, for one that is all zeros: it fills the two lists. */
hdx_status hdx_against_sort_out(hdx_against *self, const hdx_env *hooks, const hdx_inputs *given,
                                hdx_error *err);

void hdx_against_close(hdx_against *self);
