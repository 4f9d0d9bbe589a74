/* The units that were built with line tables alone. Their bare names hash to GUIDs that no compiler
   looks up. That spoils a profile if it is so with the whole program, but not if it is so with some
   library that was linked in. */
#pragma once

#include "heap/symbolize/units.h"

/* The offsets of the units of one binary that had addresses. All zeros is an empty one. */
typedef struct hdx_bare_units {
    hdx_set all, bare;
} hdx_bare_units;

hdx_status hdx_bare_units_add(const hdx_env *env, hdx_bare_units *self, const hdx_units *units,
                              hdx_error *err);

/* If `status` is HDX_OK, fails if all are bare, and warns if some are. Empties it in any case, and
   gives the overall result. */
hdx_status hdx_bare_units_end(const hdx_env *env, hdx_bare_units *self, const hdx_binary *binary,
                              hdx_status status, hdx_error *err);
