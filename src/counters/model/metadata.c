#include "counters/model/metadata.h"

void hdx_pgo_metadata_free(const hdx_env *env, hdx_pgo_metadata *metadata)
{
    hdx_set_free(env, &metadata->binary_ids);
    hdx_set_free(env, &metadata->vtable_names);
    hdx_pgo_traces_free(env, &metadata->traces);
}

hdx_status hdx_pgo_add_members(const hdx_env *env, hdx_set *set, const hdx_set *other,
                               hdx_error *err)
{
    for (uint32_t i = 0; i < hdx_set_count(other); i++) {
        const hdx_bytes member = hdx_set_member(other, i);
        HDX_TRY(hdx_set_add(env, set, member.data, member.size, NULL, err));
    }
    return HDX_OK;
}

hdx_status hdx_pgo_metadata_absorb(const hdx_env *env, hdx_pgo_metadata *all,
                                   const hdx_pgo_metadata *input, hdx_error *err)
{
    if (input->has_functions && !all->has_functions) {
        all->kind &= HDX_PGO_TEMPORAL;
        all->container = 0;
        all->is_converted = false;
        all->has_functions = true;
    }
    if (input->has_functions == all->has_functions) {
        all->kind |= input->kind;
        all->container = HDX_MAX(all->container, input->container);
        all->is_converted |= input->is_converted;
    }
    all->kind |= input->kind & HDX_PGO_TEMPORAL;
    all->had_uniformity |= input->had_uniformity;
    HDX_TRY(hdx_pgo_add_members(env, &all->binary_ids, &input->binary_ids, err));
    HDX_TRY(hdx_pgo_add_members(env, &all->vtable_names, &input->vtable_names, err));
    return hdx_pgo_traces_absorb(env, &all->traces, &input->traces, err);
}

hdx_status hdx_pgo_metadata_finish(const hdx_env *env, hdx_pgo_metadata *all, hdx_error *err)
{
    hdx_pgo_traces_finish(env, &all->traces);
    HDX_TRY(hdx_set_sort(env, &all->binary_ids, hdx_bytes_compare, NULL, NULL, err));
    return hdx_set_sort(env, &all->vtable_names, hdx_bytes_compare, NULL, NULL, err);
}
