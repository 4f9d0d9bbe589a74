#include "counters/raw.h"

enum {
    WORD = 8
};

/* It is inlined for the usual case, in which its last three arguments are constants. */
static inline void add_counters(const hdx_profraw_run *run, hdx_pgo_store *store, size_t size,
                                hdx_byte_order order, uint64_t weight)
{
    const hdx_profraw_layout *layout = &run->shared->layout;
    const uint8_t *counters = run->profile.counters.data;
    const hdx_pgo_function *functions = store->functions.items;
    for (size_t i = 0, count = layout->counters.count; i < count; i++) {
        const hdx_profraw_span span = layout->counters.items[i];
        uint64_t *sums = functions[span.function].counters;
        const uint8_t *at = counters + span.offset;
        bool is_saturated = false;
        for (uint64_t *sum = sums; sum < sums + span.count; sum++, at += size)
            is_saturated |= hdx_pgo_add_count(
                sum, size == 1 ? *at == 0 : hdx_load_ordered(at, WORD, order), weight);
        if (is_saturated)
            hdx_pgo_note_saturation(store, span.function);
    }
}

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

static hdx_status add_values(const hdx_profraw_layout *layout, hdx_pgo_store *store, place *next,
                             uint64_t weight, hdx_error *err)
{
    for (size_t i = 0; i < layout->valued.count; i++) {
        const hdx_profraw_valued *it = &layout->valued.items[i];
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
    if (!run->shared->layout.is_bound) {
        HDX_TRY(hdx_profraw_layout_bind(&run->shared->layout, store, err));
        hdx_layout_cache_add(raw->cache, run->shared);
    }
    if (dialect->counter_size == WORD && dialect->order == HDX_LITTLE_ENDIAN && weight == 1)
        add_counters(run, store, WORD, HDX_LITTLE_ENDIAN, 1);
    else
        add_counters(run, store, dialect->counter_size, dialect->order, weight);
    add_bitmaps(run, store);
    store->had_uniformity |= run->profile.has_uniformity;
    hdx_scanner in = hdx_scan_bytes(run->profile.binary_ids, NULL, 0);
    for (hdx_bytes id; hdx_pgo_scan_binary_id(&in, dialect->order, &id);)
        HDX_TRY(hdx_set_add(store->env, &store->binary_ids, id.data, id.size, NULL, err));
    return add_values(&run->shared->layout, store, next, weight, err);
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
