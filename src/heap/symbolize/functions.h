/* The functions that one unit's frames name: what each is called and where it is declared. */
#pragma once

#include "binary/dwarf/reader.h"
#include "heap/model/catalog.h"
#include "heap/symbolize/internal_names.h"
#include "heap/symbolize/source_files.h"

/* A file, by its number in the line table of a unit. */
typedef struct hdx_source_file {
    const hdx_dwarf_unit *unit;
    uint64_t number;
} hdx_source_file;

typedef struct hdx_unit_function {
    uint64_t guid;
    size_t name, path; /* offsets in `texts` */
    hdx_source_file file;
    uint32_t line;
    uint32_t number; /* in order of arrival */
    bool has_name;
    bool is_used; /* the others are left out at the end */
} hdx_unit_function;

/* All zeros is an empty one. */
typedef struct hdx_functions {
    HDX_VEC(hdx_unit_function) list;
    hdx_set origins; /* what each was found by */
    hdx_buffer texts;
    hdx_internal_names *internal_names; /* borrowed; if NULL, such names stay bare, as for LLVM */
} hdx_functions;

/* The value by which hdx_functions_add() finds the function of a subprogram or an inlined call. */
hdx_dwarf_value hdx_function_origin(const hdx_dwarf_entry *entry);

/* These give a function's number in the list, and add it if it is new. `seen_in` is the file of the
   code at hand, which stands in if the debug info names none. */
hdx_status hdx_functions_add(hdx_functions *functions, hdx_dwarf_reader *reader,
                             hdx_dwarf_value origin, hdx_source_file seen_in, uint32_t *number,
                             hdx_error *err);
hdx_status hdx_functions_add_symbol(const hdx_env *env, hdx_functions *functions,
                                    const hdx_set *symbols, uint32_t symbol,
                                    hdx_source_file seen_in, uint32_t *number, hdx_error *err);

/* Looks up the paths, while the units are still open. Nothing can be added afterwards. Without
   `files` it drops the functions instead. */
hdx_status hdx_functions_finish(hdx_functions *functions, hdx_source_files *files, hdx_error *err);

/* `symbols` receives the description of each function, by its `number`. */
hdx_status hdx_functions_store(const hdx_functions *functions, hdx_build_id build_id,
                               hdx_catalog *catalog, hdx_u32_vec *symbols, hdx_error *err);

void hdx_functions_free(const hdx_env *env, hdx_functions *functions);
