/* Decodes a line table, versions 2 to 5, as a stream: no row is kept. */
#pragma once

#include "base/vec.h"
#include "binary/dwarf/forms.h"

/* A directory or a file. */
typedef struct hdx_line_path {
    hdx_dwarf_value name;
    uint64_t directory;
} hdx_line_path;

typedef HDX_VEC(hdx_line_path) hdx_line_paths;

typedef struct hdx_line_row {
    uint64_t address;
    uint32_t file;
    uint32_t line;
    uint32_t column;
} hdx_line_row;

/* The code that a row describes, up to the next row. It is never empty. */
typedef struct hdx_line_span {
    hdx_line_row row;
    uint64_t end;
    bool begins_sequence;
} hdx_line_span;

/* All zeros is a closed one, which has no files and no rows. */
typedef struct hdx_line_table {
    const hdx_env *env;
    hdx_scanner in;
    uint64_t end;
    hdx_dwarf_format format;

    /* Indexed by DWARF's numbers. Before version 5, entry 0 has no name. */
    hdx_line_paths directories, files;

    uint8_t instruction_size;
    uint8_t opcode_base;
    uint8_t operand_counts[256];
    struct {
        uint32_t address;
        uint32_t line; /* modulo 2^32 */
    } steps[256];      /* of the special opcodes */

    hdx_line_row state, last_row;
    bool has_row, has_span; /* in this sequence */
} hdx_line_table;

/* Reads the header of the table at which `in` stands, and takes the scanner over. After any result,
   `table` is to be closed. */
hdx_status hdx_line_table_open(const hdx_env *env, hdx_scanner in, hdx_line_table *table,
                               hdx_error *err);

/* Gives the next span that ends above `address` or is the first of its sequence, or HDX_END. */
hdx_status hdx_line_table_next(hdx_line_table *table, uint64_t address, hdx_line_span *span,
                               hdx_error *err);

void hdx_line_table_close(hdx_line_table *table);
