/* Writes an on-disk chained hash table. It decides where items go, and understands neither their
   payload nor how a bucket or an item is framed.

       payload     the non-empty buckets, ascending and without gaps: a head, then the items
       padding     zeros up to a multiple of 8
       directory   u64 buckets, u64 items, then the u64 offset of each bucket, or 0 if it is empty

   The number of buckets is a power of two, and an item lies in bucket `hash & (buckets - 1)`.
   Offsets are those of the sink, so something must come before the payload. */
#pragma once

#include "base/sink.h"
#include "spool/spool.h"

/* LLVM's choice for so many items, which keeps the load under 3/4. */
uint64_t hdx_table_bucket_count(uint64_t item_count);

/* The head of a bucket as LLVM has it, and the most items that it can count. */
void hdx_table_put_bucket(hdx_buffer *out, size_t item_count);
#define HDX_MAX_BUCKET_ITEMS UINT16_MAX

/* The directory of a table whose payload its caller writes, bucket by bucket. Set the first three
   members, and zero the rest. It waits for its turn in `spool`, or in memory if that is NULL. */
typedef struct hdx_table_directory {
    hdx_sink *out;
    hdx_spool *spool;
    uint64_t bucket_count;

    uint64_t next_bucket;
    hdx_buffer offsets;
    hdx_tape earlier_offsets;
} hdx_table_directory;

/* Notes that `bucket`, which is above all before it, begins where the sink stands. */
hdx_status hdx_table_begin_bucket(hdx_table_directory *directory, uint64_t bucket, hdx_error *err);

/* If `status` is HDX_OK, writes the directory and gives its offset. Frees it in any case, and
   gives the overall result. */
hdx_status hdx_table_end(hdx_table_directory *directory, uint64_t item_count, hdx_status status,
                         uint64_t *offset, hdx_error *err);

/* Items are numbered from 0, and keep that order within a bucket. */
typedef struct hdx_table_items {
    size_t count;
    const uint64_t *hashes;  /* NULL: an item's hash is its number, which takes no memory */
    size_t max_bucket_items; /* 0: no limit */
    void *context;

    /* Writes the head of a bucket. */
    void (*put_bucket)(hdx_buffer *out, size_t item_count);

    /* Serializes an item, then frees what the item owns, also when it fails. Peak memory therefore
       falls while the table is written. */
    hdx_status (*emit)(void *context, size_t item, hdx_sink *out, hdx_error *err);

    /* Starts to fetch what `emit` will soon read. Buckets take the items in no order, so that each
       would otherwise wait for memory on its own. May be NULL. */
    void (*prefetch)(void *context, size_t item);

    /* Frees an item that a failure kept from being emitted. May be NULL. */
    void (*release)(void *context, size_t item);
} hdx_table_items;

/* Calls exactly one of `emit` and `release` for each item, whatever happens, and gives the offset
   of the directory. That waits for its turn in `spool`, or in memory if `spool` is NULL. Fails with
   HDX_ERR_LIMIT if no sensible number of buckets keeps them all within `max_bucket_items`. */
hdx_status hdx_table_write(const hdx_table_items *items, hdx_spool *spool, hdx_sink *out,
                           uint64_t *directory, hdx_error *err);
