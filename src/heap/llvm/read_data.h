/* Reads the data-access part of section 4. Its entries refer to their names by number, so the names
   are held in memory from the first entry on. */
#pragma once

#include "base/vec.h"
#include "heap/llvm/read_map.h"

/* Set `map` and `pages`, and zero the rest. */
typedef struct hdx_llvm_data {
    const hdx_llvm_map *map;
    hdx_llvm_pages *pages;

    bool is_open;
    hdx_scanner in;
    hdx_buffer text; /* the names, each with a NUL */
    hdx_u32_vec name_starts;
    uint64_t indexed_count;          /* of the names; the cold symbols follow */
    uint64_t cold_literals, sampled; /* where their lists are */

    hdx_data_kind kind; /* at hand */
    uint64_t left;      /* in its list */
    hdx_data_entry entry;
    HDX_VEC(hdx_data_location) locations;
} hdx_llvm_data;

void hdx_llvm_data_close(hdx_llvm_data *data);

/* As hdx_cursor_next_data_entry(). */
hdx_status hdx_llvm_next_data_entry(hdx_llvm_data *data, const hdx_data_entry **entry,
                                    hdx_error *err);
