#include "counters/indexed/item.h"

#include "base/guid.h"

enum {
    WORD = 8,
    HEAD_SIZE = 3 * WORD
};

void hdx_pgo_scan_item(hdx_scanner *in, hdx_pgo_item *item)
{
    static const uint8_t no_head[HEAD_SIZE];
    const uint8_t *head = hdx_scan_take(in, HEAD_SIZE);
    head = head ? head : no_head;
    item->guid = hdx_load_u64(head);
    item->name.size = (size_t)hdx_scan_fits(in, hdx_load_u64(head + WORD), 1);
    item->name.data = hdx_scan_take(in, item->name.size);
    item->offset = hdx_scan_offset(in);
    item->records.size = (size_t)hdx_scan_fits(in, hdx_load_u64(head + 2 * (size_t)WORD), 1);
    item->records.data = hdx_scan_take(in, item->records.size);
    (void)hdx_scan_require(in, item->name.size && item->records.size,
                           "a function has no name or no record");
}

hdx_status hdx_pgo_buckets_open(hdx_pgo_buckets *self, const hdx_env *env, const hdx_pgo_file *file,
                                size_t window_size, hdx_error *err)
{
    *self = (hdx_pgo_buckets){.file = file, .left_in_file = file->table.item_count};
    HDX_TRY(hdx_table_scan_open(&self->scanner, env, &file->file, &file->table, window_size, err));
    (void)hdx_scan_require(&self->scanner.directory,
                           (self->scanner.bucket == HDX_NO_BUCKET) == (self->left_in_file == 0),
                           "a table does not have the items that it counts");
    return hdx_scan_check(&self->scanner.directory, HDX_PGO_SECTION, err);
}

static hdx_status enter_bucket(hdx_pgo_buckets *self, hdx_error *err)
{
    hdx_scanner *in = &self->bytes;
    self->bucket = self->scanner.bucket;
    HDX_TRY(hdx_table_scan_bucket(&self->scanner, in, err));
    self->left_in_bucket = hdx_scan_u16(in);
    const bool is_last = self->scanner.bucket == HDX_NO_BUCKET;
    (void)hdx_scan_require(in, self->left_in_bucket > 0, "a bucket is empty");
    (void)hdx_scan_require(in,
                           is_last ? self->left_in_bucket == self->left_in_file
                                   : self->left_in_bucket < self->left_in_file,
                           "a table does not have the items that it counts");
    self->left_in_file -= self->left_in_bucket;
    return hdx_scan_check(in, HDX_PGO_SECTION, err);
}

hdx_status hdx_pgo_buckets_next(hdx_pgo_buckets *self, hdx_pgo_item *item, hdx_error *err)
{
    hdx_scanner *in = &self->bytes;
    if (self->left_in_bucket == 0) {
        if (self->scanner.bucket == HDX_NO_BUCKET)
            return HDX_END;
        HDX_TRY(enter_bucket(self, err));
    }
    hdx_pgo_scan_item(in, item);
    (void)hdx_scan_require(in, (item->guid & (self->scanner.bucket_count - 1)) == self->bucket,
                           "an item is in the wrong bucket, where no look-up finds it");
    if (--self->left_in_bucket == 0)
        (void)hdx_scan_require(in, hdx_scan_left(in) < (self->left_in_file ? 1 : WORD),
                               "a bucket has more items than it counts");
    return hdx_scan_check(in, HDX_PGO_SECTION, err);
}

hdx_status hdx_pgo_check_last_names(hdx_pgo_name_check *check, hdx_error *err)
{
    hdx_bytes names[HDX_PGO_NAMES_AT_A_TIME];
    uint64_t guids[HDX_PGO_NAMES_AT_A_TIME];
    const size_t count = check->count;
    check->count = check->text.size = 0;
    HDX_TRY(hdx_buffer_check(&check->text, err));
    for (size_t i = 0, at = 0; i < count; at += check->sizes[i++])
        names[i] = (hdx_bytes){check->text.data + at, check->sizes[i]};
    if (count)
        hdx_hash_names(names, count, guids);
    for (size_t i = 0; i < count; i++)
        if (guids[i] != check->guids[i] || memchr(names[i].data, 0, names[i].size))
            return hdx_fail_at(err, HDX_ERR_CORRUPT, check->files[i], HDX_PGO_SECTION,
                               HDX_NO_OFFSET,
                               "truncated or damaged: a name disagrees with its hash");
    return HDX_OK;
}

hdx_status hdx_pgo_check_name(hdx_pgo_name_check *check, const hdx_pgo_item *item, const char *file,
                              hdx_error *err)
{
    hdx_put_bytes(&check->text, item->name.data, item->name.size);
    check->sizes[check->count] = item->name.size;
    check->guids[check->count] = item->guid;
    check->files[check->count++] = file;
    if (check->count < HDX_PGO_NAMES_AT_A_TIME && check->text.size < HDX_MIB)
        return HDX_OK;
    return hdx_pgo_check_last_names(check, err);
}
