/* Counters name a static function `FILE;NAME`. Samples name it NAME, with or without the suffix of
   -funique-internal-linkage-names, which is a hash of FILE. */
#pragma once

#include "base/buffer.h"

/* If `name` is of the first form, tells so and replaces the content of `out` by the second. */
bool hdx_name_static_as_sampled(const char *name, bool wants_suffix, hdx_buffer *out);
