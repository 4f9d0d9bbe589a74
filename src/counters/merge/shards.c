#include "counters/merge/shards.h"

enum {
    MOST_OPEN = 128,
    LEAST_OPEN = 2,
    DESCRIPTORS_FOR_EACH = 4 /* of the process's: the inputs that are being read need more */
};

hdx_status hdx_pgo_shard_open(const hdx_env *env, const hdx_merge_input *input, bool checks_all,
                              hdx_pgo_shard **out, hdx_error *err)
{
    hdx_pgo_shard *shard = *out = hdx_new(env, hdx_pgo_shard);
    hdx_file own;
    if (!shard)
        return hdx_fail_memory(err);
    *shard = (hdx_pgo_shard){.weight = input->weight, .repeater.env = env};
    HDX_TRY(hdx_file_share(env, &input->file, &own, err));
    HDX_TRY(hdx_pgo_file_open(env, &own, &shard->file, err));
    if (checks_all || shard->file.table.item_count == 0)
        return hdx_pgo_verify(env, &shard->file, err);
    hdx_pgo_metadata metadata = {0};
    const hdx_status status = hdx_pgo_file_metadata(env, &shard->file, &metadata, err);
    hdx_pgo_metadata_free(env, &metadata);
    return status;
}

void hdx_pgo_shard_free(const hdx_env *env, hdx_pgo_shard *shard)
{
    if (!shard)
        return;
    hdx_pgo_file_close(env, &shard->file);
    hdx_buffer_free(&shard->repeater);
    hdx_free(env, shard);
}

/* For a shard whose functions have all been added. */
static hdx_status accept(const hdx_pgo_shards *self, hdx_pgo_shard *shard, hdx_error *err)
{
    const hdx_env *env = self->job->context.env;
    const char *name = shard->file.file.name;
    hdx_pgo_metadata metadata = {.had_uniformity = shard->has_uniformity};
    hdx_status status = hdx_pgo_file_metadata(env, &shard->file, &metadata, err);
    if (status == HDX_OK)
        status = hdx_pgo_profile_add_metadata(self->profile, &metadata, name, err);
    hdx_pgo_metadata_free(env, &metadata);
    if (shard->repeater.size)
        hdx_pgo_warn_of_repeat(env, name, hdx_buffer_text(&shard->repeater));
    return status;
}

static uint64_t buckets_of(const hdx_pgo_shard *shard)
{
    return shard->file.table.bucket_count;
}

/* Moves the group with the most bytes to the end of the list, and gives where it begins. */
static size_t choose_group(hdx_pgo_shards *self)
{
    hdx_pgo_shard **open = self->open.items;
    uint64_t sizes[64] = {0};
    size_t best = 0;
    for (size_t i = 0; i < self->open.count; i++) {
        const size_t bits = (size_t)__builtin_ctzll(buckets_of(open[i]));
        sizes[bits] += open[i]->file.file.size;
        best = sizes[bits] > sizes[best] ? bits : best;
    }
    size_t first = self->open.count;
    for (size_t i = first; i-- > 0;) {
        hdx_pgo_shard *shard = open[i];
        if (buckets_of(shard) == UINT64_C(1) << best) {
            memmove((void *)(open + i), (const void *)(open + i + 1),
                    (--first - i) * sizeof(hdx_pgo_shard *));
            open[first] = shard;
        }
    }
    return first;
}

/* Takes the damaged shards out of the group. Gives HDX_NOT_FOUND if there are none. */
static hdx_status reject_damaged(hdx_pgo_shards *self, size_t first, hdx_error *err)
{
    const hdx_env *env = self->job->context.env;
    hdx_pgo_shard **open = self->open.items;
    const size_t count = self->open.count;
    for (size_t i = first; i < self->open.count;) {
        hdx_error why;
        if (hdx_pgo_verify(env, &open[i]->file, &why) == HDX_OK) {
            i++;
            continue;
        }
        HDX_TRY(self->job->reject(self->job, &why, err));
        self->rejected++;
        hdx_pgo_shard_free(env, open[i]);
        memmove((void *)(open + i), (const void *)(open + i + 1),
                (--self->open.count - i) * sizeof(hdx_pgo_shard *));
    }
    return self->open.count < count ? HDX_OK : HDX_NOT_FOUND;
}

