#include "report/print/text.h"

#include "base/digits.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <utf8proc.h>

/* The size of the character at `at`, or 0 if that is not UTF-8. */
static size_t decode(const char *at, int32_t *code)
{
    const utf8proc_ssize_t size = utf8proc_iterate((const uint8_t *)at, -1, code);
    return size > 0 ? (size_t)size : 0;
}

static bool steers_direction(int32_t code)
{
    return code == 0x61c || code == 0x200e || code == 0x200f ||
           (code >= 0x202a && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
}

/* The size of the printable character at `at`, or 0. */
static size_t printable_size(const char *at)
{
    int32_t code;
    const size_t size = decode(at, &code);
    if (size == 0 || steers_direction(code))
        return 0;
    const utf8proc_category_t category = utf8proc_category(code);
    const bool is_control = category == UTF8PROC_CATEGORY_CC || category == UTF8PROC_CATEGORY_ZL ||
                            category == UTF8PROC_CATEGORY_ZP;
    return is_control ? 0 : size;
}

void hdx_put_printable(hdx_buffer *out, const char *text, size_t most)
{
    size_t at = 0;
    while (at < most && text[at] >= ' ' && text[at] <= '~')
        at++;
    hdx_put_bytes(out, text, at);
    while (text[at] && at < most) {
        const size_t size = printable_size(text + at);
        if (size)
            hdx_put_bytes(out, text + at, size);
        else
            hdx_put_format(out, "\\x%02x", (uint8_t)text[at]);
        at += size ? size : 1;
    }
    if (text[at])
        hdx_put_text(out, HDX_ELLIPSIS);
}

/* Steps over a character, and gives its width. */
static size_t take_width(const char **at)
{
    int32_t code;
    const size_t size = decode(*at, &code);
    *at += size ? size : 1;
    return size ? (size_t)utf8proc_charwidth(code) : 1;
}

size_t hdx_text_width(const char *text)
{
    size_t width = 0;
    while (*text)
        width += take_width(&text);
    return width;
}

const char *hdx_text_tail(const char *text, size_t width)
{
    for (size_t left = hdx_text_width(text); left > width;)
        left -= take_width(&text);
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
    hdx_phrase digits;
    *hdx_store_decimal((uint8_t *)digits.text, value) = 0;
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

hdx_phrase hdx_fine_percent_text(double share)
{
    return hdx_phrase_of("%s%%", with_point(hdx_phrase_of("%.3f", 100 * share)).text);
}

hdx_phrase hdx_match_text(uint64_t matching, uint64_t total)
{
    return hdx_percent_text(total ? (double)hdx_multiply_divide(matching, 1000, 0, total) / 1000
                                  : 1);
}

hdx_phrase hdx_guid_text(uint64_t guid)
{
    return hdx_phrase_of("0x%016" PRIx64, guid);
}
