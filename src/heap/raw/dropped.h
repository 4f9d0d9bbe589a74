/* Tells the user what was left out of the stacks. */
#pragma once

#include "heap/raw/places.h"

/* `is_dropped` has an entry for each place. */
hdx_status hdx_tell_of_dropped(const hdx_env *env, const hdx_binaries *binaries,
                               const hdx_raw_places *places, const bool *is_dropped,
                               hdx_error *err);
