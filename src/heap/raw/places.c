#include "heap/raw/places.h"

void hdx_raw_places_free(const hdx_env *env, hdx_raw_places *places)
{
    hdx_set_free(env, &places->modules);
    hdx_set_free(env, &places->places);
    *places = (hdx_raw_places){0};
}

hdx_status hdx_raw_places_absorb(const hdx_env *env, hdx_raw_places *places, hdx_raw_places *other,
                                 hdx_u32_vec *ids, hdx_error *err)
{
    const uint32_t count = hdx_set_count(&other->places), modules = hdx_set_count(&other->modules);
    hdx_address *added = hdx_set_array(&other->places, hdx_address);
    HDX_TRY(hdx_vec_reserve(env, ids, HDX_MAX(count, modules), err));
    HDX_TRY(hdx_set_add_all(env, &places->modules, other->modules.bytes.items, sizeof(hdx_module),
                            modules, ids->items, err));
    for (uint32_t i = 0; i < count; i++)
        added[i].module = ids->items[added[i].module];
    HDX_TRY(hdx_set_add_all(env, &places->places, added, sizeof *added, count, ids->items, err));
    ids->count = count;
    places->stray_addresses += other->stray_addresses;
    places->has_vanished_code |= other->has_vanished_code;
    places->stacks += other->stacks;
    places->broken_stacks += other->broken_stacks;
    places->cut_stacks += other->cut_stacks;
    places->cut_depth = HDX_MAX(places->cut_depth, other->cut_depth);
    return HDX_OK;
}
