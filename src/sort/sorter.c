#include "sort/sorter.h"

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

/* Adds the run that was being written if `status` is HDX_OK, and else frees it. */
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
    return status;
}

hdx_batch hdx_batch_open(hdx_sorter *sorter)
{
    return (hdx_batch){.sorter = sorter, .items.env = sorter->env};
}

static hdx_status sort_batch(hdx_batch *batch, hdx_error *err)
{
    hdx_put_zeros(&batch->items, HDX_SORT_SLACK);
    HDX_TRY(hdx_buffer_check(&batch->items, err));
    const uint8_t *bytes = batch->items.data;
    const hdx_sort_entry *entries = batch->entries.items;
    const size_t count = batch->entries.count;
    hdx_sort_entries(bytes, batch->entries.items, count);

    hdx_tape run = {0};
    hdx_buffer pending = {.env = batch->sorter->env};
    hdx_bytes previous = {0};
    hdx_status status = HDX_OK;
    for (size_t i = 0; i < count && status == HDX_OK; i++) {
        const hdx_sort_entry *soon = &entries[HDX_MIN(i + PREFETCH_DISTANCE, count - 1)];
        __builtin_prefetch(bytes + soon->offset);
        __builtin_prefetch(bytes + soon->offset + soon->size);
        const hdx_bytes next = {bytes + entries[i].offset, entries[i].size};
        const hdx_sorted_item item = {next, hdx_common_prefix(previous, next, 0)};
        status = hdx_run_append(batch->sorter->spool, &run, &pending, item, err);
        previous = next;
    }
    batch->items.size = batch->entries.count = 0;
    return end_run(batch->sorter, &run, &pending, status, err);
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
    if (status == HDX_OK && batch->entries.count)
        status = sort_batch(batch, err);
    hdx_vec_free(batch->items.env, &batch->entries);
    hdx_buffer_free(&batch->items);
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
    const size_t fan_in = HDX_MAX(affordable, MIN_FAN_IN);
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
