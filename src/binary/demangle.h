/* C++ linkage names as people write them, at a cost that grows no faster than their length. */
#pragma once

#include "base/buffer.h"

/* Each of these replaces the content of `out`. A name that is not mangled, or that would cost too
   much, is given as it is. */

/* With template arguments and parameters: `std::vector<int, ...>::push_back(int const&)`. */
void hdx_demangle_full(hdx_buffer *out, const char *symbol);

/* With neither: `std::vector<>::push_back`. */
void hdx_demangle_short(hdx_buffer *out, const char *symbol);
