#include "report/print/lines.h"

/* Appends `text` with `replacement` for each `special` character. */
static void put_replacing(hdx_buffer *out, const char *text, char special, const char *replacement)
{
    for (const char *found; (found = strchr(text, special)); text = found + 1) {
        hdx_put_bytes(out, text, (size_t)(found - text));
        hdx_put_text(out, replacement);
    }
    hdx_put_text(out, text);
}

/* flamegraph.pl takes a line that ends in two numbers for a comparison of two profiles. */
static void protect_final_number(hdx_buffer *out, size_t start)
{
    size_t at = out->size;
    while (at > start && strchr("0123456789.", out->data[at - 1]))
        at--;
    if (at > start && at < out->size && out->data[at - 1] == ' ')
        out->data[at - 1] = '_';
}

void hdx_put_folded_frame(hdx_buffer *out, const char *label)
{
    put_replacing(out, label, ';', "\\x3b");
}

void hdx_end_folded_line(hdx_buffer *out, size_t start, uint64_t amount)
{
    protect_final_number(out, start);
    hdx_put_format(out, " %s\n", hdx_integer_text(amount).text);
}

/* A spreadsheet would take some beginnings for a formula, unless an apostrophe goes first. */
void hdx_put_csv_text(hdx_buffer *out, const char *text)
{
    const char first = text[strspn(text, " ")];
    hdx_put_text(out, first && strchr("=+-@", first) ? "\"'" : "\"");
    put_replacing(out, text, '"', "\"\"");
    hdx_put_u8(out, '"');
}

void hdx_put_csv_number(hdx_buffer *out, bool is_known, uint64_t value)
{
    hdx_put_format(out, ",%s", is_known ? hdx_integer_text(value).text : "");
}
