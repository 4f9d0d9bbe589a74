/* Lists all that a build's debug info knows of its code, whether or not a profile refers to it. */
#pragma once

#include "heap/symbolize/calls.h"

/* Adds to `catalog` the frames at every row of the line tables of the binaries at `paths`, and the
   names of their functions. Every call is at such a row, whether it was inlined or not. The
   catalog gets chains only for `calls`, which may be NULL. */
hdx_status hdx_survey(const hdx_paths *paths, const hdx_paths *debug_dirs, hdx_catalog *catalog,
                      hdx_found_calls *calls, hdx_error *err);
