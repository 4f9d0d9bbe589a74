#include "heap/raw/origins.h"

typedef struct restaging {
    const hdx_origin_facts *facts;
    hdx_stage stage;
    hdx_u64_vec histogram;
    uint32_t ids[HDX_MAX_CHAINS], places[HDX_MAX_CHAINS];
} restaging;

static hdx_status restage(restaging *self, const hdx_staged_context *old, hdx_error *err)
{
    const hdx_origin_facts *facts = self->facts;
    for (size_t i = 0; i < old->id_count; i++) {
        const uint8_t *id = old->ids + i * old->id_width;
        self->ids[i] = old->id_width == 2 ? hdx_load_u16(id) : hdx_load_u32(id);
        self->places[i] = facts->places[self->ids[i]];
    }
    const uint32_t caller_count = (uint32_t)old->id_count - 1;
    const hdx_stack stack = {self->ids[caller_count], caller_count, self->ids};
    uint64_t origin;
    HDX_TRY(hdx_sightings_origin(facts->sightings, facts->catalog, facts->chains, self->places,
                                 old->id_count, &origin, err));
    if (!origin)
        return hdx_stage_add(&self->stage,
                             &(hdx_context){.stack = stack, .counters = old->counters}, err);
    hdx_counters counters;
    HDX_TRY(hdx_counters_unpack_whole(facts->catalog->env, old->counters, &counters,
                                      &self->histogram, err));
    counters.fields |= HDX_FIELD_BIT(HDX_ORIGIN);
    counters.values[HDX_ORIGIN] = origin;
    return hdx_stage_pack(&self->stage, &stack, &counters, HDX_FIELDS_EVERY, err);
}

static hdx_status restage_tape(restaging *self, hdx_tape *tape, hdx_error *err)
{
    hdx_tape_reader reader = hdx_tape_consume(self->stage.spool, tape);
    hdx_bytes block;
    hdx_status status = HDX_OK;
    while (status == HDX_OK && (status = hdx_tape_next(&reader, &block, err)) == HDX_OK) {
        for (hdx_staged_context old; block.size && status == HDX_OK;) {
            hdx_staged_next(&block, &old);
            status = restage(self, &old, err);
        }
    }
    hdx_tape_reader_close(&reader);
    return hdx_ended(status);
}

hdx_status hdx_give_origins(const hdx_origin_facts *facts, hdx_spool *spool, hdx_staged *contexts,
                            hdx_error *err)
{
    const hdx_env *env = facts->catalog->env;
    restaging self = {.facts = facts, .stage = hdx_stage_open(env, spool)};
    hdx_status status = HDX_OK;
    for (size_t i = 0; i < contexts->count && status == HDX_OK; i++)
        status = restage_tape(&self, &contexts->items[i], err);
    hdx_staged_free(env, spool, contexts);
    if (status == HDX_OK)
        status = hdx_stage_take(&self.stage, contexts, err);
    hdx_stage_free(&self.stage);
    hdx_vec_free(env, &self.histogram);
    return status;
}
