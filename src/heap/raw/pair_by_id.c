/* An entry is sorted by its stack id, its dump, its kind (the stack first) and its offset. After
   those come a stack's addresses, or a MIB's packed counters. */
#include "heap/raw/pair.h"

#include "spool/sorter.h"

#include <inttypes.h>

enum {
    ID_AT = 0,
    DUMP_AT = 8,
    IS_MIB_AT = 16,
    OFFSET_AT = 17,
    KEY_SIZE = 25
};

/* Gives room for `size` bytes after the key, or NULL. */
static uint8_t *put_key(hdx_feed *batch, uint64_t id, const hdx_dump *dump, bool is_mib,
                        uint64_t offset, size_t size)
{
    uint8_t *key = hdx_buffer_reserve(&batch->items, KEY_SIZE + size);
    if (!key)
        return NULL;
    hdx_store_key64(key + ID_AT, id);
    hdx_store_key64(key + DUMP_AT, dump->header);
    key[IS_MIB_AT] = is_mib;
    hdx_store_key64(key + OFFSET_AT, offset);
    return key + KEY_SIZE;
}

static hdx_status sort_stack(hdx_scanner *in, const hdx_dump *dump, hdx_feed *batch, hdx_error *err)
{
    const uint64_t offset = hdx_scan_offset(in), id = hdx_scan_u64(in);
    hdx_bytes addresses;
    HDX_TRY(hdx_read_stack(in, &addresses, err));
    uint8_t *room = put_key(batch, id, dump, false, offset, addresses.size);
    if (room)
        hdx_buffer_end_at(&batch->items, hdx_copy_to(room, addresses.data, addresses.size));
    return hdx_feed_end_item(batch, err);
}

static hdx_status sort_mib(hdx_scanner *in, const hdx_dump *dump, hdx_mib_reader *reader,
                           hdx_feed *batch, hdx_error *err)
{
    const uint64_t offset = hdx_scan_offset(in), id = hdx_scan_u64(in);
    HDX_TRY(hdx_read_mib(reader, in, err));
    uint8_t *room = put_key(batch, id, dump, true, offset, hdx_packed_bound(&reader->counters));
    if (room)
        hdx_buffer_end_at(&batch->items,
                          hdx_counters_pack(room, &reader->counters, HDX_FIELDS_ALL));
    return hdx_feed_end_item(batch, err);
}

static hdx_status sort_dump(const hdx_env *env, const hdx_file *file, const hdx_dump *dump,
                            hdx_feed *batch, hdx_error *err)
{
    hdx_mib_reader reader = hdx_mib_reader_open(env, dump->version, true);
    hdx_entries mibs = hdx_dump_mibs(env, file, dump);
    hdx_status status = HDX_OK;
    for (uint64_t i = 0; i < mibs.count && status == HDX_OK; i++)
        status = sort_mib(&mibs.in, dump, &reader, batch, err);
    hdx_mib_reader_close(&reader);
    HDX_TRY(hdx_entries_close(&mibs, status, err));

    hdx_entries stacks = hdx_dump_stacks(env, file, dump);
    for (uint64_t i = 0; i < stacks.count && status == HDX_OK; i++)
        status = sort_stack(&stacks.in, dump, batch, err);
    return hdx_entries_close(&stacks, status, err);
}

/* The stack at hand, and what its MIBs have come to. */
typedef struct folding {
    hdx_raw_run *run;
    const char *name;
    bool has_stack;
    uint64_t id, dump;
    hdx_buffer addresses;
    hdx_counters total; /* without fields until there is a MIB */
    hdx_u64_vec histogram, later_histogram;
} folding;

static hdx_status take_mib(folding *self, const uint8_t *key, hdx_bytes packed, hdx_error *err)
{
    const hdx_env *env = self->run->env;
    const uint64_t id = hdx_load_key64(key + ID_AT);
    if (!self->has_stack || id != self->id)
        return hdx_fail_at(err, HDX_ERR_CORRUPT, self->name, "MIBs",
                           hdx_load_key64(key + OFFSET_AT),
                           "damaged: there is no stack with the id %" PRIu64, id);
    if (!self->total.fields)
        return hdx_counters_unpack_whole(env, packed, &self->total, &self->histogram, err);
    hdx_counters later;
    HDX_TRY(hdx_counters_unpack_whole(env, packed, &later, &self->later_histogram, err));
    hdx_fold_later_mib(&self->total, &later);
    return hdx_histogram_fold(env, &self->total, &self->histogram, &later, err);
}

static hdx_status finish_stack(folding *self, hdx_error *err)
{
    if (self->total.fields)
        HDX_TRY(hdx_raw_run_add(self->run, hdx_buffer_bytes(&self->addresses), &self->total, err));
    self->total.fields = 0;
    return HDX_OK;
}

/* Two dumps may give one id to different stacks: files of runs with the same load addresses were
   joined. Those stay apart. */
static hdx_status take_stack(folding *self, const uint8_t *key, hdx_bytes addresses, hdx_error *err)
{
    const uint64_t id = hdx_load_key64(key + ID_AT), dump = hdx_load_key64(key + DUMP_AT);
    const bool is_same_id = self->has_stack && id == self->id, is_same_dump = dump == self->dump;
    self->dump = dump;
    if (is_same_id && hdx_bytes_compare(addresses, hdx_buffer_bytes(&self->addresses)) == 0)
        return HDX_OK;
    if (is_same_id && is_same_dump)
        return hdx_fail_at(err, HDX_ERR_CORRUPT, self->name, "stacks",
                           hdx_load_key64(key + OFFSET_AT),
                           "damaged: two different stacks have the id %" PRIu64, id);
    HDX_TRY(finish_stack(self, err));
    self->has_stack = true;
    self->id = id;
    self->addresses.size = 0;
    hdx_put_bytes(&self->addresses, addresses.data, addresses.size);
    return hdx_buffer_check(&self->addresses, err);
}

static hdx_status fold_sorted(const char *name, hdx_sorter *sorter, hdx_raw_run *run,
                              hdx_error *err)
{
    folding self = {.run = run, .name = name, .addresses.env = run->env};
    hdx_sorted_item entry;
    hdx_status status = HDX_OK;
    while (status == HDX_OK && (status = hdx_sorter_next(sorter, &entry, err)) == HDX_OK) {
        const uint8_t *key = entry.bytes.data;
        const hdx_bytes rest = {key + KEY_SIZE, entry.bytes.size - KEY_SIZE};
        status = (key[IS_MIB_AT] ? take_mib : take_stack)(&self, key, rest, err);
    }
    if (status == HDX_END)
        status = finish_stack(&self, err);
    hdx_buffer_free(&self.addresses);
    hdx_vec_free(run->env, &self.histogram);
    hdx_vec_free(run->env, &self.later_histogram);
    return status;
}

hdx_status hdx_pair_by_id(const hdx_file *file, const hdx_dump *dumps, size_t count,
                          hdx_raw_run *run, hdx_error *err)
{
    hdx_sorter *sorter;
    HDX_TRY(hdx_sorter_new(run->env, hdx_part_spool(run->part), &sorter, err));
    hdx_feed batch = hdx_feed_open(sorter);
    hdx_status status = HDX_OK;
    for (size_t i = 0; i < count && status == HDX_OK; i++)
        status = sort_dump(run->env, file, &dumps[i], &batch, err);
    status = hdx_feed_close(&batch, status, err);
    if (status == HDX_OK)
        status = fold_sorted(file->name, sorter, run, err);
    hdx_sorter_free(sorter);
    return status;
}
