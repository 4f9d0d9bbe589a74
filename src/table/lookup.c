#include "table/lookup.h"

#include "base/vec.h"

enum {
    WORD = 8,
    COUNTS_SIZE = 2 * WORD
};

static hdx_status require(const hdx_table *table, bool condition, uint64_t offset,
                          const char *problem, hdx_error *err)
{
    if (condition)
        return HDX_OK;
    return hdx_fail_at(err, HDX_ERR_CORRUPT, table->file, table->section, offset,
                       "truncated or damaged: %s", problem);
}

hdx_status hdx_table_open(hdx_table *table, void *context, uint64_t limit, hdx_error *err)
{
    const uint64_t at = table->directory;
    HDX_TRY(require(table, table->payload <= at && hdx_saturating_add(at, COUNTS_SIZE) <= limit, at,
                    "a hash table's offsets are out of range", err));
    HDX_TRY(table->format->read_u64(context, at, &table->bucket_count, err));
    HDX_TRY(table->format->read_u64(context, at + WORD, &table->item_count, err));
    const uint64_t buckets = table->bucket_count;
    HDX_TRY(require(table, buckets && (buckets & (buckets - 1)) == 0, at,
                    "the number of buckets is not a power of two", err));
    HDX_TRY(require(table, buckets <= (limit - at - COUNTS_SIZE) / WORD, at,
                    "the buckets exceed the bytes that remain", err));
    table->end = at + COUNTS_SIZE + buckets * WORD;
    return require(table, table->item_count <= at - table->payload, at + WORD,
                   "the items exceed their bytes", err);
}

static hdx_status read_bucket_offset(const hdx_table *table, void *context, uint64_t hash,
                                     uint64_t *offset, hdx_error *err)
{
    const uint64_t at = table->directory + COUNTS_SIZE + (hash & (table->bucket_count - 1)) * WORD;
    HDX_TRY(table->format->read_u64(context, at, offset, err));
    const bool is_inside = *offset >= table->payload && *offset < table->directory;
    return require(table, *offset == 0 || is_inside, at, "a bucket lies outside its table", err);
}

static hdx_status enter_bucket(const hdx_table *table, void *context, hdx_table_walk *walk,
                               hdx_error *err)
{
    walk->bucket = walk->offset;
    HDX_TRY(table->format->read_bucket(context, &walk->offset, &walk->left_in_bucket, err));
    const uint64_t size = walk->left_in_bucket;
    return require(table, size > 0 && size <= table->item_count - walk->items_seen, walk->bucket,
                   "a bucket's size disagrees with the number of items", err);
}

static hdx_status take_item(const hdx_table *table, void *context, hdx_table_walk *walk,
                            hdx_table_item *item, hdx_error *err)
{
    HDX_TRY(table->format->read_item(context, walk->offset, item, err));
    HDX_TRY(require(table, item->end > walk->offset && item->end <= table->directory, walk->offset,
                    "an item runs past the end of its table", err));
    walk->offset = item->end;
    walk->left_in_bucket--;
    walk->items_seen++;
    return HDX_OK;
}

hdx_status hdx_table_find(const hdx_table *table, void *context, uint64_t hash, uint64_t key,
                          hdx_table_item *item, hdx_error *err)
{
    hdx_table_walk walk = {0};
    HDX_TRY(read_bucket_offset(table, context, hash, &walk.offset, err));
    if (walk.offset)
        HDX_TRY(enter_bucket(table, context, &walk, err));
    while (walk.left_in_bucket) {
        HDX_TRY(take_item(table, context, &walk, item, err));
        if (item->hash == hash && item->key == key)
            return HDX_OK;
    }
    return HDX_NOT_FOUND;
}

hdx_status hdx_table_next(const hdx_table *table, void *context, hdx_table_walk *walk,
                          hdx_table_item *item, hdx_error *err)
{
    hdx_table_walk next = *walk;
    if (next.items_seen == 0)
        next.offset = table->payload;
    if (next.items_seen == table->item_count) {
        HDX_TRY(require(table, table->directory - next.offset < WORD, next.offset,
                        "a table has more items than it counts", err));
        return HDX_END;
    }
    if (next.left_in_bucket == 0)
        HDX_TRY(enter_bucket(table, context, &next, err));
    HDX_TRY(take_item(table, context, &next, item, err));
    *walk = next;
    return HDX_OK;
}

typedef struct audit {
    const hdx_env *env;
    const hdx_table *table;
    void *context;
    hdx_u64_vec keys; /* of the bucket at hand */
    uint64_t buckets_seen;
} audit;

static hdx_status audit_item(audit *self, const hdx_table_walk *walk, const hdx_table_item *item,
                             hdx_error *err)
{
    uint64_t bucket;
    HDX_TRY(read_bucket_offset(self->table, self->context, item->hash, &bucket, err));
    HDX_TRY(require(self->table, bucket == walk->bucket, item->data,
                    "an item is in the wrong bucket, where no look-up finds it", err));
    HDX_TRY(hdx_vec_push(self->env, &self->keys, item->key, err));
    if (walk->left_in_bucket)
        return HDX_OK;
    hdx_vec_sort(&self->keys, hdx_compare_u64);
    for (size_t i = 1; i < self->keys.count; i++)
        HDX_TRY(require(self->table, self->keys.items[i] != self->keys.items[i - 1], bucket,
                        "two items have one key", err));
    self->keys.count = 0;
    self->buckets_seen++;
    return hdx_check_cancelled(self->env, err);
}

/* Each bucket of the walk has an entry of its own, so equal counts leave none that is stray. */
static hdx_status audit_directory(const audit *self, hdx_error *err)
{
    uint64_t used = 0;
    for (uint64_t bucket = 0; bucket < self->table->bucket_count; bucket++) {
        uint64_t offset;
        HDX_TRY(read_bucket_offset(self->table, self->context, bucket, &offset, err));
        used += offset != 0;
    }
    return require(self->table, used == self->buckets_seen, self->table->directory,
                   "the directory names a bucket that is not there", err);
}

static hdx_status audit_table(audit *self, hdx_error *err)
{
    hdx_table_walk walk = {0};
    hdx_table_item item;
    hdx_status status;
    while ((status = hdx_table_next(self->table, self->context, &walk, &item, err)) == HDX_OK)
        HDX_TRY(audit_item(self, &walk, &item, err));
    HDX_TRY(hdx_ended(status));
    return audit_directory(self, err);
}

hdx_status hdx_table_verify(const hdx_env *env, const hdx_table *table, void *context,
                            hdx_error *err)
{
    audit self = {.env = env, .table = table, .context = context};
    const hdx_status status = audit_table(&self, err);
    hdx_vec_free(env, &self.keys);
    return status;
}
