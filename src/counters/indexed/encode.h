/* Encodes a function as an item of the table of counters. */
#pragma once

#include "counters/indexed/plan.h"

/* Sets `*has_aliases` if it writes any. */
hdx_status hdx_pgo_encode_item(const hdx_pgo_function *function, const hdx_pgo_plan *plan,
                               hdx_buffer *out, bool *has_aliases, hdx_error *err);
