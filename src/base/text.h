/* Reads text line by line as editors and shells save it: UTF-8, or UTF-16 with a byte-order mark,
   its lines ended by LF, CRLF or CR. */
#pragma once

#include "base/scanner.h"

enum {
    HDX_MAX_UTF8_SIZE = 4 /* of one character */
};

typedef enum hdx_encoding {
    HDX_UTF8, /* or any other encoding of single bytes */
    HDX_UTF16_LITTLE,
    HDX_UTF16_BIG
} hdx_encoding;

typedef struct hdx_lines {
    hdx_scanner in;
    hdx_encoding encoding;
    bool keeps_blanks;  /* for a format in which they count */
    bool keeps_returns; /* a CR without an LF ends no line */

    /* About the last line. */
    uint64_t number; /* from 1 */
    uint64_t length; /* in the encoding's units, blanks included */
    bool was_ended;  /* by a line break */
    bool was_cut;    /* it was too long for its room */
    bool has_nul;
} hdx_lines;

/* Takes over a scanner that stands at its start. Close `in` when done. */
hdx_lines hdx_lines_of(hdx_scanner in);

/* Puts the next line into `room`, as UTF-8 without the blanks around it. Gives NULL at the end and
   after a failure of the scanner. */
char *hdx_next_line(hdx_lines *lines, char *room, size_t room_size);

/* Two short cuts past hdx_next_line(), which take only lines of the usual form, and of the last
   line set only `number`. One skips empty lines and those that begin with `mark`; the other takes a
   line that is a decimal number, and tells whether it has. */
void hdx_skip_comments(hdx_lines *lines, char mark);
bool hdx_take_number_line(hdx_lines *lines, uint64_t *number);

/* Cuts the blanks off both ends, in place. */
char *hdx_trim(char *text);

static inline bool hdx_begins_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}
