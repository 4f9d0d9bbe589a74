/* Decodes a DWARF line table, versions 2 to 5, as a stream of rows. libdw would keep every row, and
   sort those of discarded functions in among the others. */
#pragma once

#include "base/vec.h"
#include "symbolize/forms.h"

/* A directory or a file. */
typedef struct hdx_line_path {
    uint64_t form;   /* DW_FORM_string, DW_FORM_strp or DW_FORM_line_strp; 0 for no name */
    uint64_t offset; /* of the name: in the table's `names`, or in the section of that form */
    uint64_t directory;
} hdx_line_path;

typedef HDX_VEC(hdx_line_path) hdx_line_paths;

typedef struct hdx_line_row {
    uint64_t address;
    uint32_t file;
    uint32_t line;
    uint32_t column;
    bool ends_sequence; /* then only the address counts: the first one past the sequence */
} hdx_line_row;

/* All zeros is a closed one. */
typedef struct hdx_lines {
    const hdx_env *env;
    hdx_scanner in;
    uint64_t end;
    hdx_encoding encoding;

    /* Indexed by DWARF's numbers. Before version 5, entry 0 has no name. */
    hdx_line_paths directories, files;
    hdx_buffer names;

    uint8_t instruction_size;
    uint8_t opcode_base;
    uint8_t operand_counts[256];
    struct {
        uint32_t address;
        uint32_t line; /* modulo 2^32 */
    } steps[256];      /* of the special opcodes */
    hdx_line_row state;
} hdx_lines;

/* Reads the header of the table at which `in` stands, and takes the scanner over. After any result,
   `lines` is to be closed. */
hdx_status hdx_lines_open(const hdx_env *env, hdx_scanner in, hdx_lines *lines, hdx_error *err);

/* Gives a row, or HDX_END. */
hdx_status hdx_lines_next(hdx_lines *lines, hdx_line_row *row, hdx_error *err);

void hdx_lines_close(hdx_lines *lines);
