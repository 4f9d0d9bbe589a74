#include "report/print/text.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

typedef struct code_range {
    uint32_t first, last;
} code_range;

static const code_range unprintable[] = {
    {0, 0x1f},              /* control characters */
    {0x7f, 0x9f},           /* more of them */
    {0x61c, 0x61c},         /* a mark of direction */
    {0x200e, 0x200f},       /* more of them */
    {0x2028, 0x202e},       /* line breaks, and overrides of direction */
    {0x2066, 0x2069},       /* isolates of direction */
    {0xd800, 0xdfff},       /* surrogates */
    {0x110000, UINT32_MAX}, /* beyond Unicode */
};

enum {
    FIRST_WIDE_CODE = 0x1100,
    FIRST_WIDE_LEAD = 0xe0 | FIRST_WIDE_CODE >> 12
};

static bool is_continuation(char byte)
{
    return ((uint8_t)byte & 0xc0) == 0x80;
}

/* The length of the printable character at `at`, or 0. */
static size_t printable_length(const char *at)
{
    static const uint32_t least_code[] = {0, 0, 0x80, 0x800, 0x10000};
    uint32_t code = (uint8_t)*at;
    if (is_continuation(*at) || code >= 0xf8)
        return 0;
    const size_t length = 1U + (code >= 0xc0) + (code >= 0xe0) + (code >= 0xf0);
    if (length > 1)
        code &= 0x7fU >> length;
    for (size_t i = 1; i < length; i++) {
        if (!is_continuation(at[i]))
            return 0;
        code = code << 6 | ((uint8_t)at[i] & 0x3fU);
    }
    for (size_t i = 0; i < HDX_COUNT_OF(unprintable) && code >= unprintable[i].first; i++)
        if (code <= unprintable[i].last)
            return 0;
    return code >= least_code[length] ? length : 0;
}

void hdx_put_printable(hdx_buffer *out, const char *text, size_t most)
{
    size_t at = 0;
    while (text[at] && at < most) {
        const size_t length = printable_length(text + at);
        if (length)
            hdx_put_bytes(out, text + at, length);
        else
            hdx_put_format(out, "\\x%02x", (uint8_t)text[at]);
        at += length ? length : 1;
    }
    if (text[at])
        hdx_put_text(out, HDX_ELLIPSIS);
}

/* wcwidth() depends on the caller's locale, so whatever may be wide counts as wide. */
static size_t byte_width(char byte)
{
    if (is_continuation(byte))
        return 0;
    return (uint8_t)byte >= FIRST_WIDE_LEAD ? 2 : 1;
}

size_t hdx_text_width(const char *text)
{
    size_t width = 0;
    for (; *text; text++)
        width += byte_width(*text);
    return width;
}

const char *hdx_text_tail(const char *text, size_t width)
{
    for (size_t left = hdx_text_width(text); left > width || is_continuation(*text); text++)
        left -= byte_width(*text);
    return text;
}

hdx_phrase hdx_phrase_of(const char *format, ...)
{
    hdx_phrase phrase;
    va_list args;
    va_start(args, format);
    (void)vsnprintf(phrase.text, sizeof phrase.text, format, args);
    va_end(args);
    return phrase;
}

/* Puts a point in place of the locale's decimal mark. */
static hdx_phrase with_point(hdx_phrase number)
{
    static const char digits[] = "0123456789";
    char *mark = number.text + strspn(number.text, "-0123456789");
    if (*mark && *mark != 'e') {
        const char *rest = mark + strcspn(mark, digits);
        *mark = '.';
        memmove(mark + 1, rest, strlen(rest) + 1);
    }
    return number;
}

/* An export has tens of millions of these, too many for printf(). */
hdx_phrase hdx_integer_text(uint64_t value)
{
    size_t length = 1;
    for (uint64_t rest = value; rest >= 10; rest /= 10)
        length++;
    hdx_phrase digits = {""};
    for (; length > 0; value /= 10)
        digits.text[--length] = (char)('0' + value % 10);
    return digits;
}

hdx_phrase hdx_real_text(double value)
{
    return with_point(hdx_phrase_of("%.15g", value));
}

hdx_phrase hdx_grouped_text(uint64_t value)
{
    const hdx_phrase digits = hdx_integer_text(value);
    hdx_phrase grouped = {""};
    char *to = grouped.text;
    for (const char *from = digits.text; *from; from++) {
        if (from != digits.text && strlen(from) % 3 == 0)
            *to++ = ',';
        *to++ = *from;
    }
    return grouped;
}

/* A unit, and how many of it make the next; 0 in the last. */
typedef struct unit {
    const char *suffix;
    double step;
} unit;

static hdx_phrase in_units(double amount, const unit *units)
{
    for (; units->step > 0 && amount >= units->step - 0.5; units++)
        amount /= units->step;
    const int digits = amount < 999.5 ? 3 : 4;
    return hdx_phrase_of("%s%s", with_point(hdx_phrase_of("%.*g", digits, amount)).text,
                         units->suffix);
}

hdx_phrase hdx_count_text(double count)
{
    static const unit units[] = {{"", 1e3}, {" k", 1e3}, {" M", 1e3}, {" G", 1e3}, {" T", 0}};
    return in_units(count, units);
}

hdx_phrase hdx_size_text(double bytes)
{
    static const unit units[] = {{" B", 1e3},  {" kB", 1e3}, {" MB", 1e3}, {" GB", 1e3},
                                 {" TB", 1e3}, {" PB", 1e3}, {" EB", 0}};
    return in_units(bytes, units);
}

hdx_phrase hdx_duration_text(double milliseconds)
{
    static const unit units[] = {{" ms", 1e3}, {" s", 3600}, {" h", 24}, {" d", 0}};
    return in_units(milliseconds, units);
}

hdx_phrase hdx_percent_text(double share)
{
    return hdx_phrase_of("%s%%", with_point(hdx_phrase_of("%.1f", 100 * share)).text);
}

hdx_phrase hdx_guid_text(uint64_t guid)
{
    return hdx_phrase_of("0x%016" PRIx64, guid);
}
