#include "spool/sorter.h"

#include "port/thread.h"

enum {
    MIN_FAN_IN = 16,
    PREFETCH_DISTANCE = 8
};

struct hdx_sorter {
    const hdx_env *env;
    hdx_spool *spool;
    pthread_mutex_t lock; /* for `sequences`, while feeds are open */
    HDX_VEC(hdx_tape) sequences;
    hdx_sequence_merge *merge; /* once reading has begun */
};

hdx_status hdx_sorter_new(const hdx_env *env, hdx_spool *spool, hdx_sorter **out, hdx_error *err)
{
    *out = hdx_new(env, hdx_sorter);
    if (!*out)
        return hdx_fail_memory(err);
    **out = (hdx_sorter){.env = env, .spool = spool, .lock = PTHREAD_MUTEX_INITIALIZER};
    return HDX_OK;
}

void hdx_sorter_free(hdx_sorter *sorter)
{
    if (!sorter)
        return;
    hdx_sequence_merge_free(sorter->merge);
    for (size_t i = 0; i < sorter->sequences.count; i++)
        hdx_tape_free(sorter->spool, &sorter->sequences.items[i]);
    hdx_vec_free(sorter->env, &sorter->sequences);
    hdx_free(sorter->env, sorter);
}

/* Adds the sequence that was being written if `status` is HDX_OK, and else frees it. Leaves it
 * empty. */
static hdx_status end_sequence(hdx_sorter *sorter, hdx_tape *sequence, hdx_buffer *pending,
                               hdx_status status, hdx_error *err)
{
    if (status == HDX_OK)
        status = hdx_tape_flush(sorter->spool, sequence, pending, err);
    hdx_buffer_free(pending);
    if (status == HDX_OK) {
        (void)pthread_mutex_lock(&sorter->lock);
        status = hdx_vec_push(sorter->env, &sorter->sequences, *sequence, err);
        (void)pthread_mutex_unlock(&sorter->lock);
    }
    if (status != HDX_OK)
        hdx_tape_free(sorter->spool, sequence);
    *sequence = (hdx_tape){0};
    return status;
}

hdx_status hdx_sorter_absorb(hdx_sorter *sorter, hdx_sorter *other, hdx_error *err)
{
    for (; other->sequences.count; other->sequences.count--)
        HDX_TRY(hdx_vec_push(sorter->env, &sorter->sequences,
                             other->sequences.items[other->sequences.count - 1], err));
    return HDX_OK;
}

hdx_feed hdx_feed_open(hdx_sorter *sorter)
{
    const hdx_buffer empty = {.env = sorter->env};
    return (hdx_feed){.sorter = sorter, .items = empty, .pending = empty, .last_item = empty};
}

static hdx_bytes item_of(const hdx_feed *feed, size_t index)
{
    return hdx_feed_item(feed, HDX_MIN(index, feed->entries.count - 1));
}

static hdx_status sort_entries(hdx_feed *feed, hdx_error *err)
{
    hdx_put_bytes(&feed->items, (uint8_t[HDX_SORT_SLACK]){0}, HDX_SORT_SLACK);
    HDX_TRY(hdx_buffer_check(&feed->items, err));
    hdx_sort_entries(feed->items.data, feed->entries.items, feed->entries.count);
    return HDX_OK;
}

hdx_status hdx_feed_sort_here(hdx_feed *feed, hdx_error *err)
{
    return feed->last_item.data ? HDX_NOT_FOUND : sort_entries(feed, err);
}

static hdx_status sort_feed(hdx_feed *feed, hdx_error *err)
{
    HDX_TRY(sort_entries(feed, err));
    hdx_bytes previous = hdx_buffer_bytes(&feed->last_item);
    if (hdx_bytes_compare(item_of(feed, 0), previous) < 0) {
        HDX_TRY(end_sequence(feed->sorter, &feed->sequence, &feed->pending, HDX_OK, err));
        previous.size = 0;
    }
    for (size_t i = 0; i < feed->entries.count; i++) {
        const hdx_bytes next = item_of(feed, i), soon = item_of(feed, i + PREFETCH_DISTANCE);
        __builtin_prefetch(soon.data);
        __builtin_prefetch(soon.data + soon.size);
        const hdx_sorted_item item = {next, hdx_common_prefix(previous, next, 0)};
        HDX_TRY(
            hdx_sequence_append(feed->sorter->spool, &feed->sequence, &feed->pending, item, err));
        previous = next;
    }
    feed->last_item.size = 0;
    if (hdx_buffer_reserve(&feed->last_item, previous.size + HDX_SORT_SLACK))
        hdx_put_bytes(&feed->last_item, previous.data, previous.size);
    hdx_feed_clear(feed);
    return hdx_buffer_check(&feed->last_item, err);
}

