/* The one sorter. It puts byte strings in the order of memcmp(), a prefix first, and keeps repeats.

   Items gather in batches, one for each thread that adds. A full batch is sorted and becomes a run
   on a tape, so the spool decides what is in memory. Reading merges the runs. */
#pragma once

#include "base/vec.h"
#include "spool/order.h"
#include "spool/runs.h"

typedef struct hdx_sorter hdx_sorter;

/* A batch is sorted when its items and their entries take this much. */
#define HDX_BATCH_SIZE (4 * HDX_MIB)

typedef struct hdx_batch {
    hdx_sorter *sorter;
    hdx_buffer items;
    HDX_VEC(hdx_sort_entry) entries;

    /* The run that the last sorted items went to. It goes on for as long as the next ones follow
       them, so input that is in order already makes few runs. */
    hdx_tape run;
    hdx_buffer pending, last_item;
} hdx_batch;

hdx_status hdx_sorter_new(const hdx_env *env, hdx_spool *spool, hdx_sorter **out, hdx_error *err);
void hdx_sorter_free(hdx_sorter *sorter);

hdx_batch hdx_batch_open(hdx_sorter *sorter);

/* Ends an item: all that was put into `items` since the last one. */
hdx_status hdx_batch_end_item(hdx_batch *batch, hdx_error *err);

/* If `status` is HDX_OK, hands the remaining items to the sorter. In any case it leaves the batch
   all zeros, which can be closed again, and gives the overall result. */
hdx_status hdx_batch_close(hdx_batch *batch, hdx_status status, hdx_error *err);

/* If all that was added is still in the batch, sorts it there, for hdx_batch_item(). Else it gives
   HDX_NOT_FOUND. */
hdx_status hdx_batch_sort_here(hdx_batch *batch, hdx_error *err);

static inline hdx_bytes hdx_batch_item(const hdx_batch *batch, size_t index)
{
    const hdx_sort_entry *entry = &batch->entries.items[index];
    return (hdx_bytes){batch->items.data + entry->offset, entry->size};
}

static inline void hdx_batch_clear(hdx_batch *batch)
{
    batch->items.size = batch->entries.count = 0;
}

/* Gives an item that is valid until the next call, or HDX_END. Close all batches first. */
hdx_status hdx_sorter_next(hdx_sorter *sorter, hdx_sorted_item *item, hdx_error *err);
