/* Decides which function of a newer build each function of a profile has become. */
#pragma once

#include "repair/following.h"

/* Fills `successors`, which is numbered as the profile's outline. NULL is for none. */
hdx_status hdx_find_successors(const hdx_following *following,
                               const hdx_outline_function **successors, hdx_error *err);
