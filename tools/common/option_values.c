/* The parsers of options' values that several commands share. */
#include "common/options.h"

#include "port/libc.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

hdx_status option_expected(hdx_error *err, const char *what)
{
    *err = (hdx_error){.status = HDX_ERR_USAGE};
    (void)snprintf(err->message, sizeof err->message, "expected %s", what);
    return HDX_ERR_USAGE;
}

hdx_status option_choice(const char *text, const char *words, unsigned *index, hdx_error *err)
{
    const char *word = words;
    for (*index = 0; *word; ++*index) {
        const size_t length = strcspn(word, "|");
        if (length == strlen(text) && memcmp(word, text, length) == 0)
            return HDX_OK;
        word += length + (word[length] == '|');
    }
    return option_expected(err, words);
}

hdx_status parse_number(const char *text, void *target, hdx_error *err)
{
    char *end;
    errno = 0;
    *(uint64_t *)target = strtoull(text, &end, console_is_like_llvm() ? 0 : 10);
    return isdigit((unsigned char)text[0]) && !*end && !errno
               ? HDX_OK
               : option_expected(err, "a whole number");
}

hdx_status option_number(const char *text, uint32_t least, uint32_t most, uint32_t *number,
                         hdx_error *err)
{
    uint64_t value;
    if (parse_number(text, &value, err) == HDX_OK && value >= least && value <= most) {
        *number = (uint32_t)value;
        return HDX_OK;
    }
    char range[64];
    (void)snprintf(range, sizeof range, "a whole number from %u to %u", least, most);
    return option_expected(err, range);
}

hdx_status parse_flag(const char *text, void *target, hdx_error *err)
{
    const bool is_off = text && (strcasecmp(text, "false") == 0 || strcmp(text, "0") == 0);
    if (!is_off && text && text[0] && strcasecmp(text, "true") != 0 && strcmp(text, "1") != 0)
        return option_expected(err, "true or false");
    *(bool *)target = !is_off;
    return HDX_OK;
}

hdx_status parse_text(const char *text, void *target, hdx_error *err)
{
    (void)err;
    *(const char **)target = text;
    return HDX_OK;
}

hdx_status parse_count(const char *text, void *target, hdx_error *err)
{
    return option_number(text, 0, UINT32_MAX, target, err);
}

/* Gives what follows a number of 0 or more, or NULL if `text` does not begin with one. */
static const char *read_amount(const char *text, double *amount)
{
    char *end;
    *amount = strtod(text, &end);
    return end != text && isfinite(*amount) && !signbit(*amount) ? end : NULL;
}

hdx_status parse_amount(const char *text, void *target, hdx_error *err)
{
    const char *rest = read_amount(text, target);
    return rest && !*rest ? HDX_OK : option_expected(err, "a number, 0 or more");
}

hdx_status parse_size(const char *text, void *target, hdx_error *err)
{
    static const char units[] = "KMGT";
    double amount;
    const char *rest = read_amount(text, &amount);
    const char *unit = rest && *rest ? strchr(units, toupper((unsigned char)*rest)) : NULL;
    if (unit) {
        amount *= (double)(UINT64_C(1024) << 10 * (unit - units));
        rest += rest[1] == 'i' ? 2 : 1;
    }
    if (!rest || (*rest && strcasecmp(rest, "B") != 0) || amount < 1 || amount >= 0x1p63)
        return option_expected(err, "a size such as 256M or 4G");
    *(uint64_t *)target = (uint64_t)amount;
    return HDX_OK;
}

hdx_status parse_binary(const char *text, void *target, hdx_error *err)
{
    return hdx_inputs_add_binary(target, text, err);
}

hdx_status parse_debug_dir(const char *text, void *target, hdx_error *err)
{
    return hdx_inputs_add_debug_dir(target, text, err);
}

hdx_status parse_failure_mode(const char *text, void *target, hdx_error *err)
{
    unsigned index;
    const hdx_status status = option_choice(text, "any|all|warn", &index, err);
    *(hdx_failure_mode *)target = (hdx_failure_mode)index;
    return status;
}
