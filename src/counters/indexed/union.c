#include "counters/indexed/union.h"

#include "counters/indexed/item.h"

#define ALL_WINDOWS_SIZE HDX_MIB

enum {
    LEAST_WINDOW_SIZE = 32 * HDX_KIB,
    MOST_WINDOW_SIZE = 64 * HDX_KIB,
    MOST_UNSORTED = 1024 /* items of a bucket, among which the least is sought again and again */
};

typedef struct member {
    hdx_pgo_shard *shard;
    hdx_keyed_walk buckets;
    uint64_t last_function; /* the number of the last that it had a part in */
} member;

/* An item of the current bucket. */
typedef struct entry {
    hdx_keyed_item item;
    member *from;
} entry;

typedef struct ranked {
    uint64_t rank;
    const entry *entry;
} ranked;

typedef struct shard_union {
    hdx_pgo_source base;
    const hdx_env *env;
    member *members;
    size_t member_count;

    uint64_t *next_buckets; /* numbered as the members */
    size_t *present;        /* the members that have the current one */

    HDX_VEC(entry) entries;
    HDX_VEC(ranked) order;
    size_t next; /* in `order`: those before it have been taken */
    bool is_sorted;

    uint64_t function_count;
    hdx_pgo_function function;
    hdx_pgo_decoder decoder;
    hdx_pgo_name_check names;
} shard_union;

static int compare_ranked(const void *left, const void *right)
{
    const ranked *a = left, *b = right;
    return a->rank != b->rank ? HDX_ORDER(a->rank, b->rank)
                              : hdx_bytes_compare(a->entry->item.key, b->entry->item.key);
}

static hdx_status take_bucket(shard_union *self, size_t number, hdx_error *err)
{
    member *from = &self->members[number];
    do {
        HDX_TRY(hdx_vec_reserve(self->env, &self->entries, self->entries.count + 1, err));
        entry *it = &self->entries.items[self->entries.count++];
        HDX_TRY(hdx_keyed_next(&from->buckets, &it->item, err));
        it->from = from;
    } while (from->buckets.left_in_bucket);
    self->next_buckets[number] = from->buckets.scanner.bucket;
    return HDX_OK;
}

/* Which sparse shard has a function cannot be foreseen, so here and below no branch asks that. */
static hdx_status next_bucket(shard_union *self, hdx_error *err)
{
    uint64_t bucket = HDX_NO_BUCKET;
    for (size_t i = 0; i < self->member_count; i++)
        bucket = HDX_MIN(bucket, self->next_buckets[i]);
    if (bucket == HDX_NO_BUCKET) {
        HDX_TRY(hdx_pgo_check_last_names(&self->names, err));
        return HDX_END;
    }
    size_t present_count = 0;
    for (size_t i = 0; i < self->member_count; i++) {
        self->present[present_count] = i;
        present_count += self->next_buckets[i] == bucket;
    }
    self->entries.count = self->order.count = self->next = 0;
    for (size_t i = 0; i < present_count; i++)
        HDX_TRY(take_bucket(self, self->present[i], err));
    const entry *entries = self->entries.items;
    HDX_TRY(hdx_vec_reserve(self->env, &self->order, self->entries.count, err));
    self->order.count = self->entries.count;
    for (size_t i = 0; i < self->order.count; i++)
        self->order.items[i] = (ranked){hdx_pgo_rank(entries[i].item.hash), &entries[i]};
    self->is_sorted = self->order.count > MOST_UNSORTED;
    if (self->is_sorted)
        hdx_vec_sort(&self->order, compare_ranked);
    return HDX_OK;
}

/* Moves the entries of the least rank that is left to the front of those, and gives their end. */
static size_t bring_least_forward(shard_union *self)
{
    ranked *order = self->order.items;
    const size_t count = self->order.count;
    uint64_t least = order[self->next].rank;
    size_t end = self->next;
    if (self->is_sorted) {
        while (end < count && order[end].rank == least)
            end++;
        return end;
    }
    for (size_t i = end; i < count; i++)
        least = HDX_MIN(least, order[i].rank);
    for (size_t i = end; i < count; i++) {
        const ranked it = order[i];
        order[i] = order[end];
        order[end] = it;
        end += it.rank == least;
    }
    return end;
}

static size_t end_of_name(const ranked *order, size_t first, size_t end)
{
    const hdx_bytes name = order[first].entry->item.key;
    size_t at = first + 1;
    while (at < end && hdx_bytes_compare(order[at].entry->item.key, name) == 0)
        at++;
    return at;
}

/* Two names have one GUID only by damage, or by a chance of one in 2^64. */
static size_t choose_function(shard_union *self)
{
    ranked *order = self->order.items;
    const size_t end = bring_least_forward(self);
    if (end_of_name(order, self->next, end) == end)
        return end;
    hdx_sort_array(order + self->next, end - self->next, sizeof *order, compare_ranked);
    return end_of_name(order, self->next, end);
}

static void note_oddities(const shard_union *self, const entry *it)
{
    const hdx_pgo_record *record = &self->decoder.draft.record;
    hdx_pgo_shard *shard = it->from->shard;
    shard->has_uniformity |= self->decoder.has_uniformity;
    for (size_t i = 0; i < record->site_counts[HDX_PGO_MEMORY_SIZES]; i++)
        if (shard->repeater.size == 0 &&
            hdx_pgo_site_has_repeat(record->sites[HDX_PGO_MEMORY_SIZES][i]))
            hdx_put_bytes(&shard->repeater, it->item.key.data, it->item.key.size);
}