/* Reads a source to its end, in place of what it made of one before. */
typedef hdx_status (*consumer)(void *context, hdx_pgo_source *source, hdx_error *err);

static hdx_status try_group(const hdx_pgo_shards *self, size_t first, consumer consume,
                            void *context, hdx_error *err)
{
    hdx_pgo_source *source;
    HDX_TRY(hdx_pgo_union(self->job->context.env, self->open.items + first,
                          self->open.count - first, &source, err));
    const hdx_status status = consume(context, source, err);
    hdx_pgo_source_close(source);
    return status;
}

/* Uses up the shards from `first` on. Gives HDX_NOT_FOUND if all are damaged. */
static hdx_status add_group(hdx_pgo_shards *self, size_t first, consumer consume, void *context,
                            hdx_error *err)
{
    const hdx_env *env = self->job->context.env;
    for (hdx_error why; try_group(self, first, consume, context, &why) != HDX_OK;) {
        const hdx_status status =
            hdx_is_fault_of_input(env, &why) ? reject_damaged(self, first, err) : HDX_NOT_FOUND;
        HDX_TRY(status == HDX_NOT_FOUND ? hdx_error_copy(err, &why) : status);
        if (self->open.count == first)
            return HDX_NOT_FOUND;
    }
    for (size_t i = first; i < self->open.count; i++)
        HDX_TRY(accept(self, self->open.items[i], err));
    while (self->open.count > first)
        hdx_pgo_shard_free(env, self->open.items[--self->open.count]);
    return HDX_OK;
}

static hdx_status record_on_tape(void *tape, hdx_pgo_source *source, hdx_error *err)
{
    hdx_status status;
    hdx_pgo_tape_free(tape);
    for (hdx_pgo_function *function; (status = source->next(source, &function, err)) == HDX_OK;)
        HDX_TRY(hdx_pgo_tape_put(tape, function, err));
    return hdx_ended(status);
}

static hdx_status collect_group(hdx_pgo_shards *self, hdx_error *err)
{
    hdx_pgo_tape tape = {.spool = self->profile->spool, .pending.env = self->job->context.env};
    hdx_status status = add_group(self, choose_group(self), record_on_tape, &tape, err);
    if (status == HDX_OK)
        status = hdx_pgo_sorter_add_tape(&self->profile->collector.sorter, &tape, err);
    hdx_pgo_tape_free(&tape);
    return status == HDX_NOT_FOUND ? HDX_OK : status;
}

hdx_status hdx_pgo_shards_add(hdx_pgo_shards *self, hdx_pgo_shard **shard, hdx_error *err)
{
    const uint64_t most =
        HDX_MIN(hdx_descriptor_limit() / DESCRIPTORS_FOR_EACH, (uint64_t)MOST_OPEN);
    if ((*shard)->file.table.item_count == 0)
        return accept(self, *shard, err);
    HDX_TRY(hdx_vec_push(self->job->context.env, &self->open, *shard, err));
    *shard = NULL;
    return self->open.count < HDX_MAX(most, (uint64_t)LEAST_OPEN) ? HDX_OK
                                                                  : collect_group(self, err);
}

static hdx_status gather_directly(void *profile, hdx_pgo_source *source, hdx_error *err)
{
    return hdx_pgo_profile_gather(profile, source, err);
}

hdx_status hdx_pgo_shards_gather(hdx_pgo_shards *self, hdx_error *err)
{
    if (self->open.count && !self->profile->collector.sorter.items && choose_group(self) == 0) {
        const hdx_status status = add_group(self, 0, gather_directly, self->profile, err);
        if (status != HDX_NOT_FOUND)
            return status;
    }
    while (self->open.count)
        HDX_TRY(collect_group(self, err));
    return hdx_pgo_profile_gather_collected(self->profile, err);
}

void hdx_pgo_shards_free(hdx_pgo_shards *self)
{
    for (size_t i = 0; i < self->open.count; i++)
        hdx_pgo_shard_free(self->job->context.env, self->open.items[i]);
    hdx_vec_free(self->job->context.env, &self->open);
}
