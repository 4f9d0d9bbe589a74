/* Names and numbers as text that is safe to show. */
#pragma once

#include "base/buffer.h"

#define HDX_ELLIPSIS "..."

enum {
    HDX_MAX_SHOWN_LENGTH = 16384 /* of a name or a path, in bytes */
};

/* Appends `text` as valid UTF-8 that neither steers a terminal nor breaks or reorders a line: each
   byte of anything else becomes \xNN. Past `most` bytes of `text`, an ellipsis stands for the rest.
   Every name and path passes through here once, before any report sees it. */
void hdx_put_printable(hdx_buffer *out, const char *text, size_t most);

/* The columns that printable text takes on a terminal. */
size_t hdx_text_width(const char *text);

/* The longest end of printable text that fits `width` columns. */
const char *hdx_text_tail(const char *text, size_t width);

/* A short text that needs no owner. The numbers below are the same in every locale. */
typedef struct hdx_phrase {
    char text[80];
} hdx_phrase;

hdx_phrase hdx_phrase_of(const char *format, ...) HDX_PRINTF(1, 2);

hdx_phrase hdx_integer_text(uint64_t value);       /* 1234567 */
hdx_phrase hdx_real_text(double value);            /* 0.05, with all its digits */
hdx_phrase hdx_grouped_text(uint64_t value);       /* 1,234,567 */
hdx_phrase hdx_count_text(double count);           /* 1.23 M */
hdx_phrase hdx_size_text(double bytes);            /* 1.23 MB */
hdx_phrase hdx_duration_text(double milliseconds); /* 1.23 s */
hdx_phrase hdx_percent_text(double share);         /* 12.3% */
hdx_phrase hdx_fine_percent_text(double share);    /* 12.345% */
hdx_phrase hdx_guid_text(uint64_t guid);           /* 0x00c0ffee00c0ffee */

/* A percentage that is rounded down, so that 100% means all. Of nothing, all matches. */
hdx_phrase hdx_match_text(uint64_t matching, uint64_t total);

static inline double hdx_share(uint64_t part, uint64_t whole)
{
    return whole ? (double)part / (double)whole : 0;
}

static inline const char *hdx_plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}