hdx_status hdx_feed_end_item(hdx_feed *feed, hdx_error *err)
{
    HDX_TRY(hdx_buffer_check(&feed->items, err));
    if (feed->items.size > UINT32_MAX)
        return hdx_fail(err, HDX_ERR_LIMIT, NULL, "one item passes the limit of 4 GiB");
    hdx_sort_entry entry = {0};
    if (feed->entries.count) {
        const hdx_sort_entry *last = &feed->entries.items[feed->entries.count - 1];
        entry.offset = last->offset + last->size;
    }
    entry.size = (uint32_t)feed->items.size - entry.offset;
    HDX_TRY(hdx_vec_push(feed->items.env, &feed->entries, entry, err));
    const size_t size = feed->items.size + feed->entries.count * sizeof entry;
    return size < HDX_FEED_SIZE ? HDX_OK : sort_feed(feed, err);
}

hdx_status hdx_feed_close(hdx_feed *feed, hdx_status status, hdx_error *err)
{
    if (!feed->sorter)
        return status;
    if (status == HDX_OK && feed->entries.count)
        status = sort_feed(feed, err);
    status = end_sequence(feed->sorter, &feed->sequence, &feed->pending, status, err);
    hdx_vec_free(feed->items.env, &feed->entries);
    hdx_buffer_free(&feed->items);
    hdx_buffer_free(&feed->last_item);
    *feed = (hdx_feed){0};
    return status;
}

/* Replaces `count` sequences, from `first` on, by one at the end of the list. */
static hdx_status merge_sequences(hdx_sorter *sorter, size_t first, size_t count, hdx_error *err)
{
    hdx_sequence_merge *merge;
    hdx_tape sequence = {0};
    hdx_buffer pending = {.env = sorter->env};
    hdx_status status = hdx_sequence_merge_new(sorter->env, sorter->spool,
                                               sorter->sequences.items + first, count, &merge, err);
    hdx_sorted_item item;
    while (status == HDX_OK && (status = hdx_sequence_merge_next(merge, &item, err)) == HDX_OK)
        status = hdx_sequence_append(sorter->spool, &sequence, &pending, item, err);
    hdx_sequence_merge_free(merge);
    return end_sequence(sorter, &sequence, &pending, hdx_ended(status), err);
}

/* Each sequence that is read from disk needs a block in memory. Those blocks may take half as much
   again as the spool's budget; if there are more sequences than that allows, just enough are merged
   first. */
static hdx_status begin_reading(hdx_sorter *sorter, hdx_error *err)
{
    const size_t affordable = hdx_spool_budget(sorter->spool) / 2 / HDX_BLOCK_SIZE;
    const size_t fan_in = HDX_MIN(HDX_MAX(affordable, MIN_FAN_IN), HDX_MAX_SEQUENCES);
    size_t first = 0;
    while (sorter->sequences.count - first > fan_in) {
        const size_t count = HDX_MIN(fan_in, sorter->sequences.count - first - fan_in + 1);
        HDX_TRY(merge_sequences(sorter, first, count, err));
        first += count;
    }
    hdx_tape *sequences = sorter->sequences.count ? sorter->sequences.items + first : NULL;
    return hdx_sequence_merge_new(sorter->env, sorter->spool, sequences,
                                  sorter->sequences.count - first, &sorter->merge, err);
}

hdx_status hdx_sorter_next(hdx_sorter *sorter, hdx_sorted_item *item, hdx_error *err)
{
    if (!sorter->merge)
        HDX_TRY(begin_reading(sorter, err));
    return hdx_sequence_merge_next(sorter->merge, item, err);
}
