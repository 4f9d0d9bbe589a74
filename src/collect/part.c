#include "collect/part.h"

#include "collect/copies.h"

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
                       .keep = keep & HDX_FIELDS_ALL,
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

static hdx_status pack(hdx_part *part, const hdx_counters *counters, hdx_bytes *packed,
                       hdx_error *err)
{
    uint8_t *room = hdx_buffer_reserve(&part->packed, hdx_packed_bound(counters));
    if (!room)
        return hdx_fail_memory(err);
    *packed = (hdx_bytes){room, (size_t)(hdx_counters_pack(room, counters, part->keep) - room)};
    return HDX_OK;
}

/* Replaces packed counters by what the part keeps of them, weighed. */
static hdx_status repack(hdx_part *part, hdx_bytes *packed, hdx_error *err)
{
    hdx_counters counters;
    HDX_TRY(hdx_counters_unpack_whole(part->env, *packed, &counters, &part->histogram, err));
    hdx_counters_weigh(&counters, &part->histogram, part->weight);
    return pack(part, &counters, packed, err);
}

static hdx_status take_counters(hdx_part *part, const hdx_counters *counters, hdx_bytes *packed,
                                hdx_error *err)
{
    const uint32_t fields = hdx_counters_kept(counters, HDX_FIELDS_ALL);
    if (fields & HDX_FIELDS_HISTOGRAM && counters->histogram_length > HDX_MAX_HISTOGRAM_LENGTH)
        return hdx_fail(err, HDX_ERR_LIMIT, NULL, "a histogram passes the limit of %d entries",
                        HDX_MAX_HISTOGRAM_LENGTH);
    part->seen_fields |= fields;
    HDX_TRY(pack(part, counters, packed, err));
    return part->weight == 1 ? HDX_OK : repack(part, packed, err);
}

hdx_status hdx_part_add_context(hdx_part *part, const hdx_stack *stack,
                                const hdx_counters *counters, hdx_error *err)
{
    hdx_context context = {.stack = *stack};
    HDX_TRY(take_counters(part, counters, &context.counters, err));
    return hdx_stage_add(&part->stage, &context, err);
}

hdx_status hdx_part_add_copy(hdx_part *part, uint64_t owner, const hdx_stack *stack,
                             const hdx_counters *counters, hdx_error *err)
{
    hdx_bytes packed;
    HDX_TRY(take_counters(part, counters, &packed, err));
    return hdx_copies_add(&part->copies, owner, stack, packed, err);
}

hdx_status hdx_part_add_source(hdx_part *part, hdx_source *source, hdx_error *err)
{
    /* An empty catalog numbers what it absorbs as the other does. */
    hdx_u32_vec same_ids = {0};
    part->catalog.traits = (hdx_traits){0};
    hdx_status status = hdx_catalog_absorb(&part->catalog, source->catalog, 1, &same_ids, err);
    hdx_vec_free(part->env, &same_ids);
    part->seen_fields = source->catalog->fields_present;

    const hdx_context *next;
    while (status == HDX_OK && (status = hdx_source_next(source, &next, err)) == HDX_OK) {
        hdx_context context = *next;
        if (part->weight != 1 || hdx_packed_fields(context.counters) & ~part->keep)
            HDX_TRY(repack(part, &context.counters, err));
        status = hdx_stage_add(&part->stage, &context, err);
    }
    return hdx_ended(status);
}

hdx_status hdx_part_settle(hdx_part *part, hdx_error *err)
{
    return hdx_copies_settle(&part->copies, &part->catalog, &part->stage, err);
}

hdx_status hdx_part_take_contexts(hdx_part *part, hdx_staged *staged, hdx_error *err)
{
    HDX_TRY(hdx_part_settle(part, err));
    return hdx_stage_take(&part->stage, staged, err);
}
