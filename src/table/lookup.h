/* Reads the hash table of table/generator.h. It checks every offset and count, and leaves the
   reading of bytes, and the framing of buckets and items, to the format. */
#pragma once

#include "base/bytes.h"
#include "base/env.h"

typedef struct hdx_table_item {
    uint64_t hash;
    uint64_t key;
    uint64_t data; /* the offset of its value */
    uint64_t end;  /* the offset after it */
} hdx_table_item;

/* Each is given a `context` that one thread has to itself, and must not read out of bounds. */
typedef struct hdx_table_format {
    hdx_status (*read_u64)(void *context, uint64_t offset, uint64_t *value, hdx_error *err);

    /* Reads the head of a bucket, and moves `*offset` past it. */
    hdx_status (*read_bucket)(void *context, uint64_t *offset, uint64_t *item_count,
                              hdx_error *err);
    hdx_status (*read_item)(void *context, uint64_t offset, hdx_table_item *item, hdx_error *err);
} hdx_table_format;

/* Threads may share one that is open. */
typedef struct hdx_table {
    const hdx_table_format *format;
    const char *file, *section; /* for messages; borrowed */
    uint64_t payload, directory;

    /* Set by hdx_table_open(). */
    uint64_t bucket_count, item_count;
    uint64_t end; /* of the directory */
} hdx_table;

/* Reads the two counts of a table that must end by `limit`. */
hdx_status hdx_table_open(hdx_table *table, void *context, uint64_t limit, hdx_error *err);

/* Gives HDX_NOT_FOUND if no item has both this hash and this key. */
hdx_status hdx_table_find(const hdx_table *table, void *context, uint64_t hash, uint64_t key,
                          hdx_table_item *item, hdx_error *err);

/* A place in the payload. All zeros is before the first item. */
typedef struct hdx_table_walk {
    uint64_t items_seen;
    uint64_t bucket; /* the offset of the last item's bucket */
    uint64_t left_in_bucket;
    uint64_t offset;
} hdx_table_walk;

/* Gives the items in the order that they are stored in, then HDX_END. */
hdx_status hdx_table_next(const hdx_table *table, void *context, hdx_table_walk *walk,
                          hdx_table_item *item, hdx_error *err);

/* Checks that look-ups and a walk see the same items, and that no key is in a bucket twice. */
hdx_status hdx_table_verify(const hdx_env *env, const hdx_table *table, void *context,
                            hdx_error *err);
