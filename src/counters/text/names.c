#include "counters/text/names.h"

#include "base/guid.h"

static hdx_status want(hdx_pgo_target_names *self, uint64_t guid, hdx_error *err)
{
    uint32_t id;
    HDX_TRY(hdx_set_add(self->text.env, &self->wanted, &guid, sizeof guid, &id, err));
    return id < self->offsets.count ? HDX_OK : hdx_vec_push(self->text.env, &self->offsets, 0, err);
}

static hdx_status want_targets(hdx_pgo_target_names *self, const hdx_pgo_sum *sum, hdx_error *err)
{
    for (size_t kind = 0, site = 0; kind < HDX_PGO_VALUE_KINDS; kind++)
        for (size_t i = 0; i < sum->shape.site_counts[kind]; i++, site++)
            for (size_t k = 0; kind != HDX_PGO_MEMORY_SIZES && k < sum->sites.items[site].count;
                 k++)
                HDX_TRY(want(self, sum->sites.items[site].values[k].value, err));
    return HDX_OK;
}

hdx_status hdx_pgo_target_names_add(hdx_pgo_target_names *self, const hdx_pgo_function *function,
                                    bool is_written, hdx_error *err)
{
    for (size_t i = 0; is_written && i < function->sum_count; i++)
        HDX_TRY(want_targets(self, &function->sums.items[i], err));
    const hdx_pgo_function name_alone = {.guid = function->guid, .name = function->name};
    return hdx_pgo_tape_put(&self->all, &name_alone, err);
}

static void offer(hdx_pgo_target_names *self, uint64_t guid, hdx_bytes name)
{
    const uint32_t id = hdx_set_find(&self->wanted, &guid, sizeof guid);
    if (id == HDX_NO_ID)
        return;
    self->offsets.items[id] = self->text.size + 1;
    hdx_put_bytes(&self->text, name.data, name.size + 1);
}

hdx_status hdx_pgo_target_names_finish(hdx_pgo_target_names *self, const hdx_pgo_metadata *metadata,
                                       hdx_error *err)
{
    for (size_t i = 0; i < metadata->traces.kept.count; i++) {
        const hdx_pgo_trace *trace = &metadata->traces.kept.items[i].trace;
        for (size_t at = 0; at < trace->length; at++)
            HDX_TRY(want(self, trace->functions[at], err));
    }
    for (uint32_t i = 0; i < hdx_set_count(&metadata->vtable_names); i++) {
        const hdx_bytes name = hdx_pgo_packed_name(hdx_set_member(&metadata->vtable_names, i));
        offer(self, hdx_hash_name(name), name);
    }
    hdx_status status = self->offsets.count ? HDX_OK : HDX_END;
    uint64_t guid;
    for (hdx_bytes packed; status == HDX_OK &&
                           (status = hdx_pgo_tape_next(&self->all, &guid, &packed, err)) == HDX_OK;)
        offer(self, guid, hdx_pgo_packed_name(packed));
    hdx_pgo_tape_free(&self->all);
    return status == HDX_END ? hdx_buffer_check(&self->text, err) : status;
}

const char *hdx_pgo_target_name(const hdx_pgo_target_names *self, uint64_t guid,
                                const char *otherwise)
{
    const uint32_t id = hdx_set_find(&self->wanted, &guid, sizeof guid);
    const uint64_t offset = id == HDX_NO_ID ? 0 : self->offsets.items[id];
    return offset ? (const char *)self->text.data + offset - 1 : otherwise;
}

void hdx_pgo_target_names_free(hdx_pgo_target_names *self)
{
    hdx_pgo_tape_free(&self->all);
    hdx_set_free(self->text.env, &self->wanted);
    hdx_vec_free(self->text.env, &self->offsets);
    hdx_buffer_free(&self->text);
}
