/* The one sorter. It puts byte strings in the order of memcmp(), a prefix first, and keeps repeats.

   Items gather in feeds, one for each thread that adds. A full feed is sorted and becomes a
   sequence on a tape, so the spool decides what is in memory. Reading merges the sequences. */
#pragma once

#include "base/vec.h"
#include "spool/order.h"
#include "spool/sequences.h"

typedef struct hdx_sorter hdx_sorter;

/* A feed is sorted when its items and their entries take this much. */
#define HDX_FEED_SIZE (3 * HDX_MIB)

typedef struct hdx_feed {
    hdx_sorter *sorter;
    hdx_buffer items;
    HDX_VEC(hdx_sort_entry) entries;

    /* The sequence that the last sorted items went to. It goes on for as long as the next ones
       follow them, so input that is in order already makes few sequences. */
    hdx_tape sequence;
    hdx_buffer pending, last_item;
} hdx_feed;

hdx_status hdx_sorter_new(const hdx_env *env, hdx_spool *spool, hdx_sorter **out, hdx_error *err);
void hdx_sorter_free(hdx_sorter *sorter);

/* Moves the items of `other`, whose feeds are closed. Both have one spool, and neither was read. */
hdx_status hdx_sorter_absorb(hdx_sorter *sorter, hdx_sorter *other, hdx_error *err);

hdx_feed hdx_feed_open(hdx_sorter *sorter);

/* Ends an item: all that was put into `items` since the last one. */
hdx_status hdx_feed_end_item(hdx_feed *feed, hdx_error *err);

/* If `status` is HDX_OK, hands the remaining items to the sorter. In any case it leaves the feed
   all zeros, which can be closed again, and gives the overall result. */
hdx_status hdx_feed_close(hdx_feed *feed, hdx_status status, hdx_error *err);

/* If all that was added is still in the feed, sorts it there, for hdx_feed_item(). Else it gives
   HDX_NOT_FOUND. */
hdx_status hdx_feed_sort_here(hdx_feed *feed, hdx_error *err);

static inline hdx_bytes hdx_feed_item(const hdx_feed *feed, size_t index)
{
    const hdx_sort_entry *entry = &feed->entries.items[index];
    return (hdx_bytes){feed->items.data + entry->offset, entry->size};
}

static inline void hdx_feed_clear(hdx_feed *feed)
{
    feed->items.size = feed->entries.count = 0;
}

/* Gives an item that is valid until the next call, or HDX_END. Close all feeds first. */
hdx_status hdx_sorter_next(hdx_sorter *sorter, hdx_sorted_item *item, hdx_error *err);
