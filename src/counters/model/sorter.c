/* An item is its key, which is the bucket and the rank, and a packed function. */
#include "counters/model/sorter.h"

#include "table/generator.h"

enum {
    BUCKET_SIZE = 4,
    KEY_SIZE = BUCKET_SIZE + 8
};

void hdx_pgo_sorter_expect(hdx_pgo_sorter *sorter, uint64_t name_count)
{
    if (!sorter->bucket_count)
        sorter->bucket_count = hdx_table_bucket_count(HDX_MIN(name_count, (uint64_t)INT32_MAX));
}

static hdx_status begin_item(hdx_pgo_sorter *sorter, uint64_t guid, hdx_error *err)
{
    if (!sorter->items) {
        hdx_pgo_sorter_expect(sorter, 0);
        HDX_TRY(hdx_sorter_new(sorter->env, sorter->spool, &sorter->items, err));
        sorter->feed = hdx_feed_open(sorter->items);
    }
    uint8_t *key = hdx_buffer_extend(&sorter->feed.items, KEY_SIZE);
    if (!key)
        return hdx_fail_memory(err);
    hdx_store_key64(key, (guid & (sorter->bucket_count - 1)) << 32);
    hdx_store_key64(key + BUCKET_SIZE, hdx_pgo_rank(guid));
    return HDX_OK;
}

hdx_status hdx_pgo_sorter_add(hdx_pgo_sorter *sorter, const hdx_pgo_function *function,
                              hdx_error *err)
{
    HDX_TRY(begin_item(sorter, function->guid, err));
    hdx_pgo_pack(function, &sorter->feed.items);
    return hdx_feed_end_item(&sorter->feed, err);
}

hdx_status hdx_pgo_sorter_add_name(hdx_pgo_sorter *sorter, uint64_t guid, hdx_bytes name,
                                   hdx_error *err)
{
    HDX_TRY(begin_item(sorter, guid, err));
    hdx_put_bytes(&sorter->feed.items, name.data, name.size);
    hdx_put_u8(&sorter->feed.items, 0);
    return hdx_feed_end_item(&sorter->feed, err);
}

hdx_status hdx_pgo_sorter_add_packed(hdx_pgo_sorter *sorter, uint64_t guid, hdx_bytes packed,
                                     hdx_error *err)
{
    HDX_TRY(begin_item(sorter, guid, err));
    hdx_put_bytes(&sorter->feed.items, packed.data, packed.size);
    return hdx_feed_end_item(&sorter->feed, err);
}

hdx_status hdx_pgo_sorter_add_tape(hdx_pgo_sorter *sorter, hdx_pgo_tape *tape, hdx_error *err)
{
    hdx_status status;
    uint64_t guid;
    hdx_pgo_sorter_expect(sorter, tape->count);
    for (hdx_bytes packed; (status = hdx_pgo_tape_next(tape, &guid, &packed, err)) == HDX_OK;)
        HDX_TRY(hdx_pgo_sorter_add_packed(sorter, guid, packed, err));
    hdx_pgo_tape_free(tape);
    return hdx_ended(status);
}

void hdx_pgo_sorter_free(hdx_pgo_sorter *sorter)
{
    (void)hdx_feed_close(&sorter->feed, HDX_ERR_CANCELLED, NULL);
    hdx_sorter_free(sorter->items);
    sorter->items = NULL;
}

typedef struct sorted {
    hdx_pgo_source base;
    hdx_sorter *items;
    hdx_bytes next; /* the item that has been looked at and not taken; empty before the first */
    bool has_ended;
    hdx_pgo_draft draft;
    hdx_pgo_function function;
} sorted;

static hdx_status advance(sorted *self, hdx_error *err)
{
    hdx_sorted_item item = {0};
    const hdx_status status = hdx_sorter_next(self->items, &item, err);
    self->next = item.bytes;
    self->has_ended = status == HDX_END;
    return hdx_ended(status);
}

static uint64_t guid_of(hdx_bytes item)
{
    return hdx_pgo_guid_of_rank(hdx_load_key64(item.data + BUCKET_SIZE));
}

/* Records without a name sort before the names of their GUID, and go with the first. */
static bool belongs_to(hdx_bytes item, const hdx_pgo_function *function)
{
    return guid_of(item) == function->guid &&
           (function->name.size == 0 ||
            strcmp((const char *)item.data + KEY_SIZE, hdx_pgo_name(function)) == 0);
}

static hdx_status gather(sorted *self, hdx_error *err)
{
    hdx_pgo_function *function = &self->function;
    hdx_pgo_function_begin(function, guid_of(self->next));
    do {
        const hdx_bytes packed = {self->next.data + KEY_SIZE, self->next.size - KEY_SIZE};
        HDX_TRY(hdx_pgo_unpack(packed, &self->draft, function, err));
        HDX_TRY(advance(self, err));
    } while (!self->has_ended && belongs_to(self->next, function));
    return HDX_OK;
}

static hdx_status sorted_next(hdx_pgo_source *source, hdx_pgo_function **function, hdx_error *err)
{
    sorted *self = (sorted *)source;
    if (!self->has_ended && self->next.size == 0)
        HDX_TRY(advance(self, err));
    while (!self->has_ended) {
        HDX_TRY(gather(self, err));
        *function = &self->function;
        if (self->function.sum_count)
            return HDX_OK;
    }
    return HDX_END;
}

static void sorted_close(hdx_pgo_source *source)
{
    sorted *self = (sorted *)source;
    const hdx_env *env = self->function.name.env;
    hdx_sorter_free(self->items);
    hdx_pgo_draft_free(env, &self->draft);
    hdx_pgo_function_free(&self->function);
    hdx_free(env, self);
}

hdx_status hdx_pgo_sorter_finish(hdx_pgo_sorter *sorter, hdx_pgo_source **out, hdx_error *err)
{
    HDX_TRY(hdx_feed_close(&sorter->feed, HDX_OK, err));
    sorted *self = hdx_new(sorter->env, sorted);
    if (!self)
        return hdx_fail_memory(err);
    hdx_pgo_sorter_expect(sorter, 0);
    *self = (sorted){.base = {sorter->bucket_count, sorted_next, sorted_close},
                     .items = sorter->items,
                     .has_ended = !sorter->items,
                     .function.name.env = sorter->env};
    sorter->items = NULL;
    *out = &self->base;
    return HDX_OK;
}
