/* A table for the terminal. Cells are added row by row, then laid out to fit the report's width.
   It remembers running out of memory. Text must be printable: see report/print/text.h. */
#pragma once

#include "report/print/report.h"

enum {
    HDX_MAX_COLUMNS = 12
};

typedef enum hdx_column_kind {
    HDX_COLUMN_NUMBER, /* aligned right */
    HDX_COLUMN_EXTRA,  /* the same, but left out when room is short */
    HDX_COLUMN_WORD,
    HDX_COLUMN_NAME /* loses its beginning when room is short */
} hdx_column_kind;

typedef enum hdx_ink {
    HDX_INK_PLAIN,
    HDX_INK_BOLD,
    HDX_INK_FAINT,
    HDX_INK_RED,
    HDX_INK_GREEN,
    HDX_INK_BLUE,
    HDX_INK_MAGENTA
} hdx_ink;

/* `(hdx_grid){.cells.env = env}` is an empty one. */
typedef struct hdx_grid {
    hdx_buffer cells; /* each is its ink, its text and a NUL */
    hdx_column_kind kinds[HDX_MAX_COLUMNS];
    size_t column_count;
} hdx_grid;

/* Adds a column, before any cell. */
void hdx_grid_column(hdx_grid *grid, hdx_column_kind kind, const char *heading);

void hdx_grid_cell(hdx_grid *grid, hdx_ink ink, const char *text);

static inline void hdx_grid_phrase(hdx_grid *grid, hdx_phrase phrase)
{
    hdx_grid_cell(grid, HDX_INK_PLAIN, phrase.text);
}

static inline void hdx_grid_blanks(hdx_grid *grid, size_t count)
{
    for (size_t i = 0; i < count; i++)
        hdx_grid_cell(grid, HDX_INK_PLAIN, "");
}

/* Prints a blank line and the table, and frees it. */
hdx_status hdx_grid_print(hdx_grid *grid, hdx_report *report, hdx_error *err);

/* Prints a paragraph, broken at spaces to fit the width. */
void hdx_put_paragraph(hdx_report *report, const char *format, ...) HDX_PRINTF(2, 3);

/* A line of a list of facts. */
#define HDX_FACT_LABEL "%-14s"
#define hdx_put_fact(out, label, format, ...)                                                      \
    hdx_put_format(out, HDX_FACT_LABEL format "\n", label, __VA_ARGS__)
