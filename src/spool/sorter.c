#include "spool/sorter.h"

#include <pthread.h>

enum {
    MIN_FAN_IN = 16,
    PREFETCH_DISTANCE = 8
};

struct hdx_sorter {
    const hdx_env *env;
    hdx_spool *spool;
    pthread_mutex_t lock; /* for `runs`, while batches are open */
    HDX_VEC(hdx_tape) runs;
    hdx_run_merge *merge; /* once reading has begun */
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
    hdx_run_merge_free(sorter->merge);
    for (size_t i = 0; i < sorter->runs.count; i++)
        hdx_tape_free(sorter->spool, &sorter->runs.items[i]);
    hdx_vec_free(sorter->env, &sorter->runs);
    hdx_free(sorter->env, sorter);
}

/* Adds the run that was being written if `status` is HDX_OK, and else frees it. Leaves it empty. */
static hdx_status end_run(hdx_sorter *sorter, hdx_tape *run, hdx_buffer *pending, hdx_status status,
                          hdx_error *err)
{
    if (status == HDX_OK)
        status = hdx_tape_flush(sorter->spool, run, pending, err);
    hdx_buffer_free(pending);
    if (status == HDX_OK) {
        (void)pthread_mutex_lock(&sorter->lock);
        status = hdx_vec_push(sorter->env, &sorter->runs, *run, err);
        (void)pthread_mutex_unlock(&sorter->lock);
    }
    if (status != HDX_OK)
        hdx_tape_free(sorter->spool, run);
    *run = (hdx_tape){0};
    return status;
}

hdx_batch hdx_batch_open(hdx_sorter *sorter)
{
    const hdx_buffer empty = {.env = sorter->env};
    return (hdx_batch){.sorter = sorter, .items = empty, .pending = empty, .last_item = empty};
}

static hdx_bytes item_of(const hdx_batch *batch, size_t index)
{
    return hdx_batch_item(batch, HDX_MIN(index, batch->entries.count - 1));
}

static hdx_status sort_entries(hdx_batch *batch, hdx_error *err)
{
    hdx_put_bytes(&batch->items, (uint8_t[HDX_SORT_SLACK]){0}, HDX_SORT_SLACK);
    HDX_TRY(hdx_buffer_check(&batch->items, err));
    hdx_sort_entries(batch->items.data, batch->entries.items, batch->entries.count);
    return HDX_OK;
}

hdx_status hdx_batch_sort_here(hdx_batch *batch, hdx_error *err)
{
    return batch->last_item.data ? HDX_NOT_FOUND : sort_entries(batch, err);
}

static hdx_status sort_batch(hdx_batch *batch, hdx_error *err)
{
    HDX_TRY(sort_entries(batch, err));
    hdx_bytes previous = hdx_buffer_bytes(&batch->last_item);
    if (hdx_bytes_compare(item_of(batch, 0), previous) < 0) {
        HDX_TRY(end_run(batch->sorter, &batch->run, &batch->pending, HDX_OK, err));
        previous.size = 0;
    }
    for (size_t i = 0; i < batch->entries.count; i++) {
        const hdx_bytes next = item_of(batch, i), soon = item_of(batch, i + PREFETCH_DISTANCE);
        __builtin_prefetch(soon.data);
        __builtin_prefetch(soon.data + soon.size);
        const hdx_sorted_item item = {next, hdx_common_prefix(previous, next, 0)};
        HDX_TRY(hdx_run_append(batch->sorter->spool, &batch->run, &batch->pending, item, err));
        previous = next;
    }
    batch->last_item.size = 0;
    if (hdx_buffer_reserve(&batch->last_item, previous.size + HDX_SORT_SLACK))
        hdx_put_bytes(&batch->last_item, previous.data, previous.size);
    hdx_batch_clear(batch);
    return hdx_buffer_check(&batch->last_item, err);
}

hdx_status hdx_batch_end_item(hdx_batch *batch, hdx_error *err)
{
    HDX_TRY(hdx_buffer_check(&batch->items, err));
    if (batch->items.size > UINT32_MAX)
        return hdx_fail(err, HDX_ERR_LIMIT, NULL, "one context passes the limit of 4 GiB");
    hdx_sort_entry entry = {0};
    if (batch->entries.count) {
        const hdx_sort_entry *last = &batch->entries.items[batch->entries.count - 1];
        entry.offset = last->offset + last->size;
    }
    entry.size = (uint32_t)batch->items.size - entry.offset;
    HDX_TRY(hdx_vec_push(batch->items.env, &batch->entries, entry, err));
    const size_t size = batch->items.size + batch->entries.count * sizeof entry;
    return size < HDX_BATCH_SIZE ? HDX_OK : sort_batch(batch, err);
}

hdx_status hdx_batch_close(hdx_batch *batch, hdx_status status, hdx_error *err)
{
    if (!batch->sorter)
        return status;
    if (status == HDX_OK && batch->entries.count)
        status = sort_batch(batch, err);
    status = end_run(batch->sorter, &batch->run, &batch->pending, status, err);
    hdx_vec_free(batch->items.env, &batch->entries);
    hdx_buffer_free(&batch->items);
    hdx_buffer_free(&batch->last_item);
    *batch = (hdx_batch){0};
    return status;
}

/* Replaces `count` runs, from `first` on, by one at the end of the list. */
static hdx_status merge_runs(hdx_sorter *sorter, size_t first, size_t count, hdx_error *err)
{
    hdx_run_merge *merge;
    hdx_tape run = {0};
    hdx_buffer pending = {.env = sorter->env};
    hdx_status status = hdx_run_merge_new(sorter->env, sorter->spool, sorter->runs.items + first,
                                          count, &merge, err);
    hdx_sorted_item item;
    while (status == HDX_OK && (status = hdx_run_merge_next(merge, &item, err)) == HDX_OK)
        status = hdx_run_append(sorter->spool, &run, &pending, item, err);
    hdx_run_merge_free(merge);
    return end_run(sorter, &run, &pending, hdx_ended(status), err);
}

/* Each run that is read from disk needs a block in memory. Those blocks may take half as much again
   as the spool's budget; if there are more runs than that allows, just enough are merged first. */
static hdx_status begin_reading(hdx_sorter *sorter, hdx_error *err)
{
    const size_t affordable = hdx_spool_budget(sorter->spool) / 2 / HDX_BLOCK_SIZE;
    const size_t fan_in = HDX_MIN(HDX_MAX(affordable, MIN_FAN_IN), HDX_MAX_RUNS);
    size_t first = 0;
    while (sorter->runs.count - first > fan_in) {
        const size_t count = HDX_MIN(fan_in, sorter->runs.count - first - fan_in + 1);
        HDX_TRY(merge_runs(sorter, first, count, err));
        first += count;
    }
    hdx_tape *runs = sorter->runs.count ? sorter->runs.items + first : NULL;
    return hdx_run_merge_new(sorter->env, sorter->spool, runs, sorter->runs.count - first,
                             &sorter->merge, err);
}

hdx_status hdx_sorter_next(hdx_sorter *sorter, hdx_sorted_item *item, hdx_error *err)
{
    if (!sorter->merge)
        HDX_TRY(begin_reading(sorter, err));
    return hdx_run_merge_next(sorter->merge, item, err);
}
