/* Finds the spots of a profile's function in a function of the build, with a diff's help. */
#pragma once

#include "repair/align.h"
#include "repair/following.h"

/* Lists the spots, and pins those whose lines the diff leaves alone. `*stays` tells whether clang
   finds all of the function's frames, and neither the build nor the diff speaks against any. */
hdx_status hdx_begin_matching(hdx_alignment *alignment, const hdx_following *following,
                              const hdx_outline_function *old, const hdx_outline_function *new,
                              bool *stays, hdx_error *err);

/* Finds the other spots. */
hdx_status hdx_finish_matching(hdx_alignment *alignment, bool stays, hdx_error *err);
