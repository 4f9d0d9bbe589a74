/* A diff as it bears on the functions of a profile. */
#pragma once

#include "repair/plan.h"

/* All zeros is one without a diff. */
typedef struct hdx_following {
    const hdx_repair_facts *facts;
    hdx_set paths;
    HDX_VEC(struct hdx_followed_file) files;
    bool is_wrong;
} hdx_following;

/* Warns if the diff does not lead from the profile's source to the build's. It is then not followed
   in the files where that shows, nor in any if those are half. After any result, `self` is to be
   freed. */
hdx_status hdx_following_open(hdx_following *self, const hdx_repair_facts *facts, hdx_error *err);
void hdx_following_free(hdx_following *self);

/* Whether the diff tells of the function's lines. `*file` is then as for hdx_patch_line(). */
bool hdx_is_followed(const hdx_following *self, const hdx_outline_function *function,
                     const hdx_patched_file **file);
