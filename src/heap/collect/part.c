#include "heap/collect/part.h"

#include "heap/collect/copies.h"
#include "heap/model/call_sites.h"

struct hdx_part {
    const hdx_env *env;
    uint32_t keep;
    uint64_t weight;
    uint32_t seen_fields;
    hdx_catalog catalog;
    hdx_stage stage;
    hdx_copies copies;
    hdx_roles roles;
    hdx_buffer packed;     /* the counters at hand */
    hdx_buffer weighed;    /* what is kept of them */
    hdx_u64_vec histogram; /* theirs, while it is weighed */
};

static hdx_status stage(void *taker, const hdx_context *context, hdx_error *err);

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
                       .packed.env = env,
                       .weighed.env = env};
    (*out)->copies = hdx_copies_open(&(*out)->catalog, spool, stage, *out);
    hdx_part_reset(*out);
    return HDX_OK;
}

void hdx_part_reset(hdx_part *part)
{
    hdx_catalog_free(&part->catalog);
    hdx_stage_free(&part->stage);
    hdx_copies_free(&part->copies);
    hdx_vec_free(part->env, &part->roles);
    hdx_buffer_free(&part->packed);
    hdx_buffer_free(&part->weighed);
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

static hdx_status note_fields(hdx_part *part, const hdx_counters *counters, hdx_error *err)
{
    const uint32_t fields = hdx_counters_kept(counters, HDX_FIELDS_EVERY);
    if (fields & HDX_FIELDS_HISTOGRAM && counters->histogram_length > HDX_MAX_HISTOGRAM_LENGTH)
        return hdx_fail(err, HDX_ERR_LIMIT, NULL, "a histogram passes the limit of %d entries",
                        HDX_MAX_HISTOGRAM_LENGTH);
    part->seen_fields |= fields;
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
    HDX_TRY(hdx_counters_pack_into(&part->weighed, &counters, part->keep, &kept.counters, err));
    return hdx_stage_add(&part->stage, &kept, err);
}

hdx_status hdx_part_add_context(hdx_part *part, const hdx_stack *stack,
                                const hdx_counters *counters, hdx_error *err)
{
    HDX_TRY(note_fields(part, counters, err));
    if (part->weight == 1)
        return hdx_stage_pack(&part->stage, stack, counters, part->keep, err);
    hdx_context context = {.stack = *stack};
    HDX_TRY(hdx_counters_pack_into(&part->packed, counters, part->keep, &context.counters, err));
    return stage(part, &context, err);
}

hdx_status hdx_part_add_stack(hdx_part *part, const hdx_stack *stack, const hdx_counters *counters,
                              hdx_error *err)
{
    HDX_TRY(hdx_roles_note(&part->roles, &part->catalog, stack, err));
    return hdx_part_add_context(part, stack, counters, err);
}

/* Copies are matched whole, so that which of them make a context does not depend on the output. */
hdx_status hdx_part_add_copies(hdx_part *part, const uint64_t *owners, size_t count,
                               const hdx_stack *stack, const hdx_counters *counters, hdx_error *err)
{
    hdx_context context = {.stack = *stack};
    HDX_TRY(note_fields(part, counters, err));
    HDX_TRY(
        hdx_counters_pack_into(&part->packed, counters, HDX_FIELDS_EVERY, &context.counters, err));
    return hdx_copies_add(&part->copies, owners, count, &context, err);
}

hdx_status hdx_part_finish(hdx_part *part, hdx_error *err)
{
    if (part->roles.count)
        HDX_TRY(hdx_derive_call_sites(&part->catalog, part->roles.items, part->roles.count, err));
    hdx_vec_free(part->env, &part->roles);
    return hdx_copies_flush(&part->copies, err);
}

hdx_status hdx_part_take_contexts(hdx_part *part, hdx_staged *staged, hdx_error *err)
{
    HDX_TRY(hdx_part_finish(part, err));
    return hdx_stage_take(&part->stage, staged, err);
}
