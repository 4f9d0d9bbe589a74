/* A finished profile, as the writers take it: its functions lie on a tape, in the order of the
   output, and may be read again and again. */
#pragma once

#include "samples/model/names.h"
#include "samples/model/source.h"
#include "spool/spool.h"

typedef struct hdx_samples_profile {
    const hdx_env *env;
    hdx_spool *spool;
    uint32_t flags;                 /* HDX_SAMPLES_ bits */
    bool keeps_builds;              /* a body may have versions with different checksums */
    const hdx_samples_names *names; /* in order; they may be more than the functions use */
    const hdx_set *symbols;         /* in order, each with its NUL */
    hdx_tape functions;
    uint64_t function_count; /* those beyond it on the tape are left out */
} hdx_samples_profile;

/* Appends the functions of `source` to the tape. */
hdx_status hdx_samples_profile_fill(hdx_samples_profile *profile, hdx_samples_source *source,
                                    hdx_error *err);

/* An hdx_samples_walk_fn, whose subject is a profile. */
hdx_status hdx_samples_profile_walk(const void *subject, hdx_samples_visitor visit, void *context,
                                    hdx_error *err);
