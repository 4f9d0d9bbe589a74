/* A source in which equal contexts are folded into one, by the field table. The result does not
   depend on the order or the grouping of what is folded. */
#pragma once

#include "heap/model/source.h"

/* Takes `input` over, also when it fails. */
hdx_status hdx_combine(const hdx_env *env, hdx_source *input, hdx_source **out, hdx_error *err);
