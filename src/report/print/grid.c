#include "report/print/grid.h"

#include <stdarg.h>
#include <stdio.h>

enum {
    GAP = 2,
    ROOMY_NAME_WIDTH = 28, /* extra columns go before names get narrower than this */
    LEAST_NAME_WIDTH = 8,
    MAX_PADDED_WIDTH = 100 /* one long name does not push the other rows' cells away */
};

static const char *const ink_codes[] = {
    [HDX_INK_BOLD] = "\033[1m",   [HDX_INK_FAINT] = "\033[2m", [HDX_INK_RED] = "\033[31m",
    [HDX_INK_GREEN] = "\033[32m", [HDX_INK_BLUE] = "\033[94m", [HDX_INK_MAGENTA] = "\033[35m"};

void hdx_grid_column(hdx_grid *grid, hdx_column_kind kind, const char *heading)
{
    grid->kinds[grid->column_count++] = kind;
    hdx_grid_cell(grid, HDX_INK_BOLD, heading);
}

void hdx_grid_cell(hdx_grid *grid, hdx_ink ink, const char *text)
{
    hdx_put_u8(&grid->cells, (uint8_t)ink);
    hdx_put_bytes(&grid->cells, text, strlen(text) + 1);
}

typedef struct cell {
    hdx_ink ink;
    const char *text;
} cell;

static cell take_cell(const hdx_grid *grid, size_t *at)
{
    const cell taken = {(hdx_ink)grid->cells.data[*at], (const char *)grid->cells.data + *at + 1};
    *at += strlen(taken.text) + 2;
    return taken;
}

/* A column of width 0 is left out. */
static size_t total_width(const hdx_grid *grid, const size_t *widths)
{
    size_t total = 0;
    for (size_t i = 0; i < grid->column_count; i++)
        total += widths[i] ? widths[i] + (total ? GAP : 0) : 0;
    return total;
}

/* Narrows the widest names first, but none below `least`. */
static void narrow_names(const hdx_grid *grid, size_t *widths, size_t room, size_t least)
{
    for (size_t cap = room; cap >= least && total_width(grid, widths) > room; cap--)
        for (size_t i = 0; i < grid->column_count; i++)
            if (grid->kinds[i] == HDX_COLUMN_NAME)
                widths[i] = HDX_MIN(widths[i], cap);
}

static void lay_out(const hdx_grid *grid, size_t room, size_t *widths)
{
    for (size_t at = 0, i = 0; at < grid->cells.size; i = (i + 1) % grid->column_count) {
        const size_t width = hdx_text_width(take_cell(grid, &at).text);
        widths[i] = HDX_MAX(widths[i], width);
    }
    for (size_t i = grid->column_count; room && i-- > 0;) {
        size_t roomy[HDX_MAX_COLUMNS];
        memcpy(roomy, widths, sizeof roomy);
        narrow_names(grid, roomy, room, ROOMY_NAME_WIDTH);
        if (grid->kinds[i] == HDX_COLUMN_EXTRA && total_width(grid, roomy) > room)
            widths[i] = 0;
    }
    narrow_names(grid, widths, room, LEAST_NAME_WIDTH);
}

static void put_spaces(hdx_buffer *out, size_t count)
{
    hdx_put_format(out, "%*s", (int)count, "");
}

/* Begins at a "::" where it can. */
static const char *end_of_name(const char *name, size_t width)
{
    const char *tail = hdx_text_tail(name, width), *scope = strstr(tail, "::");
    return scope && strlen(scope) > width / 2 ? scope : tail;
}

/* Spaces are owed until text follows them, so that no line ends in any. */
static void put_cell(hdx_report *report, cell each, bool is_right, size_t width, size_t *owed)
{
    const bool is_cut = hdx_text_width(each.text) > width;
    const char *text = is_cut ? end_of_name(each.text, width - strlen(HDX_ELLIPSIS)) : each.text;
    const size_t used = hdx_text_width(text) + (is_cut ? strlen(HDX_ELLIPSIS) : 0);
    const size_t padded = report->options.width ? width : HDX_MIN(width, MAX_PADDED_WIDTH);
    const size_t padding = padded - HDX_MIN(used, padded);
    if (is_right)
        *owed += padding;
    if (used) {
        const char *code = report->options.color ? ink_codes[each.ink] : NULL;
        put_spaces(report->out, *owed);
        hdx_put_format(report->out, "%s%s%s%s", code ? code : "", is_cut ? HDX_ELLIPSIS : "", text,
                       code ? "\033[0m" : "");
        *owed = 0;
    }
    *owed += GAP + (is_right ? 0 : padding);
}

static hdx_status put_rows(const hdx_grid *grid, hdx_report *report, hdx_error *err)
{
    HDX_TRY(hdx_buffer_check(&grid->cells, err));
    size_t widths[HDX_MAX_COLUMNS] = {0};
    lay_out(grid, report->options.width, widths);
    hdx_put_u8(report->out, '\n');
    for (size_t at = 0; at < grid->cells.size;) {
        size_t owed = 0;
        for (size_t i = 0; i < grid->column_count; i++) {
            const cell each = take_cell(grid, &at);
            if (widths[i])
                put_cell(report, each, grid->kinds[i] <= HDX_COLUMN_EXTRA, widths[i], &owed);
        }
        hdx_put_u8(report->out, '\n');
        HDX_TRY(hdx_sink_drain(report->sink, err));
    }
    return HDX_OK;
}

hdx_status hdx_grid_print(hdx_grid *grid, hdx_report *report, hdx_error *err)
{
    const hdx_status status = put_rows(grid, report, err);
    hdx_buffer_free(&grid->cells);
    return status;
}

void hdx_put_paragraph(hdx_report *report, const char *format, ...)
{
    char text[1024];
    va_list args;
    va_start(args, format);
    (void)vsnprintf(text, sizeof text, format, args);
    va_end(args);
    const size_t room = report->options.width ? report->options.width : SIZE_MAX;
    size_t column = 0;
    for (const char *word = text; *word; word += strspn(word, " ")) {
        const size_t length = strcspn(word, " ");
        if (column && column + 1 + length > room) {
            hdx_put_u8(report->out, '\n');
            column = 0;
        }
        const size_t spaces = column ? 1 : 0;
        put_spaces(report->out, spaces);
        hdx_put_bytes(report->out, word, length);
        column += spaces + length;
        word += length;
    }
    hdx_put_u8(report->out, '\n');
}
