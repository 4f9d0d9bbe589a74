/* A unit's line table, with the names of its source files. */
#pragma once

#include "symbolize/lines.h"
#include "symbolize/targets.h"

/* All zeros is a closed one. */
typedef struct hdx_sources {
    hdx_dwarf_view *view;
    const hdx_dwarf_file *file;
    const char *build_dir; /* to be loaded again before each use */
    hdx_lines lines;
} hdx_sources;

/* Closes `sources` first. A unit without a line table has no rows and no files. After any result,
   `sources` is to be closed. */
hdx_status hdx_sources_open(hdx_dwarf_view *view, Dwarf_CU *unit, hdx_sources *sources,
                            hdx_error *err);
void hdx_sources_close(hdx_sources *sources);

/* Gives each target the row that covers it, if there is one. */
hdx_status hdx_sources_find_rows(hdx_sources *sources, hdx_targets targets, hdx_error *err);

/* Appends the address of each row that covers live code. */
hdx_status hdx_sources_list_rows(hdx_sources *sources, hdx_u64_vec *addresses, hdx_error *err);

/* A file's name without its directories, or "" if there is no such file. */
const char *hdx_sources_base_name(hdx_sources *sources, uint64_t file);

/* Appends a file's whole path, or nothing if there is no such file. */
void hdx_sources_put_path(hdx_sources *sources, uint64_t file, hdx_buffer *out);
