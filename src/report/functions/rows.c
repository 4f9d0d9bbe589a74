/* A row is the complement of its rank, its symbol with a NUL, its context, and its data. */
#include "report/functions/rows.h"

#define MEMORY_FOR_ROWS (8 * HDX_MIB)

enum {
    LARGEST_TRACKED_LIMIT = 1 << 20
};

hdx_status hdx_rows_open(hdx_rows *rows, const hdx_report *report, hdx_error *err)
{
    *rows = (hdx_rows){.env = report->env, .limit = report->options.limit};
    HDX_TRY(hdx_spool_new(rows->env, MEMORY_FOR_ROWS, &rows->spool, err));
    HDX_TRY(hdx_sorter_new(rows->env, rows->spool, &rows->sorter, err));
    rows->feed = hdx_feed_open(rows->sorter);
    return HDX_OK;
}

void hdx_rows_close(hdx_rows *rows)
{
    if (!rows->env)
        return;
    (void)hdx_feed_close(&rows->feed, HDX_ERR_CANCELLED, NULL);
    hdx_sorter_free(rows->sorter);
    hdx_spool_free(rows->spool);
    hdx_vec_free(rows->env, &rows->ranks);
}

/* Whenever twice the limit is reached, the lower half goes. */
static hdx_status track_rank(hdx_rows *rows, uint64_t rank, hdx_error *err)
{
    HDX_TRY(hdx_vec_push(rows->env, &rows->ranks, ~rank, err));
    if (rows->ranks.count == 2 * rows->limit) {
        hdx_vec_sort(&rows->ranks, hdx_compare_u64);
        rows->ranks.count /= 2;
        rows->least_rank = ~rows->ranks.items[rows->ranks.count - 1];
    }
    return HDX_OK;
}

hdx_status hdx_rows_offer(hdx_rows *rows, uint64_t rank, hdx_function_name name, const void *data,
                          size_t size, hdx_error *err)
{
    rows->count++;
    if (rank < rows->least_rank)
        return HDX_OK;
    if (rows->limit <= LARGEST_TRACKED_LIMIT)
        HDX_TRY(track_rank(rows, rank, err));
    uint8_t key[sizeof rank];
    hdx_store_key64(key, ~rank);
    hdx_buffer *out = &rows->feed.items;
    hdx_put_bytes(out, key, sizeof key);
    hdx_put_bytes(out, name.symbol, strlen(name.symbol) + 1);
    hdx_put_bytes(out, name.context.data, name.context.size);
    hdx_put_bytes(out, data, size);
    return hdx_feed_end_item(&rows->feed, err);
}

hdx_status hdx_rows_next(hdx_rows *rows, hdx_function_name *name, void *data, size_t size,
                         hdx_error *err)
{
    if (rows->taken == HDX_MIN(rows->limit, rows->count))
        return HDX_END;
    if (rows->taken++ == 0)
        HDX_TRY(hdx_feed_close(&rows->feed, HDX_OK, err));
    hdx_sorted_item item;
    HDX_TRY(hdx_sorter_next(rows->sorter, &item, err));
    const uint8_t *end = item.bytes.data + item.bytes.size - size;
    name->symbol = (const char *)item.bytes.data + sizeof(uint64_t);
    name->context.data = (const uint8_t *)name->symbol + strlen(name->symbol) + 1;
    name->context.size = (size_t)(end - name->context.data);
    memcpy(data, end, size);
    return HDX_OK;
}
