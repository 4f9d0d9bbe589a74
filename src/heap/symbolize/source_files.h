/* A unit's line table, with the names of its source files. */
#pragma once

#include "binary/dwarf/line_table.h"
#include "heap/symbolize/targets.h"

/* All zeros is a closed one. */
typedef struct hdx_source_files {
    const hdx_dwarf_unit *unit;
    hdx_line_table table;
} hdx_source_files;

/* Closes `files` first, unless they are those of `unit`. A unit without a line table has no rows
   and no files. After any result, `files` is to be closed. */
hdx_status hdx_source_files_open(const hdx_dwarf_unit *unit, hdx_source_files *files,
                                 hdx_error *err);
void hdx_source_files_close(hdx_source_files *files);

/* Gives each target the row that covers it, if there is one. */
hdx_status hdx_source_files_find_rows(hdx_source_files *files, const hdx_binary *binary,
                                      hdx_targets targets, hdx_error *err);

/* Appends the address of each row that covers code which the linker kept. */
hdx_status hdx_source_files_list_rows(hdx_source_files *files, const hdx_binary *binary,
                                      hdx_u64_vec *addresses, hdx_error *err);

/* Appends a file's whole path, or nothing if there is no such file. */
hdx_status hdx_source_files_put_path(const hdx_source_files *files, uint64_t file, hdx_buffer *out,
                                     hdx_error *err);
