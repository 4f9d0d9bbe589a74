/* Opens the units of a binary's debug info for one thread, and follows references among them. */
#pragma once

#include "base/set.h"
#include "binary/dwarf/unit.h"

/* All zeros is a closed one. An open one must not move. */
typedef struct hdx_dwarf_reader {
    const hdx_env *env;
    hdx_dwarf_cache main, shared, split;
    uint64_t split_files; /* how many have passed through `split` */

    /* What is open. Link-time optimization and dwz make many units share a table. */
    hdx_set unit_keys, table_keys;
    HDX_VEC(hdx_dwarf_unit *) units;
    HDX_VEC(hdx_dwarf_abbreviations *) tables;
} hdx_dwarf_reader;

/* `shared` may be closed. After any result, `reader` is to be closed. */
hdx_status hdx_dwarf_reader_open(const hdx_env *env, const hdx_dwarf_file *main,
                                 const hdx_dwarf_file *shared, hdx_dwarf_reader *reader,
                                 hdx_error *err);
void hdx_dwarf_reader_close(hdx_dwarf_reader *reader);

/* Closes every unit, and the split file. */
void hdx_dwarf_close_units(hdx_dwarf_reader *reader);

/* Fills `cache->unit_offsets`, unless that was done before. */
hdx_status hdx_dwarf_list_units(hdx_dwarf_cache *cache, hdx_error *err);

/* The unit that begins at `offset` in one of the reader's caches. */
hdx_status hdx_dwarf_open_unit(hdx_dwarf_reader *reader, hdx_dwarf_cache *cache, uint64_t offset,
                               hdx_dwarf_unit **unit, hdx_error *err);

/* Finds the rest of a skeleton in a .dwo file or a package, or gives HDX_NOT_FOUND. The units of
   the split file before are of no more use. `file` must stay open as long as `*unit`. */
hdx_status hdx_dwarf_open_split_unit(hdx_dwarf_reader *reader, const hdx_dwarf_unit *skeleton,
                                     const hdx_dwarf_file *file, hdx_dwarf_unit **unit,
                                     hdx_error *err);

/* Reads the entry that a value of `*unit` refers to, and moves `*unit` on to the one that has it.
   Gives HDX_NOT_FOUND if the value is no reference to an entry. */
hdx_status hdx_dwarf_follow(hdx_dwarf_reader *reader, const hdx_dwarf_unit **unit,
                            hdx_dwarf_value reference, hdx_dwarf_entry *entry, hdx_error *err);
