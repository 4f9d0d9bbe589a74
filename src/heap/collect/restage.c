#include "heap/collect/restage.h"

typedef struct restaging {
    hdx_origin_giver giver;
    hdx_stage stage;
    hdx_buffer packed;
    hdx_u64_vec histogram;
    uint32_t ids[HDX_MAX_CHAINS], meanings[HDX_MAX_CHAINS];
} restaging;

static hdx_status set_origin(restaging *self, hdx_bytes *packed, uint64_t origin, hdx_error *err)
{
    hdx_counters counters;
    HDX_TRY(hdx_counters_unpack_whole(self->packed.env, *packed, &counters, &self->histogram, err));
    counters.fields |= HDX_FIELD_BIT(HDX_ORIGIN);
    counters.values[HDX_ORIGIN] = origin;
    return hdx_counters_pack_into(&self->packed, &counters, HDX_FIELDS_EVERY, packed, err);
}

static hdx_status restage(restaging *self, const hdx_staged_context *old, hdx_error *err)
{
    for (size_t i = 0; i < old->id_count; i++) {
        const uint8_t *id = old->ids + i * old->id_width;
        self->ids[i] = old->id_width == 2 ? hdx_load_u16(id) : hdx_load_u32(id);
        self->meanings[i] = self->giver.meanings[self->ids[i]];
    }
    const uint32_t caller_count = (uint32_t)old->id_count - 1;
    hdx_context context = {.stack = {self->ids[caller_count], caller_count, self->ids},
                           .counters = old->counters,
                           .is_explicit = old->is_explicit,
                           .owner = old->owner};
    const bool has_origin = hdx_packed_fields(old->counters) & HDX_FIELD_BIT(HDX_ORIGIN);
    const uint64_t before = has_origin ? hdx_packed_value(old->counters, HDX_ORIGIN) : 0;
    uint64_t origin = before;
    HDX_TRY(self->giver.decide(self->giver.context, self->meanings, old->id_count, &origin, err));
    if (origin != before)
        HDX_TRY(set_origin(self, &context.counters, origin, err));
    return hdx_stage_add(&self->stage, &context, err);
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

hdx_status hdx_restage(const hdx_env *env, hdx_spool *spool, hdx_origin_giver giver,
                       hdx_staged *contexts, hdx_error *err)
{
    restaging self = {.giver = giver, .stage = hdx_stage_open(env, spool), .packed.env = env};
    hdx_status status = HDX_OK;
    for (size_t i = 0; i < contexts->count && status == HDX_OK; i++)
        status = restage_tape(&self, &contexts->items[i], err);
    hdx_staged_free(env, spool, contexts);
    if (status == HDX_OK)
        status = hdx_stage_take(&self.stage, contexts, err);
    hdx_stage_free(&self.stage);
    hdx_buffer_free(&self.packed);
    hdx_vec_free(env, &self.histogram);
    return status;
}
