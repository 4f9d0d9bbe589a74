/* A hash table whose items are a key and data of any length: that of counters, and that of
   heapdex/table.h.

       bucket   u16 items
       item     u64 hash, u64 size of the key, u64 size of the data, the key, the data */
#pragma once

#include "table/scan.h"

/* Its bytes are borrowed. */
typedef struct hdx_keyed_item {
    uint64_t hash;
    hdx_bytes key, data;
    uint64_t offset; /* of the data */
} hdx_keyed_item;

/* Appends an item up to its data, which the caller appends. Gives what the second needs. */
size_t hdx_keyed_begin_item(hdx_buffer *out, uint64_t hash, hdx_bytes key);
hdx_status hdx_keyed_end_item(hdx_buffer *out, size_t start, hdx_error *err);

/* Opens a table whose `section`, `payload` and `directory` are set. */
hdx_status hdx_keyed_open(hdx_table *table, const hdx_env *env, const hdx_file *file,
                          hdx_error *err);

/* The items as they lie. It checks all but their keys and data. All zeros is a closed one. */
typedef struct hdx_keyed_walk {
    hdx_table_scanner scanner; /* its `bucket` is the next */
    hdx_scanner bytes;         /* of the current one */
    uint64_t bucket, left_in_bucket, left_in_table;
} hdx_keyed_walk;

/* After any result, it is to be closed. */
hdx_status hdx_keyed_walk_open(hdx_keyed_walk *self, const hdx_env *env, const hdx_file *file,
                               const hdx_table *table, size_t window_size, hdx_error *err);

/* Gives the next item, or HDX_END. Those of one bucket are valid until the next bucket's first. */
hdx_status hdx_keyed_next(hdx_keyed_walk *self, hdx_keyed_item *item, hdx_error *err);

static inline void hdx_keyed_walk_close(hdx_keyed_walk *self)
{
    hdx_table_scan_close(&self->scanner);
}

/* The look-ups of one thread. Set the first four members, and zero the rest. */
typedef struct hdx_keyed_finder {
    const hdx_env *env;
    const hdx_file *file;
    const hdx_table *table;
    size_t cache_size; /* the most that it keeps of the payload, and of the directory; or 0 */

    hdx_scanner directory, payload;
    uint64_t look_ups, last_bucket;
    hdx_bytes key; /* that is sought */
} hdx_keyed_finder;

/* Gives an item that is valid until the next look-up, or HDX_NOT_FOUND. If the key's `data` is
   NULL, any key will do. */
hdx_status hdx_keyed_find(hdx_keyed_finder *self, uint64_t hash, hdx_bytes key,
                          hdx_keyed_item *item, hdx_error *err);
void hdx_keyed_finder_close(hdx_keyed_finder *self);
