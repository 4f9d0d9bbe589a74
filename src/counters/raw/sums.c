#include "counters/raw/sums.h"

enum {
    WORD = 8,
    USUAL_SITE_SIZE = 96
};

uint64_t hdx_profraw_sums_size(const hdx_profraw_profile *profile, size_t site_count)
{
    return profile->counters.size / profile->dialect.counter_size * WORD + profile->bitmaps.size +
           (uint64_t)site_count * USUAL_SITE_SIZE;
}

hdx_status hdx_profraw_sums_new(const hdx_profraw_layout *layout,
                                const hdx_profraw_profile *profile, hdx_profraw_sums **out,
                                hdx_error *err)
{
    const hdx_env *env = layout->env;
    hdx_profraw_sums *sums = hdx_new(env, hdx_profraw_sums);
    if (!sums)
        return hdx_fail_memory(err);
    *sums = (hdx_profraw_sums){
        .layout = layout,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .counters = hdx_new_table(
            env, (size_t)(profile->counters.size / profile->dialect.counter_size), WORD),
        .bitmaps = hdx_new_array(env, uint8_t, (size_t)profile->bitmaps.size),
        .sites = hdx_new_array(env, hdx_pgo_tally, layout->site_count)};
    if (!sums->counters || !sums->bitmaps || !sums->sites) {
        hdx_profraw_sums_free(sums);
        return hdx_fail_memory(err);
    }
    *out = sums;
    return HDX_OK;
}

void hdx_profraw_sums_free(hdx_profraw_sums *sums)
{
    if (!sums)
        return;
    const hdx_env *env = sums->layout->env;
    for (size_t i = 0; sums->sites && i < sums->layout->site_count; i++)
        hdx_pgo_tally_free(env, &sums->sites[i]);
    hdx_free(env, sums->sites);
    hdx_free(env, sums->bitmaps);
    hdx_free(env, sums->counters);
    hdx_free(env, sums);
}

HDX_WIDE_VECTORS static uint64_t unite_words(const uint8_t *words, size_t count)
{
    uint64_t bits = 0;
    for (size_t i = 0; i < count; i++)
        bits |= hdx_load_u64(words + i * WORD);
    return bits;
}

/* No counter is larger than all their bits together. */
static uint64_t bound_of(const hdx_profraw_dialect *dialect, const uint8_t *counters, size_t count)
{
    if (dialect->counter_size == 1)
        return 1;
    const uint64_t bits = unite_words(counters, count);
    return dialect->order == HDX_BIG_ENDIAN ? __builtin_bswap64(bits) : bits;
}

HDX_WIDE_VECTORS static void add_words(uint64_t *restrict sums, const uint8_t *restrict words,
                                       size_t count)
{
    for (size_t i = 0; i < count; i++)
        sums[i] += hdx_load_u64(words + i * WORD);
}

static void add_window(hdx_profraw_sums *self, const hdx_profraw_dialect *dialect, uint64_t *sums,
                       const uint8_t *counters, size_t count, uint64_t weight)
{
    const size_t size = dialect->counter_size;
    if (self->bound <= HDX_PGO_MAX_COUNT && weight == 1 && size == WORD &&
        dialect->order == HDX_LITTLE_ENDIAN) {
        add_words(sums, counters, count);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        const uint64_t stored = hdx_profraw_count(dialect, counters + i * size);
        self->is_saturated |=
            hdx_pgo_add_count(&sums[i], HDX_MIN(stored, HDX_PGO_MAX_COUNT), weight);
    }
}

/* Threads read and look over their windows side by side, and take turns only to add them. */
static hdx_status add_counters(hdx_profraw_sums *self, const hdx_profraw_profile *profile,
                               uint64_t weight, uint8_t *room, uint64_t *bound, hdx_error *err)
{
    const hdx_profraw_section section = profile->counters;
    const size_t size = profile->dialect.counter_size, phase = self->layout->phase;
    const size_t total = (size_t)((section.size - phase) / size);
    for (size_t first = 0, count; first < total; first += count) {
        count = HDX_MIN(total - first, HDX_PROFRAW_WINDOW / size);
        HDX_TRY(hdx_file_read(section.file, section.offset + phase + (uint64_t)first * size, room,
                              count * size, err));
        const uint64_t bits = bound_of(&profile->dialect, room, count);
        if (bits == 0)
            continue;
        (void)pthread_mutex_lock(&self->lock);
        self->bound =
            hdx_saturating_add(self->bound, hdx_saturating_multiply(bits & ~*bound, weight));
        add_window(self, &profile->dialect, self->counters + first, room, count, weight);
        (void)pthread_mutex_unlock(&self->lock);
        *bound |= bits;
    }
    return HDX_OK;
}

