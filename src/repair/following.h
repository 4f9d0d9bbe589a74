/* A diff as it bears on the functions of a profile. */
#pragma once

#include "repair/facts.h"

/* All zeros is one without a diff. */
typedef struct hdx_following {
    const hdx_repair_facts *facts;
    hdx_set paths;               /* of the sources, tidy: first the profile's, then the build's */
    hdx_u32_vec first_functions; /* of the profile's outline, by source */
    uint32_t *next_functions;    /* in the same source */
    const hdx_patched_file **files; /* by source; NULL if the diff leaves it alone */
    bool *fits;                     /* by source */
} hdx_following;

/* Warns if the diff does not lead from the profile's source to the build's. It is then not followed
   in the files where that shows, nor in any if those are half. After any result, `self` is to be
   freed. */
hdx_status hdx_following_open(hdx_following *self, const hdx_repair_facts *facts, hdx_error *err);
void hdx_following_free(hdx_following *self);

/* What the diff does to the profile's source at `path`, or NULL. `*is_followed` tells whether that
   can be trusted. */
const hdx_patched_file *hdx_patched_source(const hdx_following *self, const char *path,
                                           bool *is_followed);

/* The lines of the file that has `old` and now has `new`, if the diff is followed there. */
const hdx_line_map *hdx_lines_between(const hdx_following *self, const hdx_outline_function *old,
                                      const hdx_outline_function *new);
