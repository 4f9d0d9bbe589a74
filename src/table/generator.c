#include "table/generator.h"

#include "spool/tape_copy.h"

enum {
    MAX_DOUBLINGS = 4, /* of the usual number of buckets, to split one that is too full */
    PREFETCH_BATCH = 32
};

uint64_t hdx_table_bucket_count(uint64_t item_count)
{
    uint64_t count = 1;
    while (item_count > 2 && count < item_count + item_count / 3 + 1)
        count *= 2;
    return count;
}

void hdx_table_put_bucket(hdx_buffer *out, size_t item_count)
{
    hdx_put_u16(out, (uint16_t)item_count);
}

static hdx_status put_offset(hdx_table_directory *self, uint64_t offset, hdx_error *err)
{
    self->offsets.env = self->out->bytes.env;
    self->next_bucket++;
    hdx_put_u64(&self->offsets, offset);
    return self->spool ? hdx_tape_drain(self->spool, &self->earlier_offsets, &self->offsets, err)
                       : HDX_OK;
}

static hdx_status pass_empty_buckets(hdx_table_directory *self, uint64_t end, hdx_error *err)
{
    while (self->next_bucket < end)
        HDX_TRY(put_offset(self, 0, err));
    return HDX_OK;
}

hdx_status hdx_table_begin_bucket(hdx_table_directory *directory, uint64_t bucket, hdx_error *err)
{
    HDX_TRY(pass_empty_buckets(directory, bucket, err));
    return put_offset(directory, hdx_sink_offset(directory->out), err);
}

static hdx_status write_directory(hdx_table_directory *self, uint64_t item_count, uint64_t *offset,
                                  hdx_error *err)
{
    hdx_sink *out = self->out;
    HDX_TRY(pass_empty_buckets(self, self->bucket_count, err));
    HDX_TRY(hdx_buffer_check(&self->offsets, err));
    hdx_put_padding(&out->bytes, hdx_sink_offset(out));
    *offset = hdx_sink_offset(out);
    hdx_put_u64(&out->bytes, self->bucket_count);
    hdx_put_u64(&out->bytes, item_count);
    if (self->spool)
        HDX_TRY(hdx_tape_copy(self->spool, &self->earlier_offsets, out, err));
    return hdx_sink_write(out, hdx_buffer_bytes(&self->offsets), err);
}

hdx_status hdx_table_end(hdx_table_directory *directory, uint64_t item_count, hdx_status status,
                         uint64_t *offset, hdx_error *err)
{
    if (status == HDX_OK)
        status = write_directory(directory, item_count, offset, err);
    hdx_free(directory->out->bytes.env, directory->offsets.data);
    hdx_tape_free(directory->spool, &directory->earlier_offsets);
    return status;
}

typedef struct generator {
    const hdx_table_items *items;
    hdx_sink *out;
    size_t bucket_count;
    hdx_table_directory directory;

    /* Both are NULL while each item's place is its number. */
    size_t *order; /* the items by bucket */
    size_t *ends;  /* where each bucket ends in `order` */

    size_t emitted; /* places whose items were given to `emit` */
} generator;

static size_t item_at(const generator *table, size_t place)
{
    return table->order ? table->order[place] : place;
}

static size_t end_of(const generator *table, size_t bucket)
{
    if (table->ends)
        return table->ends[bucket];
    return table->bucket_count == 1 ? table->items->count
                                    : HDX_MIN(bucket + 1, table->items->count);
}

/* Leaves the size of each bucket in `ends`, and gives the largest. */
static size_t count_items(generator *table)
{
    size_t largest = 0;
    for (size_t i = 0; i < table->items->count; i++) {
        const size_t size = ++table->ends[table->items->hashes[i] & (table->bucket_count - 1)];
        largest = HDX_MAX(largest, size);
    }
    return largest;
}

static hdx_status choose_bucket_count(generator *table, hdx_error *err)
{
    const hdx_env *env = table->out->bytes.env;
    const size_t limit = table->items->max_bucket_items;
    for (int doublings = 0;; doublings++, table->bucket_count *= 2) {
        hdx_free(env, table->ends);
        table->ends = hdx_new_array(env, size_t, table->bucket_count);
        if (!table->ends)
            return hdx_fail_memory(err);
        const size_t largest = count_items(table);
        if (limit == 0 || largest <= limit)
            return HDX_OK;
        if (doublings == MAX_DOUBLINGS)
            return hdx_fail(err, HDX_ERR_LIMIT, NULL,
                            "%zu keys fall into one hash bucket, and the format's limit is %zu",
                            largest, limit);
    }
}

static hdx_status sort_by_bucket(generator *table, hdx_error *err)
{
    HDX_TRY(choose_bucket_count(table, err));
    table->order = hdx_new_array(table->out->bytes.env, size_t, table->items->count);
    if (!table->order)
        return hdx_fail_memory(err);
    for (size_t bucket = 0, start = 0; bucket < table->bucket_count; bucket++) {
        const size_t size = table->ends[bucket];
        table->ends[bucket] = start;
        start += size;
    }
    for (size_t i = 0; i < table->items->count; i++)
        table->order[table->ends[table->items->hashes[i] & (table->bucket_count - 1)]++] = i;
    return HDX_OK;
}

static void prefetch_batch(const generator *table)
{
    const hdx_table_items *items = table->items;
    const size_t end = HDX_MIN(table->emitted + PREFETCH_BATCH, items->count);
    for (size_t place = table->emitted; place < end; place++)
        items->prefetch(items->context, item_at(table, place));
}

static hdx_status write_bucket(generator *table, size_t bucket, hdx_error *err)
{
    const hdx_table_items *items = table->items;
    const size_t end = end_of(table, bucket);
    if (end == table->emitted)
        return HDX_OK;
    HDX_TRY(hdx_table_begin_bucket(&table->directory, bucket, err));
    items->put_bucket(&table->out->bytes, end - table->emitted);
    while (table->emitted < end) {
        if (items->prefetch && table->emitted % PREFETCH_BATCH == 0)
            prefetch_batch(table);
        HDX_TRY(items->emit(items->context, item_at(table, table->emitted++), table->out, err));
        HDX_TRY(hdx_sink_drain(table->out, err));
    }
    return HDX_OK;
}

static hdx_status write_payload(generator *table, hdx_error *err)
{
    if (table->items->hashes)
        HDX_TRY(sort_by_bucket(table, err));
    table->directory.bucket_count = table->bucket_count;
    for (size_t bucket = 0; bucket < table->bucket_count; bucket++)
        HDX_TRY(write_bucket(table, bucket, err));
    return HDX_OK;
}

hdx_status hdx_table_write(const hdx_table_items *items, hdx_spool *spool, hdx_sink *out,
                           uint64_t *directory, hdx_error *err)
{
    const hdx_env *env = out->bytes.env;
    generator table = {.items = items,
                       .out = out,
                       .bucket_count = (size_t)hdx_table_bucket_count(items->count),
                       .directory = {.out = out, .spool = spool}};
    const hdx_status status = write_payload(&table, err);
    for (size_t place = table.emitted; items->release && place < items->count; place++)
        items->release(items->context, item_at(&table, place));
    hdx_free(env, table.order);
    hdx_free(env, table.ends);
    return hdx_table_end(&table.directory, items->count, status, directory, err);
}