static hdx_status add_bitmaps(hdx_profraw_sums *self, hdx_profraw_section section, uint8_t *room,
                              hdx_error *err)
{
    for (size_t first = 0, size; first < section.size; first += size) {
        size = HDX_MIN((size_t)section.size - first, (size_t)HDX_PROFRAW_WINDOW);
        HDX_TRY(hdx_file_read(section.file, section.offset + first, room, size, err));
        for (size_t i = 0; i < size; i++)
            self->bitmaps[first + i] |= room[i];
    }
    return HDX_OK;
}

static hdx_status add_values(hdx_profraw_sums *self, const hdx_pgo_sites *sites, uint64_t weight,
                             hdx_error *err)
{
    const hdx_profraw_layout *layout = self->layout;
    hdx_pgo_site site = {sites->values.items, 0};
    size_t number = 0;
    for (size_t function = 0; function < layout->valued.count; function++) {
        for (size_t kind = 0; kind < HDX_PGO_VALUE_KINDS; kind++) {
            for (size_t left = layout->valued.items[function].of[kind]; left; left--, number++) {
                site = (hdx_pgo_site){site.values + site.value_count, sites->sizes.items[number]};
                if (site.value_count)
                    HDX_TRY(hdx_pgo_tally_add(layout->env, &self->sites[number], kind, site, weight,
                                              &self->is_saturated, err));
            }
        }
    }
    return HDX_OK;
}

hdx_status hdx_profraw_sums_add(hdx_profraw_sums *sums, const hdx_profraw_run *run, uint64_t weight,
                                uint8_t *room, uint64_t *bound, hdx_error *err)
{
    *bound = 0;
    HDX_TRY(add_counters(sums, &run->profile, weight, room, bound, err));
    (void)pthread_mutex_lock(&sums->lock);
    sums->runs++;
    hdx_status status = add_bitmaps(sums, run->profile.bitmaps, room, err);
    if (status == HDX_OK)
        status = add_values(sums, &run->sites, weight, err);
    (void)pthread_mutex_unlock(&sums->lock);
    return status;
}

typedef struct emitter {
    const hdx_profraw_sums *sums;
    hdx_pgo_sink *sink;
    hdx_profraw_views views;
    size_t next_site;
} emitter;

static bool has_largest_count(const hdx_pgo_record *record, const hdx_pgo_site *sites,
                              size_t site_count)
{
    bool has_any = false;
    for (size_t i = 0; i < record->counter_count; i++)
        has_any |= record->counters[i] == HDX_PGO_MAX_COUNT;
    for (const hdx_pgo_site *site = sites; site < sites + site_count; site++)
        for (size_t i = 0; i < site->value_count; i++)
            has_any |= site->values[i].count == HDX_PGO_MAX_COUNT;
    return has_any;
}

static hdx_status emit_entry(void *context, hdx_profraw_entry *entry, hdx_error *err)
{
    emitter *self = context;
    const hdx_profraw_sums *sums = self->sums;
    hdx_pgo_record *record = &entry->record;
    size_t count;
    record->counters = sums->counters + entry->first_counter;
    record->bitmap = sums->bitmaps + entry->bitmap_at;
    HDX_TRY(hdx_profraw_make_views(sums->layout->env, &self->views, record, &count, err));
    for (size_t i = 0; i < count; i++)
        self->views.items[i] = hdx_pgo_tally_site(&sums->sites[self->next_site++]);
    if (sums->runs > 1)
        entry->flags |= HDX_PGO_IS_SUM;
    if (sums->is_saturated && has_largest_count(record, self->views.items, count))
        entry->flags |= HDX_PGO_WAS_SATURATED;
    return self->sink->add_record(self->sink, record, entry->flags, 1, err);
}

hdx_status hdx_profraw_sums_emit(const hdx_profraw_sums *sums, hdx_pgo_sink *sink, hdx_error *err)
{
    emitter self = {.sums = sums, .sink = sink};
    const hdx_status status =
        sums->runs ? hdx_profraw_visit_entries(sums->layout, emit_entry, &self, err) : HDX_OK;
    hdx_vec_free(sums->layout->env, &self.views);
    return status;
}
