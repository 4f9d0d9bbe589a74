/* Writes a section of rows, with each cell as narrow as its largest value allows. */
#pragma once

#include "heap/hdx/write_packer.h"

/* Sets the cells of row `number`; those that it never sets are 0. It is called for all rows in
   order, and then for all again. */
typedef void (*hdx_row_maker)(void *context, size_t number, uint64_t cells[HDX_MAX_CELLS]);

hdx_status hdx_write_rows(hdx_packer *packer, hdx_section_kind kind, size_t count,
                          hdx_row_maker make_row, void *context, hdx_error *err);

/* Rows of one cell. */
hdx_status hdx_write_numbers(hdx_packer *packer, hdx_section_kind kind, hdx_u64_vec *numbers,
                             hdx_error *err);
