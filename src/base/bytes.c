#include "base/bytes.h"

uint64_t hdx_multiply_divide(uint64_t a, uint64_t b, uint64_t addend, uint64_t divisor)
{
    hdx_u128 rest = hdx_multiply_wide(a, b);
    rest.high += __builtin_add_overflow(rest.low, addend, &rest.low);
    if (rest.high >= divisor)
        return UINT64_MAX;
    if (rest.high == 0)
        return rest.low / divisor;
    /* Long division: the quotient's bits move in as the dividend's move out. */
    for (int bit = 0; bit < 64; bit++) {
        const bool carries = rest.high >> 63;
        rest = (hdx_u128){rest.high << 1 | rest.low >> 63, rest.low << 1};
        if (carries || rest.high >= divisor)
            rest = (hdx_u128){rest.high - divisor, rest.low | 1};
    }
    return rest.low;
}
