#include "base/text.h"

#include "base/digits.h"

#include <errno.h>

enum {
    BYTE_ORDER_MARK = 0xfeff,
    SWAPPED_MARK = 0xfffe
};

/* Files joined with cat have marks inside, and text from a web page has no-break spaces. */
static const char *const wide_blanks[] = {"\xc2\xa0", "\xef\xbb\xbf"};

hdx_lines hdx_lines_of(hdx_scanner in)
{
    hdx_lines lines = {.in = in};
    if (hdx_scan_left(&lines.in) >= sizeof(uint16_t)) {
        const uint16_t mark = hdx_scan_u16(&lines.in);
        lines.encoding = mark == BYTE_ORDER_MARK ? HDX_UTF16_LITTLE
                         : mark == SWAPPED_MARK  ? HDX_UTF16_BIG
                                                 : HDX_UTF8;
        hdx_scan_seek(&lines.in, lines.in.first);
    }
    return lines;
}

static bool is_narrow_blank(char letter)
{
    return letter == ' ' || letter == '\t' || letter == '\v' || letter == '\f';
}

/* The size of the blank at one end of `text`, or 0. */
static size_t blank_size(const char *text, size_t length, bool at_end)
{
    if (length == 0)
        return 0;
    const char outermost = text[at_end ? length - 1 : 0];
    if ((unsigned char)outermost < 0x80)
        return is_narrow_blank(outermost);
    for (size_t i = 0; i < HDX_COUNT_OF(wide_blanks); i++) {
        const size_t size = strlen(wide_blanks[i]);
        if (size <= length &&
            memcmp(text + (at_end ? length - size : 0), wide_blanks[i], size) == 0)
            return size;
    }
    return 0;
}

static char *trim(char *text, size_t length)
{
    for (size_t size; (size = blank_size(text, length, false)); length -= size)
        text += size;
    for (size_t size; (size = blank_size(text, length, true));)
        length -= size;
    text[length] = '\0';
    return text;
}

char *hdx_trim(char *text)
{
    return trim(text, strlen(text));
}

static uint32_t next_unit(hdx_lines *lines)
{
    if (lines->encoding == HDX_UTF8)
        return hdx_scan_u8(&lines->in);
    const uint32_t unit = hdx_scan_u16(&lines->in);
    return lines->encoding == HDX_UTF16_BIG ? (unit & 0xff) << 8 | unit >> 8 : unit;
}

/* How many of the first bytes neither end a line nor are NUL. */
static inline size_t count_plain_bytes(hdx_bytes bytes)
{
    const uint64_t ones = UINT64_MAX / 255;
    size_t count = 0;
    for (; count + sizeof ones <= bytes.size; count += sizeof ones) {
        const uint64_t word = hdx_load_u64(bytes.data + count);
        const uint64_t small = (word - ones * ('\r' + 1)) & ~word & ones * 0x80;
        if (small)
            return count + (size_t)__builtin_ctzll(small) / 8;
    }
    while (count < bytes.size && bytes.data[count] > '\r')
        count++;
    return count;
}

static void skip_plain_bytes(hdx_lines *lines)
{
    const size_t count = count_plain_bytes(hdx_scan_at_hand(&lines->in));
    lines->length += count;
    (void)hdx_scan_take(&lines->in, count);
}

/* Moves past a line and its break, and notes what it is like. */
static void measure_line(hdx_lines *lines)
{
    lines->length = 0;
    lines->was_ended = lines->has_nul = false;
    while (!lines->was_ended) {
        if (lines->encoding == HDX_UTF8)
            skip_plain_bytes(lines);
        if (!hdx_scan_left(&lines->in))
            return;
        const uint32_t unit = next_unit(lines);
        const uint64_t end = hdx_scan_offset(&lines->in);
        const bool is_crlf = unit == '\r' && hdx_scan_left(&lines->in) && next_unit(lines) == '\n';
        if (unit == '\r' && !is_crlf)
            hdx_scan_seek(&lines->in, end);
        lines->was_ended = is_crlf || unit == '\n' || (unit == '\r' && !lines->keeps_returns);
        lines->length += !lines->was_ended;
        lines->has_nul |= unit == 0;
    }
}

