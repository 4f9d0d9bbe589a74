#include "base/text.h"

enum {
    BYTE_ORDER_MARK = 0xfeff,
    HIGH_SURROGATE = 0xd800,
    LOW_SURROGATE = 0xdc00,
    SURROGATE_MASK = 0xfc00
};

static const char utf8_mark[] = "\xef\xbb\xbf";

/* Without a mark, UTF-16 shows in the zero half of its first character. */
static hdx_encoding encoding_of(uint16_t first_bytes)
{
    if (first_bytes == BYTE_ORDER_MARK || (first_bytes && first_bytes <= 0xff))
        return HDX_UTF16_LITTLE;
    if (first_bytes == 0xfffe || (first_bytes && (first_bytes & 0xff) == 0))
        return HDX_UTF16_BIG;
    return HDX_UTF8;
}

hdx_lines hdx_lines_of(hdx_scanner in)
{
    hdx_lines lines = {.in = in};
    if (hdx_scan_left(&lines.in) >= sizeof(uint16_t)) {
        lines.encoding = encoding_of(hdx_scan_u16(&lines.in));
        hdx_scan_seek(&lines.in, lines.in.first);
    }
    return lines;
}

static uint32_t next_unit(hdx_lines *lines)
{
    if (lines->encoding == HDX_UTF8)
        return hdx_scan_u8(&lines->in);
    const uint16_t unit = hdx_scan_u16(&lines->in);
    return lines->encoding == HDX_UTF16_BIG ? __builtin_bswap16(unit) : unit;
}

/* Stores the character that begins with `unit`, and gives the end. */
static char *store_utf8(hdx_lines *lines, uint32_t unit, char *at)
{
    if (lines->encoding == HDX_UTF8 || unit < 0x80) {
        *at = (char)unit;
        return at + 1;
    }
    uint32_t code = unit;
    if ((unit & SURROGATE_MASK) == HIGH_SURROGATE) {
        const uint32_t low = next_unit(lines);
        hdx_scan_require(&lines->in, (low & SURROGATE_MASK) == LOW_SURROGATE, "invalid UTF-16");
        code = 0x10000 + ((unit & 0x3ff) << 10 | (low & 0x3ff));
    }
    static const uint8_t leaders[] = {0, 0xc0, 0xe0, 0xf0};
    unsigned followers = 1U + (code >= 0x800) + (code >= 0x10000);
    *at++ = (char)(leaders[followers] | code >> 6 * followers);
    while (followers--)
        *at++ = (char)(0x80 | (code >> 6 * followers & 0x3f));
    return at;
}

/* The size of the blank that `text` begins with, or 0. Files joined with cat have marks inside, and
   text from a web page has no-break spaces. */
static size_t blank_size(const char *text)
{
    static const char *const blanks[] = {" ", "\t", "\v", "\f", "\xc2\xa0", utf8_mark};
    for (size_t i = 0; i < HDX_COUNT_OF(blanks); i++)
        if (*text == *blanks[i] && hdx_begins_with(text, blanks[i]))
            return strlen(blanks[i]);
    return 0;
}

char *hdx_trim(char *text)
{
    for (size_t size; (size = blank_size(text));)
        text += size;
    char *end = text;
    for (char *at = text; *at;) {
        const size_t size = blank_size(at);
        at += size ? size : 1;
        end = size ? end : at;
    }
    *end = '\0';
    return text;
}

char *hdx_next_line(hdx_lines *lines, char *room, size_t room_size)
{
    char *end = room;
    lines->length = 0;
    lines->was_ended = lines->was_cut = lines->has_nul = false;
    while (!lines->was_ended && hdx_scan_left(&lines->in)) {
        const uint32_t unit = next_unit(lines);
        const bool completes_crlf = unit == '\n' && lines->follows_return;
        lines->follows_return = unit == '\r';
        lines->has_nul |= unit == 0;
        const bool is_break = unit == '\r' || unit == '\n';
        lines->length += !is_break;
        if (is_break)
            lines->was_ended = !completes_crlf;
        else if ((size_t)(end - room) + HDX_MAX_UTF8_SIZE < room_size)
            end = store_utf8(lines, unit, end);
        else
            lines->was_cut = true;
    }
    if (!hdx_scan_ok(&lines->in) || (!lines->was_ended && end == room))
        return NULL;
    lines->number++;
    *end = '\0';
    return lines->keeps_blanks ? room : hdx_trim(room);
}
