/* Reads the counters of an indexed file. heapdex/counters.h has the cursor's functions. */
#pragma once

#include "counters/pieces.h"

/* The first container that has each. */
enum {
    HDX_PGO_COUNTS_SINCE = 2, /* the number of a record's counters */
    HDX_PGO_VALUES_SINCE = 3,
    HDX_PGO_SUMMARY_SINCE = 4,
    HDX_PGO_BINARY_IDS_SINCE = 9,
    HDX_PGO_TRACES_SINCE = 10,
    HDX_PGO_BITMAPS_SINCE = 11,
    HDX_PGO_VTABLES_SINCE = 12,
    HDX_PGO_SHORT_HASHES_SINCE = 13, /* clang's front end leaves the top four bits 0 */
    HDX_PGO_BYTES_SINCE = 14         /* a bitmap's byte takes no word, and uniformity follows */
};

/* Adds all counters of a file to `store`, and gives the version of its container. */
hdx_status hdx_pgo_load_indexed(const hdx_file *file, hdx_pgo_store *store, uint32_t *version,
                                hdx_error *err);

/* Reads and checks every record, and what follows the records. */
hdx_status hdx_pgo_verify(const hdx_env *env, const hdx_file *file, hdx_error *err);
