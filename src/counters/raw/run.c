#include "counters/raw/run.h"

hdx_status hdx_profraw_make_views(const hdx_env *env, hdx_profraw_views *views,
                                  hdx_pgo_record *record, size_t *count, hdx_error *err)
{
    const size_t *counts = record->site_counts;
    *count = counts[0] + counts[1] + counts[2];
    HDX_TRY(hdx_vec_reserve(env, views, *count + 1, err));
    for (size_t kind = 0, first = 0; kind < HDX_PGO_VALUE_KINDS; first += counts[kind++])
        record->sites[kind] = views->items + first;
    return HDX_OK;
}

typedef struct emitter {
    const hdx_profraw_run *run;
    uint64_t weight;
    hdx_pgo_sink *sink; /* or NULL */
    uint64_t largest;

    hdx_scanner counters, bitmaps;
    hdx_u64_vec counts;
    hdx_profraw_views views;
    size_t next_site, next_value;
} emitter;

/* No count of a run is a mark. */
static hdx_status read_counters(emitter *self, hdx_profraw_entry *entry, hdx_error *err)
{
    const hdx_profraw_dialect *dialect = &self->run->profile.dialect;
    const size_t size = dialect->counter_size, count = entry->record.counter_count;
    hdx_scanner *in = &self->counters;
    hdx_scan_seek(in, in->first + self->run->layout->phase + entry->first_counter * size);
    const uint8_t *at = hdx_scan_take(in, count * size);
    HDX_TRY(hdx_scan_check(in, "counters", err));
    HDX_TRY(hdx_vec_reserve(self->run->layout->env, &self->counts, count, err));
    for (size_t i = 0; i < count; i++) {
        const uint64_t stored = hdx_profraw_count(dialect, at + i * size);
        self->largest = HDX_MAX(self->largest, stored);
        self->counts.items[i] = HDX_MIN(stored, HDX_PGO_MAX_COUNT);
    }
    entry->record.counters = self->counts.items;
    return HDX_OK;
}

static hdx_status emit_entry(void *context, hdx_profraw_entry *entry, hdx_error *err)
{
    emitter *self = context;
    const hdx_pgo_sites *sites = &self->run->sites;
    hdx_pgo_record *record = &entry->record;
    HDX_TRY(read_counters(self, entry, err));
    if (!self->sink)
        return HDX_OK;
    if (record->bitmap_size) {
        hdx_scan_seek(&self->bitmaps, self->bitmaps.first + entry->bitmap_at);
        record->bitmap = hdx_scan_take(&self->bitmaps, record->bitmap_size);
        HDX_TRY(hdx_scan_check(&self->bitmaps, "bitmaps", err));
    }
    size_t count;
    HDX_TRY(hdx_profraw_make_views(self->run->layout->env, &self->views, record, &count, err));
    for (size_t i = 0; i < count; i++) {
        const size_t size = sites->sizes.items[self->next_site++];
        self->views.items[i] = (hdx_pgo_site){sites->values.items + self->next_value, size};
        self->next_value += size;
    }
    return self->sink->add_record(self->sink, record, entry->flags, self->weight, err);
}

static hdx_status emit_all(emitter *self, hdx_error *err)
{
    const hdx_profraw_run *run = self->run;
    const hdx_env *env = run->layout->env;
    self->counters = hdx_profraw_scan_section(env, run->profile.counters);
    self->bitmaps = hdx_profraw_scan_section(env, run->profile.bitmaps);
    self->counters.window_size = self->bitmaps.window_size =
        4 * HDX_KIB; /* they may lie in any order */
    const hdx_status status = hdx_profraw_visit_entries(run->layout, emit_entry, self, err);
    hdx_scan_close(&self->counters);
    hdx_scan_close(&self->bitmaps);
    hdx_vec_free(env, &self->counts);
    hdx_vec_free(env, &self->views);
    return status;
}

hdx_status hdx_profraw_run_emit(const hdx_profraw_run *run, uint64_t weight, hdx_pgo_sink *sink,
                                hdx_error *err)
{
    return emit_all(&(emitter){.run = run, .weight = weight, .sink = sink}, err);
}

hdx_status hdx_profraw_run_largest(const hdx_profraw_run *run, uint64_t *largest, hdx_error *err)
{
    emitter self = {.run = run};
    HDX_TRY(emit_all(&self, err));
    *largest = self.largest;
    return HDX_OK;
}
