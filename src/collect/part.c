#include "collect/part.h"

#include "base/parallel.h"
#include "collect/copies.h"

#include <pthread.h>

struct hdx_part {
    const hdx_env *env;
    uint32_t keep;
    uint64_t weight;
    uint32_t seen_fields;
    hdx_catalog catalog;
    hdx_stage stage;
    hdx_copies copies;
    hdx_buffer packed;     /* the counters at hand */
    hdx_u64_vec histogram; /* theirs, while it is weighed */
};

hdx_status hdx_part_new(const hdx_env *env, hdx_spool *spool, uint32_t keep, uint64_t weight,
                        hdx_part **out, hdx_error *err)
{
    *out = hdx_new(env, hdx_part);
    if (!*out)
        return hdx_fail_memory(err);
    **out = (hdx_part){.env = env,
                       .keep = keep & HDX_FIELDS_EVERY,
                       .weight = weight,
                       .catalog.env = env,
                       .stage = hdx_stage_open(env, spool),
                       .copies = {.env = env, .spool = spool},
                       .packed.env = env};
    hdx_part_reset(*out);
    return HDX_OK;
}

void hdx_part_reset(hdx_part *part)
{
    hdx_catalog_free(&part->catalog);
    hdx_stage_free(&part->stage);
    hdx_copies_free(&part->copies);
    hdx_buffer_free(&part->packed);
    hdx_vec_free(part->env, &part->histogram);
    part->seen_fields = 0;
    part->catalog.traits.flags = HDX_TRAIT_RUNS_GUESSED;
    part->catalog.traits.tallies[HDX_TALLY_RUNS] = 1;
}

void hdx_part_free(hdx_part *part)
{
    if (!part)
        return;
    hdx_part_reset(part);
    hdx_free(part->env, part);
}

hdx_catalog *hdx_part_catalog(hdx_part *part)
{
    return &part->catalog;
}

hdx_spool *hdx_part_spool(const hdx_part *part)
{
    return part->stage.spool;
}

uint32_t hdx_part_kept_fields(const hdx_part *part)
{
    return part->keep;
}

uint64_t hdx_part_weight(const hdx_part *part)
{
    return part->weight;
}

uint32_t hdx_part_seen_fields(const hdx_part *part)
{
    return part->seen_fields;
}

static hdx_status pack(hdx_part *part, const hdx_counters *counters, uint32_t keep,
                       hdx_bytes *packed, hdx_error *err)
{
    const uint32_t fields = hdx_counters_kept(counters, HDX_FIELDS_EVERY);
    if (fields & HDX_FIELDS_HISTOGRAM && counters->histogram_length > HDX_MAX_HISTOGRAM_LENGTH)
        return hdx_fail(err, HDX_ERR_LIMIT, NULL, "a histogram passes the limit of %d entries",
                        HDX_MAX_HISTOGRAM_LENGTH);
    part->seen_fields |= fields;
    uint8_t *room = hdx_buffer_reserve(&part->packed, hdx_packed_bound(counters));
    if (!room)
        return hdx_fail_memory(err);
    *packed = (hdx_bytes){room, (size_t)(hdx_counters_pack(room, counters, keep) - room)};
    return HDX_OK;
}

/* Stages what the part keeps of a context, weighed. */
static hdx_status stage(void *taker, const hdx_context *context, hdx_error *err)
{
    hdx_part *part = taker;
    if (part->weight == 1 && !(hdx_packed_fields(context->counters) & ~part->keep))
        return hdx_stage_add(&part->stage, context, err);
    hdx_context kept = *context;
    hdx_counters counters;
    HDX_TRY(hdx_counters_unpack_whole(part->env, kept.counters, &counters, &part->histogram, err));
    hdx_counters_weigh(&counters, &part->histogram, part->weight);
    HDX_TRY(pack(part, &counters, part->keep, &kept.counters, err));
    return hdx_stage_add(&part->stage, &kept, err);
}

hdx_status hdx_part_add_context(hdx_part *part, const hdx_stack *stack,
                                const hdx_counters *counters, hdx_error *err)
{
    hdx_context context = {.stack = *stack};
    HDX_TRY(pack(part, counters, part->keep, &context.counters, err));
    return stage(part, &context, err);
}

/* Copies are matched whole, so that which of them make a context does not depend on the output. */
hdx_status hdx_part_add_copy(hdx_part *part, uint64_t owner, const hdx_stack *stack,
                             const hdx_counters *counters, hdx_error *err)
{
    hdx_bytes packed;
    HDX_TRY(pack(part, counters, HDX_FIELDS_EVERY, &packed, err));
    return hdx_copies_add(&part->copies, owner, stack, packed, err);
}

typedef struct slicing {
    hdx_part *part;
    hdx_source *const *slices;
    pthread_mutex_t lock;
} slicing;

static hdx_status stage_all(hdx_part *part, hdx_source *source, hdx_error *err)
{
    const hdx_context *context;
    hdx_status status;
    while ((status = hdx_source_next(source, &context, err)) == HDX_OK)
        HDX_TRY(stage(part, context, err));
    return hdx_ended(status);
}

/* Each slice goes through a part of its own. */
static hdx_status add_slice(void *context, unsigned worker, size_t number, hdx_error *err)
{
    (void)worker;
    slicing *self = context;
    hdx_part *whole = self->part, *own;
    HDX_TRY(hdx_part_new(whole->env, hdx_part_spool(whole), whole->keep, whole->weight, &own, err));
    hdx_status status = stage_all(own, self->slices[number], err);
    (void)pthread_mutex_lock(&self->lock);
    if (status == HDX_OK)
        status = hdx_stage_absorb(&whole->stage, &own->stage, err);
    (void)pthread_mutex_unlock(&self->lock);
    hdx_part_free(own);
    return status;
}

hdx_status hdx_part_add_sources(hdx_part *part, hdx_source *const *slices, unsigned count,
                                hdx_error *err)
{
    /* An empty catalog numbers what it absorbs as the other does. */
    const hdx_catalog *catalog = slices[0]->catalog;
    hdx_u32_vec same_ids = {0};
    part->catalog.traits = (hdx_traits){0};
    part->seen_fields = catalog->fields_present;
    const hdx_status status = hdx_catalog_absorb(&part->catalog, catalog, 1, &same_ids, err);
    hdx_vec_free(part->env, &same_ids);
    HDX_TRY(status);
    slicing self = {part, slices, PTHREAD_MUTEX_INITIALIZER};
    return hdx_parallel_for(part->env, count, count, add_slice, &self, err);
}

hdx_status hdx_part_settle(hdx_part *part, hdx_error *err)
{
    return hdx_copies_settle(&part->copies, &part->catalog, stage, part, err);
}

hdx_status hdx_part_take_contexts(hdx_part *part, hdx_staged *staged, hdx_error *err)
{
    HDX_TRY(hdx_part_settle(part, err));
    return hdx_stage_take(&part->stage, staged, err);
}
