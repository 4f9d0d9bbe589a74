#include "table/keyed.h"

#include "port/memory.h"

#define DEFAULT_CACHE_SIZE (256 * HDX_MIB)

enum {
    WORD = 8,
    HEAD_SIZE = 3 * WORD,
    LOOK_UP_WINDOW = HDX_KIB,
    ORDERED_WINDOW = 64 * HDX_KIB,

    /* Once a finder has looked up one key for so many buckets, it reads their whole directory. */
    BUCKETS_PER_LOOK_UP = 64,

    /* And once it has looked up one for so many bytes of the payload, all that, if it may keep it.
       A read for each would by then have cost a fifth as much. */
    BYTES_PER_LOOK_UP = 8 * HDX_KIB
};

size_t hdx_keyed_begin_item(hdx_buffer *out, uint64_t hash, hdx_bytes key)
{
    const size_t start = out->size;
    hdx_put_u64(out, hash);
    hdx_put_u64(out, key.size);
    hdx_put_u64(out, 0);
    hdx_put_bytes(out, key.data, key.size);
    return start;
}

hdx_status hdx_keyed_end_item(hdx_buffer *out, size_t start, hdx_error *err)
{
    HDX_TRY(hdx_buffer_check(out, err));
    uint8_t *head = out->data + start;
    hdx_store_u64(head + 2 * (size_t)WORD,
                  out->size - start - HEAD_SIZE - hdx_load_u64(head + WORD));
    return HDX_OK;
}

/* The scanner has all its bytes at hand. Damage is left there. */
static void scan_item(hdx_scanner *in, hdx_keyed_item *item)
{
    static const uint8_t no_head[HEAD_SIZE];
    const uint8_t *head = hdx_scan_take(in, HEAD_SIZE);
    head = head ? head : no_head;
    item->hash = hdx_load_u64(head);
    item->key.size = (size_t)hdx_scan_fits(in, hdx_load_u64(head + WORD), 1);
    item->key.data = hdx_scan_take(in, item->key.size);
    item->offset = hdx_scan_offset(in);
    item->data.size = (size_t)hdx_scan_fits(in, hdx_load_u64(head + 2 * (size_t)WORD), 1);
    item->data.data = hdx_scan_take(in, item->data.size);
}

hdx_status hdx_keyed_walk_open(hdx_keyed_walk *self, const hdx_env *env, const hdx_file *file,
                               const hdx_table *table, size_t window_size, hdx_error *err)
{
    *self = (hdx_keyed_walk){.left_in_table = table->item_count};
    HDX_TRY(hdx_table_scan_open(&self->scanner, env, file, table, window_size, err));
    (void)hdx_scan_require(&self->scanner.directory,
                           (self->scanner.bucket == HDX_NO_BUCKET) == (self->left_in_table == 0),
                           "a table does not have the items that it counts");
    return hdx_scan_check(&self->scanner.directory, table->section, err);
}

static hdx_status enter_bucket(hdx_keyed_walk *self, hdx_error *err)
{
    hdx_scanner *in = &self->bytes;
    self->bucket = self->scanner.bucket;
    HDX_TRY(hdx_table_scan_bucket(&self->scanner, in, err));
    self->left_in_bucket = hdx_scan_u16(in);
    const bool is_last = self->scanner.bucket == HDX_NO_BUCKET;
    (void)hdx_scan_require(in, self->left_in_bucket > 0, "a bucket is empty");
    (void)hdx_scan_require(in,
                           is_last ? self->left_in_bucket == self->left_in_table
                                   : self->left_in_bucket < self->left_in_table,
                           "a table does not have the items that it counts");
    self->left_in_table -= self->left_in_bucket;
    return hdx_scan_check(in, self->scanner.section, err);
}

hdx_status hdx_keyed_next(hdx_keyed_walk *self, hdx_keyed_item *item, hdx_error *err)
{
    hdx_scanner *in = &self->bytes;
    if (self->left_in_bucket == 0) {
        if (self->scanner.bucket == HDX_NO_BUCKET)
            return HDX_END;
        HDX_TRY(enter_bucket(self, err));
    }
    scan_item(in, item);
    (void)hdx_scan_require(in, (item->hash & (self->scanner.bucket_count - 1)) == self->bucket,
                           "an item is in the wrong bucket, where no look-up finds it");
    if (--self->left_in_bucket == 0)
        (void)hdx_scan_require(in, hdx_scan_left(in) < (self->left_in_table ? 1 : WORD),
                               "a bucket has more items than it counts");
    return hdx_scan_check(in, self->scanner.section, err);
}

static hdx_status read_u64(void *context, uint64_t offset, uint64_t *value, hdx_error *err)
{
    hdx_keyed_finder *self = context;
    hdx_scan_seek(&self->directory, offset);
    *value = hdx_scan_u64(&self->directory);
    return hdx_scan_check(&self->directory, self->table->section, err);
}

