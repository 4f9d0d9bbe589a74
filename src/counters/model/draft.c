#include "counters/model/draft.h"

void hdx_pgo_sites_free(const hdx_env *env, hdx_pgo_sites *sites)
{
    hdx_vec_free(env, &sites->sizes);
    hdx_vec_free(env, &sites->values);
}

hdx_status hdx_pgo_draft_finish(const hdx_env *env, hdx_pgo_draft *draft, hdx_error *err)
{
    hdx_pgo_sites *sites = &draft->sites;
    HDX_TRY(hdx_vec_reserve(env, &draft->views, sites->sizes.count + 1, err));
    HDX_TRY(hdx_vec_reserve(env, &sites->values, 1, err));
    for (size_t i = 0, first = 0; i < sites->sizes.count; first += sites->sizes.items[i++])
        draft->views.items[i] = (hdx_pgo_site){sites->values.items + first, sites->sizes.items[i]};
    hdx_pgo_record *record = &draft->record;
    record->counters = draft->counters.items;
    record->counter_count = draft->counters.count;
    record->bitmap = draft->bitmap.items;
    record->bitmap_size = draft->bitmap.count;
    for (size_t kind = 0, first = 0; kind < HDX_PGO_VALUE_KINDS;
         first += draft->site_counts[kind++]) {
        record->sites[kind] = draft->views.items + first;
        record->site_counts[kind] = draft->site_counts[kind];
    }
    return HDX_OK;
}

void hdx_pgo_draft_free(const hdx_env *env, hdx_pgo_draft *draft)
{
    hdx_vec_free(env, &draft->counters);
    hdx_vec_free(env, &draft->bitmap);
    hdx_pgo_sites_free(env, &draft->sites);
    hdx_vec_free(env, &draft->views);
}
