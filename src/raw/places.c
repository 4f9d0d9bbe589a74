#include "raw/places.h"

void hdx_raw_places_free(const hdx_env *env, hdx_raw_places *places)
{
    hdx_set_free(env, &places->modules);
    hdx_set_free(env, &places->places);
    *places = (hdx_raw_places){0};
}

hdx_status hdx_raw_places_absorb(const hdx_env *env, hdx_raw_places *places,
                                 const hdx_raw_places *other, hdx_u32_vec *ids, hdx_error *err)
{
    const uint32_t count = hdx_set_count(&other->places);
    HDX_TRY(hdx_vec_reserve(env, ids, count, err));
    ids->count = count;
    for (uint32_t i = 0; i < count; i++) {
        hdx_place place = hdx_set_array(&other->places, hdx_place)[i];
        const hdx_bytes module = hdx_set_member(&other->modules, (uint32_t)place.module);
        uint32_t module_id;
        HDX_TRY(hdx_set_add(env, &places->modules, module.data, module.size, &module_id, err));
        place.module = module_id;
        HDX_TRY(hdx_set_add(env, &places->places, &place, sizeof place, &ids->items[i], err));
    }
    places->stray_addresses += other->stray_addresses;
    places->stacks += other->stacks;
    places->cut_stacks += other->cut_stacks;
    places->cut_depth = HDX_MAX(places->cut_depth, other->cut_depth);
    return HDX_OK;
}