static hdx_status read_bucket(void *context, uint64_t *offset, uint64_t *item_count, hdx_error *err)
{
    hdx_keyed_finder *self = context;
    /* Look-ups in the order of another table go from each bucket to one close behind it. */
    const bool is_in_order = *offset - self->last_bucket < ORDERED_WINDOW;
    self->last_bucket = *offset;
    self->payload.window_size =
        is_in_order ? HDX_MIN(self->payload.window_size + LOOK_UP_WINDOW, (size_t)ORDERED_WINDOW)
                    : LOOK_UP_WINDOW;
    hdx_scan_seek(&self->payload, *offset);
    hdx_scan_prefetch(&self->payload, HDX_USUAL_BUCKET_SIZE);
    *item_count = hdx_scan_u16(&self->payload);
    *offset += sizeof(uint16_t);
    return hdx_scan_check(&self->payload, self->table->section, err);
}

/* Here `data` is the offset of the item itself, and `key` tells whether it has the one sought. */
static hdx_status read_item(void *context, uint64_t offset, hdx_table_item *item, hdx_error *err)
{
    hdx_keyed_finder *self = context;
    hdx_scanner *in = &self->payload;
    const hdx_bytes sought = self->key;
    hdx_scan_seek(in, item->data = offset);
    item->hash = hdx_scan_u64(in);
    const uint64_t key_size = hdx_scan_u64(in), data_size = hdx_scan_u64(in);
    item->end = hdx_scan_offset(in) + hdx_scan_fits(in, hdx_saturating_add(key_size, data_size), 1);
    const uint8_t *key = key_size == sought.size ? hdx_scan_take(in, sought.size) : NULL;
    item->key = !sought.data || (key && memcmp(key, sought.data, sought.size) == 0);
    return hdx_scan_check(in, self->table->section, err);
}

hdx_status hdx_keyed_open(hdx_table *table, const hdx_env *env, const hdx_file *file,
                          hdx_error *err)
{
    static const hdx_table_format format = {read_u64, read_bucket, read_item};
    table->format = &format;
    table->file = file->name;
    hdx_keyed_finder finder = {.table = table,
                               .directory = hdx_scan_file(env, file, 0, file->size, HEAD_SIZE)};
    const hdx_status status = hdx_table_open(table, &finder, file->size, err);
    hdx_scan_close(&finder.directory);
    return status;
}

static void reopen(const hdx_keyed_finder *self, hdx_scanner *in, uint64_t start, uint64_t end,
                   size_t window_size)
{
    hdx_scan_close(in);
    *in = hdx_scan_file(self->env, self->file, start, end, window_size);
}

static void read_whole(const hdx_keyed_finder *self, hdx_scanner *in, uint64_t start, uint64_t end)
{
    if (end - start > (self->cache_size ? self->cache_size : DEFAULT_CACHE_SIZE))
        return;
    reopen(self, in, start, end, (size_t)(end - start));
    if (in->file && hdx_buffer_reserve(&in->window, in->window_size))
        hdx_prefer_huge_pages(in->window.data, in->window_size);
    (void)hdx_scan_take(in, end > start);
}

/* A scanner remembers a failure, which must not hold for the next look-up. */
static void prepare_look_up(hdx_keyed_finder *self)
{
    const hdx_table *table = self->table;
    const bool is_first = self->look_ups++ == 0;
    if (is_first || !hdx_scan_ok(&self->payload))
        reopen(self, &self->payload, table->payload, table->directory, LOOK_UP_WINDOW);
    if (is_first || !hdx_scan_ok(&self->directory))
        reopen(self, &self->directory, table->directory, table->end, WORD);
    if (self->look_ups == table->bucket_count / BUCKETS_PER_LOOK_UP + 2)
        read_whole(self, &self->directory, table->directory, table->end);
    if (self->look_ups == (table->directory - table->payload) / BYTES_PER_LOOK_UP + 2)
        read_whole(self, &self->payload, table->payload, table->directory);
}

hdx_status hdx_keyed_find(hdx_keyed_finder *self, uint64_t hash, hdx_bytes key,
                          hdx_keyed_item *item, hdx_error *err)
{
    hdx_table_item place;
    prepare_look_up(self);
    self->key = key;
    HDX_TRY(hdx_table_find(self->table, self, hash, 1, &place, err));
    const size_t size = (size_t)(place.end - place.data);
    hdx_scan_seek(&self->payload, place.data);
    const uint8_t *bytes = hdx_scan_take(&self->payload, size);
    HDX_TRY(hdx_scan_check(&self->payload, self->table->section, err));
    hdx_scanner in = hdx_scan_bytes((hdx_bytes){bytes, size}, self->file->name, place.data);
    scan_item(&in, item);
    return hdx_scan_check(&in, self->table->section, err);
}

void hdx_keyed_finder_close(hdx_keyed_finder *self)
{
    hdx_scan_close(&self->directory);
    hdx_scan_close(&self->payload);
}
