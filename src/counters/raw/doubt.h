/* Which of a raw profile's hashes may have been cut: see counters/model/front_end.h. A binary may
   hold object files of several releases, but each of those is of one. So a long hash vouches for
   the functions whose names lie in the same block. */
#pragma once

#include "counters/raw/names.h"
#include "counters/raw/records.h"

/* All zeros is an empty one. */
typedef struct hdx_profraw_doubt {
    unsigned flags;                                /* of every record that is not vouched for */
    hdx_set functions;                             /* the GUIDs of those whose hashes are digests */
    HDX_VEC(struct hdx_profraw_witness) witnesses; /* numbered as those */
} hdx_profraw_doubt;

/* Reads the profile's names on the way. After any result, `doubt` is to be freed. */
hdx_status hdx_profraw_doubt_find(hdx_profraw_names *names, const hdx_profraw_profile *profile,
                                  hdx_profraw_doubt *doubt, hdx_error *err);

/* The flags of a record, for hdx_pgo_function_add(). */
unsigned hdx_profraw_flags_of(const hdx_profraw_doubt *doubt, const hdx_profraw_record *record);

void hdx_profraw_doubt_free(const hdx_env *env, hdx_profraw_doubt *doubt);
