/* Adding up counts. */
#pragma once

#include "base/bytes.h"

/* The two numbers above this, as a first counter, mark a function as warm or hot. */
#define HDX_PGO_MAX_COUNT (UINT64_MAX - 2)

/* Adds `amount` times `weight` to `*count`, and tells whether that saturated it. */
static inline bool hdx_pgo_add_count(uint64_t *count, uint64_t amount, uint64_t weight)
{
    const bool is_over = __builtin_mul_overflow(amount, weight, &amount) ||
                         __builtin_add_overflow(*count, amount, count) ||
                         *count > HDX_PGO_MAX_COUNT;
    if (__builtin_expect(is_over, 0))
        *count = HDX_PGO_MAX_COUNT;
    return is_over;
}
