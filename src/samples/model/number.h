/* Decimal numbers, as the text of samples has them. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Gives the end of the digits that `text` begins with; NULL if there are none, or too many. */
static inline const char *hdx_samples_parse_number(const char *text, uint64_t *value)
{
    const char *at = text;
    uint64_t number = 0;
    for (unsigned digit; (digit = (unsigned)(*at - '0')) < 10; at++) {
        if (number >= UINT64_MAX / 10 && number > (UINT64_MAX - digit) / 10)
            return NULL;
        number = number * 10 + digit;
    }
    *value = number;
    return at == text ? NULL : at;
}
