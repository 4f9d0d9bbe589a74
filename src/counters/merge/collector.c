#include "counters/merge/collector.h"

enum {
    FUNCTION_COST = 56, /* its key, its start and its slots */
    GROWTH = 2          /* vectors have room to spare, and move */
};

typedef struct key {
    uint64_t guid, hash, counter_count;
} key;

static hdx_status sort_record(hdx_pgo_collector *self, const hdx_pgo_record *record, unsigned flags,
                              uint64_t weight, hdx_error *err)
{
    hdx_pgo_function_begin(&self->function, record->guid);
    if (record->name)
        HDX_TRY(hdx_pgo_function_name(
            &self->function, (hdx_bytes){(const uint8_t *)record->name, strlen(record->name)},
            err));
    HDX_TRY(hdx_pgo_function_add(&self->function, record, flags, weight, err));
    return hdx_pgo_sorter_add(&self->sorter, &self->function, err);
}

static void free_sums(hdx_pgo_collector *self)
{
    const hdx_env *env = self->sorter.env;
    hdx_set_free(env, &self->keys);
    hdx_vec_free(env, &self->starts);
    hdx_vec_free(env, &self->words);
}

hdx_status hdx_pgo_collector_flush(hdx_pgo_collector *self, hdx_error *err)
{
    for (size_t id = 0; id < self->starts.count; id++) {
        const key *it = &hdx_set_array(&self->keys, key)[id];
        const uint64_t *words = self->words.items + self->starts.items[id];
        const hdx_pgo_record record = {.guid = it->guid,
                                       .hash = it->hash,
                                       .counters = words + 1,
                                       .counter_count = (size_t)it->counter_count};
        HDX_TRY(sort_record(self, &record, (unsigned)words[0], 1, err));
    }
    free_sums(self);
    return HDX_OK;
}

/* Programs that share an object file have its functions in the same order. */
static hdx_status find_sum(hdx_pgo_collector *self, key wanted, uint64_t **words, hdx_error *err)
{
    const hdx_env *env = self->sorter.env;
    uint32_t id = self->last_id + 1;
    if (id >= self->starts.count ||
        memcmp(&hdx_set_array(&self->keys, key)[id], &wanted, sizeof wanted) != 0)
        HDX_TRY(hdx_set_add(env, &self->keys, &wanted, sizeof wanted, &id, err));
    if (id == self->starts.count) {
        const size_t start = self->words.count, count = 1 + (size_t)wanted.counter_count;
        HDX_TRY(hdx_vec_reserve(env, &self->words, start + count, err));
        HDX_TRY(hdx_vec_push(env, &self->starts, start, err));
        memset(self->words.items + start, 0, count * sizeof(uint64_t));
        self->words.count += count;
    }
    self->last_id = id;
    *words = self->words.items + self->starts.items[id];
    return HDX_OK;
}

/* The sorter gets `name` with the first record of a sum, unless it is empty. */
static hdx_status add_plain(hdx_pgo_collector *self, const hdx_pgo_record *record, hdx_bytes name,
                            unsigned flags, uint64_t weight, hdx_error *err)
{
    const size_t known = self->starts.count;
    uint64_t *words;
    HDX_TRY(find_sum(self, (key){record->guid, record->hash, record->counter_count}, &words, err));
    if (self->starts.count == known)
        flags |= HDX_PGO_IS_SUM;
    else if (name.size)
        HDX_TRY(hdx_pgo_sorter_add_name(&self->sorter, record->guid, name, err));
    for (size_t i = 0; i < record->counter_count; i++)
        flags |= hdx_pgo_add_count(&words[1 + i], record->counters[i], weight)
                     ? HDX_PGO_WAS_SATURATED
                     : 0;
    words[0] |= flags;
    const uint64_t size =
        (uint64_t)self->starts.count * FUNCTION_COST + self->words.count * sizeof *words;
    return GROWTH * size > self->room ? hdx_pgo_collector_flush(self, err) : HDX_OK;
}

static hdx_status add_record(hdx_pgo_sink *sink, const hdx_pgo_record *record, unsigned flags,
                             uint64_t weight, hdx_error *err)
{
    hdx_pgo_collector *self = (hdx_pgo_collector *)sink;
    const size_t *sites = record->site_counts;
    if (self->room == 0 || record->name || record->bitmap_size || sites[0] || sites[1] || sites[2])
        return sort_record(self, record, flags, weight, err);
    return add_plain(self, record, (hdx_bytes){0}, flags, weight, err);
}

static hdx_status add_packed(hdx_pgo_collector *self, uint64_t guid, hdx_bytes packed,
                             hdx_error *err)
{
    const hdx_bytes name = hdx_pgo_packed_name(packed);
    const hdx_bytes sums = {packed.data + name.size + 1, packed.size - name.size - 1};
    hdx_pgo_record *record = &self->draft.record;
    const hdx_status status = hdx_pgo_unpack_plain(self->sorter.env, sums, &self->draft, err);
    if (status == HDX_NOT_FOUND || (status == HDX_OK && hdx_pgo_is_mark(record)))
        return hdx_pgo_sorter_add_packed(&self->sorter, guid, packed, err);
    record->guid = guid;
    return status == HDX_OK ? add_plain(self, record, name, self->draft.flags, 1, err) : status;
}

hdx_status hdx_pgo_collector_add_tape(hdx_pgo_collector *self, hdx_pgo_tape *tape, hdx_error *err)
{
    if (self->room == 0 || !self->sorter.items) /* a lone input has nothing to be added to */
        return hdx_pgo_sorter_add_tape(&self->sorter, tape, err);
    hdx_status status;
    uint64_t guid;
    for (hdx_bytes packed; (status = hdx_pgo_tape_next(tape, &guid, &packed, err)) == HDX_OK;)
        HDX_TRY(add_packed(self, guid, packed, err));
    hdx_pgo_tape_free(tape);
    return hdx_ended(status);
}

static hdx_status add_name(hdx_pgo_sink *sink, uint64_t guid, hdx_bytes name, uint64_t expected,
                           hdx_error *err)
{
    hdx_pgo_collector *self = (hdx_pgo_collector *)sink;
    hdx_pgo_sorter_expect(&self->sorter, expected);
    return hdx_pgo_sorter_add_name(&self->sorter, guid, name, err);
}

void hdx_pgo_collector_open(hdx_pgo_collector *self, const hdx_env *env, hdx_spool *spool)
{
    *self = (hdx_pgo_collector){.sink = {.add_record = add_record, .add_name = add_name},
                                .sorter = {.env = env, .spool = spool},
                                .function.name.env = env};
}

void hdx_pgo_collector_close(hdx_pgo_collector *self)
{
    if (!self->sorter.env)
        return;
    free_sums(self);
    hdx_pgo_sorter_free(&self->sorter);
    hdx_pgo_function_free(&self->function);
    hdx_pgo_draft_free(self->sorter.env, &self->draft);
}
