#include "samples/merge/rename.h"

hdx_status hdx_samples_plan_hashing(hdx_samples_names *names, hdx_u32_vec *new_names,
                                    hdx_error *err)
{
    new_names->count = 0;
    for (uint32_t old = 0; old < hdx_samples_name_count(names); old++) {
        uint32_t number = old;
        if (!hdx_samples_is_guid(names, old))
            HDX_TRY(hdx_samples_number_guid(names, hdx_samples_guid_of(names, old), &number, err));
        HDX_TRY(hdx_vec_push(names->env, new_names, number, err));
    }
    return HDX_OK;
}

hdx_status hdx_samples_plan_resolving(hdx_samples_names *names, hdx_u32_vec *new_names,
                                      hdx_error *err)
{
    HDX_TRY(hdx_samples_plan_hashing(names, new_names, err));
    for (uint32_t number = 0; number < new_names->count; number++) {
        if (hdx_samples_is_guid(names, number))
            continue;
        new_names->items[new_names->items[number]] = number;
        new_names->items[number] = number;
    }
    return HDX_OK;
}

hdx_status hdx_samples_plan_remapping(hdx_samples_names *names, const hdx_remapping *remapping,
                                      hdx_u32_vec *new_names, hdx_error *err)
{
    const uint32_t count = hdx_samples_name_count(names);
    new_names->count = 0;
    for (uint32_t old = 0; old < count; old++) {
        uint64_t guid = hdx_samples_guid_of(names, old);
        const char *renamed = hdx_remap_name(remapping, &guid);
        uint32_t number = old;
        if (renamed)
            HDX_TRY(hdx_samples_number_text(names, renamed, &number, err));
        HDX_TRY(hdx_vec_push(names->env, new_names, number, err));
    }
    return HDX_OK;
}