static hdx_status add_entry(shard_union *self, const entry *it, hdx_error *err)
{
    const hdx_pgo_shard *shard = it->from->shard;
    const hdx_pgo_draft *draft = &self->decoder.draft;
    if (it->from->last_function == self->function_count)
        return hdx_fail_at(err, HDX_ERR_CORRUPT, shard->file.file.name, HDX_PGO_SECTION,
                           it->item.offset, "truncated or damaged: two items have one key");
    it->from->last_function = self->function_count;
    if (hdx_pgo_add_plain_item(&self->function, &shard->file, &it->item, shard->weight))
        return HDX_OK;
    hdx_status status = hdx_pgo_decoder_begin(&self->decoder, &shard->file, &it->item, true, err);
    while (status == HDX_OK && (status = hdx_pgo_decoder_next(&self->decoder, err)) == HDX_OK) {
        note_oddities(self, it);
        status =
            hdx_pgo_function_add(&self->function, &draft->record, draft->flags, shard->weight, err);
    }
    return hdx_ended(status);
}

static hdx_status next_function(hdx_pgo_source *source, hdx_pgo_function **function, hdx_error *err)
{
    shard_union *self = (shard_union *)source;
    if (self->next == self->order.count)
        HDX_TRY(next_bucket(self, err));
    const size_t end = choose_function(self);
    const entry *first = self->order.items[self->next].entry;
    self->function_count++;
    hdx_pgo_function_begin(*function = &self->function, first->item.hash);
    HDX_TRY(hdx_pgo_function_name(*function, first->item.key, err));
    HDX_TRY(
        hdx_pgo_check_name(&self->names, &first->item, first->from->shard->file.file.name, err));
    while (self->next < end)
        HDX_TRY(add_entry(self, self->order.items[self->next++].entry, err));
    return HDX_OK;
}

static void close_union(hdx_pgo_source *source)
{
    shard_union *self = (shard_union *)source;
    for (size_t i = 0; i < self->member_count; i++)
        hdx_keyed_walk_close(&self->members[i].buckets);
    hdx_free(self->env, self->members);
    hdx_free(self->env, self->next_buckets);
    hdx_free(self->env, self->present);
    hdx_vec_free(self->env, &self->entries);
    hdx_vec_free(self->env, &self->order);
    hdx_pgo_function_free(&self->function);
    hdx_pgo_decoder_free(&self->decoder);
    hdx_buffer_free(&self->names.text);
    hdx_free(self->env, self);
}

static hdx_status open_members(shard_union *self, hdx_pgo_shard *const *shards, size_t count,
                               hdx_error *err)
{
    const size_t window_size = HDX_MIN(HDX_MAX(ALL_WINDOWS_SIZE / count, (size_t)LEAST_WINDOW_SIZE),
                                       (size_t)MOST_WINDOW_SIZE);
    self->members = hdx_new_array(self->env, member, count);
    self->next_buckets = hdx_new_array(self->env, uint64_t, count);
    self->present = hdx_new_array(self->env, size_t, count);
    if (!self->members || !self->next_buckets || !self->present)
        return hdx_fail_memory(err);
    while (self->member_count < count) {
        member *it = &self->members[self->member_count];
        it->shard = shards[self->member_count++];
        it->shard->repeater.env = self->env;
        const hdx_pgo_file *file = &it->shard->file;
        HDX_TRY(hdx_keyed_walk_open(&it->buckets, self->env, &file->file, &file->table, window_size,
                                    err));
        self->next_buckets[self->member_count - 1] = it->buckets.scanner.bucket;
    }
    return HDX_OK;
}

hdx_status hdx_pgo_union(const hdx_env *env, hdx_pgo_shard *const *shards, size_t count,
                         hdx_pgo_source **out, hdx_error *err)
{
    shard_union *self = hdx_new(env, shard_union);
    if (!self)
        return hdx_fail_memory(err);
    self->base = (hdx_pgo_source){shards[0]->file.table.bucket_count, next_function, close_union};
    self->env = self->function.name.env = self->decoder.env = self->names.text.env = env;
    const hdx_status status = open_members(self, shards, count, err);
    if (status == HDX_OK)
        *out = &self->base;
    else
        close_union(&self->base);
    return status;
}

static hdx_status read_to_end(const hdx_env *env, hdx_pgo_source *source, hdx_error *err)
{
    hdx_status status;
    for (hdx_pgo_function *function; (status = source->next(source, &function, err)) == HDX_OK;)
        HDX_TRY(hdx_check_cancelled(env, err));
    return hdx_ended(status);
}

hdx_status hdx_pgo_verify(const hdx_env *env, const hdx_pgo_file *file, hdx_error *err)
{
    hdx_pgo_shard borrowed = {.file = *file, .weight = 1, .repeater.env = env}, *shard = &borrowed;
    hdx_pgo_source *source = NULL;
    hdx_pgo_metadata metadata = {0};
    hdx_status status = hdx_pgo_union(env, &shard, 1, &source, err);
    if (status == HDX_OK)
        status = read_to_end(env, source, err);
    hdx_pgo_source_close(source);
    hdx_buffer_free(&borrowed.repeater);
    if (status == HDX_OK)
        status = hdx_pgo_file_metadata(env, file, &metadata, err);
    hdx_pgo_metadata_free(env, &metadata);
    return status;
}
