#include "counters/raw.h"

static void add_bitmaps(const hdx_profraw_run *run, hdx_pgo_store *store)
{
    const hdx_profraw_layout *layout = &run->shared->layout;
    for (size_t i = 0; i < layout->bitmaps.count; i++) {
        const hdx_profraw_span span = layout->bitmaps.items[i];
        uint8_t *all = hdx_pgo_bitmap_of(store, span.function);
        for (size_t at = 0; at < span.count; at++)
            all[at] |= run->profile.bitmaps.data[span.offset + at];
    }
}

/* Where the next run's values begin. */
typedef struct place {
    const uint32_t *sizes;
    hdx_pgo_value *values;
} place;

/* A function's values lie two pointers away, and a run meets each function once. */
static void prefetch_sites(const hdx_profraw_layout *layout, const hdx_pgo_store *store, size_t now)
{
    enum {
        AHEAD = 4
    };
    if (now + 3 * (size_t)AHEAD >= layout->valued.count)
        return;
    const hdx_profraw_valued *near = &layout->valued.items[now + AHEAD], *middle = near + AHEAD,
                             *far = middle + AHEAD;
    const hdx_pgo_function *functions = store->functions.items;
    __builtin_prefetch(&functions[far->function]);
    __builtin_prefetch(hdx_pgo_key_of(store, far->function)->site_counts);
    __builtin_prefetch(functions[middle->function].sites);
    __builtin_prefetch(functions[near->function].sites->items);
}

static hdx_status add_values(const hdx_profraw_layout *layout, hdx_pgo_store *store, place *next,
                             uint64_t weight, hdx_error *err)
{
    for (size_t i = 0; i < layout->valued.count; i++) {
        const hdx_profraw_valued *it = &layout->valued.items[i];
        prefetch_sites(layout, store, i);
        HDX_TRY(hdx_pgo_add_values(store, it->function, next->sizes, next->values, weight, err));
        for (size_t left = hdx_pgo_site_total(it->site_counts); left; left--)
            next->values += *next->sizes++;
    }
    return HDX_OK;
}

static hdx_status add_run(const hdx_profraw_file *raw, const hdx_profraw_run *run,
                          hdx_pgo_store *store, place *next, uint64_t weight, hdx_error *err)
{
    const hdx_profraw_dialect *dialect = &run->profile.dialect;
    hdx_shared_layout *shared = run->shared;
    hdx_profraw_sums *sums = shared->is_cached ? &shared->sums : NULL;
    if (!shared->layout.is_bound) {
        HDX_TRY(hdx_profraw_layout_bind(&shared->layout, store, err));
        hdx_layout_cache_add(raw->cache, shared, run->profile.counters.size / 2);
    }
    HDX_TRY(hdx_profraw_add_counters(&shared->layout, &run->profile, run->bound, weight, sums,
                                     store, err));
    add_bitmaps(run, store);
    store->had_uniformity |= run->profile.has_uniformity;
    hdx_scanner in = hdx_scan_bytes(run->profile.binary_ids, NULL, 0);
    for (hdx_bytes id; hdx_pgo_scan_binary_id(&in, dialect->order, &id);)
        HDX_TRY(hdx_set_add(store->env, &store->binary_ids, id.data, id.size, NULL, err));
    return add_values(&shared->layout, store, next, weight, err);
}

static hdx_status add_trace(hdx_profraw_file *raw, hdx_pgo_store *store, uint64_t weight,
                            hdx_error *err)
{
    const size_t length = raw->calls.count;
    if (length == 0)
        return HDX_OK;
    uint64_t *functions = hdx_new_array(store->env, uint64_t, length);
    if (!functions)
        return hdx_fail_memory(err);
    hdx_vec_sort(&raw->calls, hdx_profraw_compare_marks);
    for (size_t i = 0; i < length; i++)
        functions[i] = raw->calls.items[i].name_hash;
    store->traces.stream_size++;
    const hdx_status status =
        hdx_pgo_traces_add(store->env, &store->traces, weight, functions, length, err);
    hdx_free(store->env, functions);
    return status;
}

hdx_status hdx_profraw_commit(hdx_profraw_file *raw, hdx_pgo_store *store, uint64_t weight,
                              hdx_error *err)
{
    place next = {raw->sites.sizes.items, raw->sites.values.items};
    for (size_t i = 0; i < raw->runs.count; i++)
        HDX_TRY(add_run(raw, &raw->runs.items[i], store, &next, weight, err));
    store->kind |= raw->kind;
    return add_trace(raw, store, weight, err);
}
