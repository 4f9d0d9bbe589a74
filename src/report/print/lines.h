/* The pieces of the exports that have a line for each stack: folded stacks and CSV. Text must be
   printable: see report/print/text.h. */
#pragma once

#include "report/print/text.h"

/* The caller puts a ; between frames. */
void hdx_put_folded_frame(hdx_buffer *out, const char *label);

/* Ends the line whose frames began at `start`. */
void hdx_end_folded_line(hdx_buffer *out, size_t start, uint64_t amount);

/* A cell that a spreadsheet takes for text. */
void hdx_put_csv_text(hdx_buffer *out, const char *text);

/* A comma, and then a cell that is empty unless the value is known. */
void hdx_put_csv_number(hdx_buffer *out, bool is_known, uint64_t value);
