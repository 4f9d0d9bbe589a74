/* Reads the buckets of a hash table as they lie, through two windows: one on the directory, which
   tells where each ends, and one on the payload. So it sees just what look-ups would. */
#pragma once

#include "base/scanner.h"
#include "table/lookup.h"

#define HDX_NO_BUCKET UINT64_MAX

enum {
    HDX_USUAL_BUCKET_SIZE = 512
};

typedef struct hdx_table_scanner {
    uint64_t bucket; /* the number of the next that has items, or HDX_NO_BUCKET */
    uint64_t bucket_count;
    const char *section;
    hdx_scanner directory, payload;
} hdx_table_scanner;

/* `table` is open, and lies in `file`. After any result, the scanner is to be closed. */
hdx_status hdx_table_scan_open(hdx_table_scanner *scanner, const hdx_env *env, const hdx_file *file,
                               const hdx_table *table, size_t window_size, hdx_error *err);

/* Has `bytes` scan the next bucket, with its head and, if it is the last, the padding after it.
   They are valid until the next call. */
hdx_status hdx_table_scan_bucket(hdx_table_scanner *scanner, hdx_scanner *bytes, hdx_error *err);

/* Also takes one that is all zeros. */
void hdx_table_scan_close(hdx_table_scanner *scanner);