/* Gives the size of what fits into `room`. */
static size_t convert_utf16(hdx_lines *lines, hdx_bytes units, char *room, size_t room_size)
{
    const int code = hdx_convert_utf16(units.data, units.size, lines->encoding == HDX_UTF16_BIG,
                                       room, &room_size);
    lines->was_cut |= code == E2BIG;
    hdx_scan_require(&lines->in, code == 0 || lines->was_cut, "invalid UTF-16");
    return room_size;
}

static char *take_any_line(hdx_lines *lines, char *room, size_t room_size)
{
    hdx_scanner *in = &lines->in;
    const uint64_t start = hdx_scan_offset(in);
    measure_line(lines);
    const uint64_t end = hdx_scan_offset(in);
    const size_t most = room_size - HDX_MAX_UTF8_SIZE;
    lines->was_cut = lines->length > most;
    size_t size = (size_t)HDX_MIN(lines->length, most) * (lines->encoding == HDX_UTF8 ? 1 : 2);

    hdx_scan_seek(in, start);
    const uint8_t *units = hdx_scan_take(in, size);
    if (hdx_scan_ok(in) && size && lines->encoding == HDX_UTF8)
        memcpy(room, units, size);
    else if (hdx_scan_ok(in) && size)
        size = convert_utf16(lines, (hdx_bytes){units, size}, room, most);
    hdx_scan_seek(in, end);
    if (!hdx_scan_ok(in) || end == start)
        return NULL;
    lines->number++;
    room[size] = '\0';
    return lines->keeps_blanks ? room : hdx_trim(room);
}

/* Nearly every line is at hand, and is plain bytes and an LF or a CRLF. Gives the size of such a
   one with its break, or 0. */
static inline size_t measure_usual_line(const hdx_lines *lines, size_t *length)
{
    const hdx_bytes at_hand = hdx_scan_at_hand(&lines->in);
    *length = lines->encoding == HDX_UTF8 ? count_plain_bytes(at_hand) : at_hand.size;
    if (at_hand.size - *length < 2)
        return 0;
    const size_t last = *length + (at_hand.data[*length] == '\r');
    return at_hand.data[last] == '\n' ? last + 1 : 0;
}

static bool is_visible(char letter)
{
    return letter > ' ' && letter <= '~';
}

char *hdx_next_line(hdx_lines *lines, char *room, size_t room_size)
{
    size_t length;
    const size_t size = measure_usual_line(lines, &length);
    if (size == 0 || length > room_size - HDX_MAX_UTF8_SIZE)
        return take_any_line(lines, room, room_size);
    const char *text = (const char *)hdx_scan_take(&lines->in, size);
    memcpy(room, text, length);
    room[length] = '\0';
    lines->number++;
    lines->length = length;
    lines->was_ended = true;
    lines->was_cut = lines->has_nul = false;
    const bool is_trim = length && is_visible(text[0]) && is_visible(text[length - 1]);
    return lines->keeps_blanks || is_trim ? room : trim(room, length);
}

void hdx_skip_comments(hdx_lines *lines, char mark)
{
    hdx_scanner *in = &lines->in;
    for (size_t size, length; hdx_scan_at_hand(in).size; lines->number++) {
        const char first = (char)*hdx_scan_at_hand(in).data;
        if ((first != mark && first != '\n') || !(size = measure_usual_line(lines, &length)))
            return;
        (void)hdx_scan_take(in, size);
    }
}

bool hdx_take_number_line(hdx_lines *lines, uint64_t *number)
{
    const hdx_bytes at_hand = hdx_scan_at_hand(&lines->in);
    if (lines->encoding != HDX_UTF8 || at_hand.size < HDX_MAX_DECIMAL_SIZE)
        return false;
    size_t length = 0;
    uint64_t value = 0;
    for (unsigned digit;
         (digit = (unsigned)(at_hand.data[length] - '0')) < 10 && length < HDX_MAX_DECIMAL_SIZE - 1;
         length++)
        value = value * 10 + digit;
    if (length == 0 || at_hand.data[length] != '\n')
        return false;
    (void)hdx_scan_take(&lines->in, length + 1);
    lines->number++;
    *number = value;
    return true;
}
