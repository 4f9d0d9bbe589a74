#include "counters/raw.h"

#include "counters/correlate.h"

#include <inttypes.h>

/* No program counts this far, so LLVM too takes it for damage. */
#define MAX_PLAUSIBLE_COUNT (UINT64_C(1) << 56)

enum {
    WORD = 8,
    MAX_HEADER_SIZE = 32 * WORD,
    RECENT_TARGETS = 256
};

static void let_go_of_runs(hdx_profraw_file *raw)
{
    for (; raw->runs.count; raw->runs.count--)
        hdx_layout_cache_let_go(raw->cache, raw->runs.items[raw->runs.count - 1].shared);
}

void hdx_profraw_free(hdx_profraw_file *raw)
{
    if (!raw->cache)
        return;
    const hdx_env *env = raw->cache->env;
    let_go_of_runs(raw);
    hdx_vec_free(env, &raw->bytes);
    hdx_vec_free(env, &raw->runs);
    hdx_pgo_sites_free(env, &raw->sites);
    hdx_vec_free(env, &raw->calls);
}

static size_t offset_of(const hdx_profraw_file *raw, hdx_bytes section)
{
    return (size_t)(section.data - raw->bytes.items);
}

static hdx_status load(hdx_profraw_file *raw, const hdx_file *file, size_t from, size_t to,
                       hdx_error *err)
{
    return hdx_file_read(file, from, raw->bytes.items + from, to - from, err);
}

/* The records of a file's first profile are most of it, and seldom needed: they stay in `file`,
   which is NULL for later profiles. */
static hdx_status take_layout(hdx_profraw_file *raw, const hdx_file *file,
                              const hdx_profraw_profile *profile, uint64_t *base,
                              hdx_shared_layout **shared, hdx_error *err)
{
    const size_t start = offset_of(raw, profile->records);
    uint8_t *records = raw->bytes.items + start;
    if (file) {
        hdx_profraw_signature signature;
        HDX_TRY(hdx_profraw_sign_in_passing(profile, records, file, start, base, &signature, err));
        if (!(*shared = hdx_layout_cache_take(raw->cache, signature)))
            return hdx_fail_memory(err);
        if ((*shared)->layout.is_bound)
            return HDX_OK;
        hdx_layout_cache_let_go(raw->cache, *shared);
        HDX_TRY(load(raw, file, start, start + profile->records.size, err));
    }
    *shared = hdx_layout_cache_take(raw->cache, hdx_profraw_sign(profile, records, base));
    return *shared ? HDX_OK : hdx_fail_memory(err);
}

static hdx_status find_layout(hdx_profraw_file *raw, const hdx_file *file,
                              const hdx_profraw_profile *profile, uint64_t *base, hdx_error *err)
{
    const hdx_env *env = raw->cache->env;
    hdx_shared_layout *shared = NULL;
    HDX_TRY(hdx_vec_reserve(env, &raw->runs, raw->runs.count + 1, err));
    HDX_TRY(take_layout(raw, file, profile, base, &shared, err));
    raw->runs.items[raw->runs.count++] =
        (hdx_profraw_run){*profile, shared, hdx_profraw_bound(profile)};
    if (shared->layout.is_bound)
        return HDX_OK;
    if (profile->records.size == 0 && profile->counters.size > 0)
        return hdx_correlate(raw->binaries, profile, &shared->layout, err);
    return hdx_profraw_layout_read(env, &shared->layout, profile, false, err);
}

static hdx_status check_binary_ids(const hdx_profraw_file *raw, const hdx_profraw_profile *profile,
                                   hdx_error *err)
{
    hdx_scanner in = hdx_scan_bytes(profile->binary_ids, NULL, offset_of(raw, profile->binary_ids));
    for (hdx_bytes id; hdx_pgo_scan_binary_id(&in, profile->dialect.order, &id);)
        continue;
    return hdx_scan_check(&in, "binary ids", err);
}

static hdx_status check_counters(const hdx_profraw_run *run, hdx_error *err)
{
    const hdx_profraw_profile *profile = &run->profile;
    const hdx_byte_order order = profile->dialect.order;
    if (profile->dialect.counter_size == 1 || run->bound < MAX_PLAUSIBLE_COUNT)
        return HDX_OK;
    const hdx_profraw_layout *layout = &run->shared->layout;
    for (size_t i = 0; i < layout->counters.count; i++) {
        const hdx_profraw_span span = layout->counters.items[i];
        for (size_t at = 0; at < span.count; at++) {
            const uint64_t count =
                hdx_load_ordered(profile->counters.data + span.offset + at * WORD, WORD, order);
            if (count > MAX_PLAUSIBLE_COUNT)
                return hdx_fail(err, HDX_ERR_CORRUPT, NULL,
                                "damaged: a counter of %" PRIu64 " is more than any run counts",
                                count);
        }
    }
    return HDX_OK;
}

/* Of functions that the linker folded into one, the name with the least hash stands for all. */
static uint64_t function_at(const hdx_profraw_layout *layout, uint64_t place)
{
    const hdx_profraw_mark *marks = layout->addresses.items;
    const size_t low = place ? hdx_vec_count_up_to(&layout->addresses, place - 1) : 0;
    return low < layout->addresses.count && marks[low].place == place ? marks[low].name_hash : 0;
}

typedef struct vtable {
    uint64_t start, size, name_hash;
} vtable;

typedef HDX_VEC(vtable) vtables;

static hdx_status list_vtables(const hdx_env *env, const hdx_profraw_profile *profile, vtables *all,
                               hdx_error *err)
{
    const hdx_profraw_dialect *dialect = &profile->dialect;
    const size_t pointer = dialect->pointer_size;
    for (size_t offset = 0; offset < profile->vtables.size; offset += WORD + 2 * pointer) {
        const uint8_t *at = profile->vtables.data + offset;
        const vtable it = {hdx_profraw_pointer(dialect, at + WORD),
                           hdx_load_ordered(at + WORD + pointer, 4, dialect->order),
                           hdx_load_ordered(at, WORD, dialect->order)};
        if (it.start)
            HDX_TRY(hdx_vec_push(env, all, it, err));
    }
    hdx_vec_sort(all, hdx_compare_u64);
    return HDX_OK;
}

static uint64_t vtable_at(const vtables *all, uint64_t address)
{
    const size_t low = hdx_vec_count_up_to(all, address);
    const vtable *last = low ? &all->items[low - 1] : NULL;
    return last && address - last->start < last->size ? last->name_hash : 0;
}

typedef struct namer {
    const hdx_profraw_run *run;
    uint64_t base;
    vtables vtables;
    hdx_profraw_mark recent[RECENT_TARGETS]; /* by address, since many sites call the same few */
} namer;

static uint64_t name_call_target(namer *self, uint64_t address)
{
    hdx_profraw_mark *known = &self->recent[address / 16 % RECENT_TARGETS];
    if (known->place != address) {
        const uint64_t place =
            hdx_profraw_wrap(&self->run->profile.dialect, address - self->base + 1) - 1;
        *known = (hdx_profraw_mark){address, function_at(&self->run->shared->layout, place)};
    }
    return known->name_hash;
}

/* Replaces the addresses among one record's values by the hashes of names. */
static void name_targets(namer *self, const uint32_t *site_counts, const uint32_t *sizes,
                         hdx_pgo_value *value)
{
    for (size_t kind = 0; kind < HDX_PGO_VALUE_KINDS; kind++) {
        size_t left = 0;
        for (size_t i = 0; i < site_counts[kind]; i++)
            left += *sizes++;
        for (; left; left--, value++) {
            if (kind == HDX_PGO_CALL_TARGETS)
                value->value = name_call_target(self, value->value);
            else if (kind == HDX_PGO_VTABLES)
                value->value = vtable_at(&self->vtables, value->value);
        }
    }
}

static hdx_status read_values(hdx_profraw_file *raw, namer *names, hdx_scanner *in, hdx_error *err)
{
    const hdx_env *env = raw->cache->env;
    const hdx_profraw_profile *profile = &names->run->profile;
    const hdx_profraw_layout *layout = &names->run->shared->layout;
    hdx_pgo_sites *sites = &raw->sites;
    if (layout->valued.count && !hdx_scan_left(in)) {
        hdx_error_set(err, HDX_ERR_CORRUPT, NULL, NULL, HDX_NO_OFFSET,
                      "truncated, or from continuous mode: it lacks its value profiles");
        hdx_error_hint(err, "for continuous mode, compile with -mllvm -disable-vp");
        return HDX_ERR_CORRUPT;
    }
    HDX_TRY(hdx_vec_reserve(env, &sites->values, 1, err));
    HDX_TRY(list_vtables(env, profile, &names->vtables, err));
    for (size_t i = 0; i < layout->valued.count && hdx_scan_ok(in); i++) {
        const uint32_t *expected = layout->valued.items[i].site_counts;
        const size_t first_site = sites->sizes.count, first_value = sites->values.count;
        uint32_t counts[HDX_PGO_VALUE_KINDS];
        HDX_TRY(hdx_pgo_scan_sites(env, in, profile->dialect.order, sites, counts, err));
        if (hdx_scan_require(in, memcmp(counts, expected, sizeof counts) == 0,
                             "a value profile disagrees with its function"))
            name_targets(names, counts, sites->sizes.items + first_site,
                         sites->values.items + first_value);
    }
    return hdx_scan_check(in, "value profiles", err);
}

static hdx_status read_timestamps(hdx_profraw_file *raw, const hdx_profraw_run *run, hdx_error *err)
{
    const hdx_profraw_layout *layout = &run->shared->layout;
    for (size_t i = 0; i < layout->timestamps.count; i++) {
        hdx_profraw_mark call = layout->timestamps.items[i];
        call.place = hdx_load_ordered(run->profile.counters.data + call.place, WORD,
                                      run->profile.dialect.order);
        if (call.place != 0 && call.place != UINT64_MAX)
            HDX_TRY(hdx_vec_push(raw->cache->env, &raw->calls, call, err));
    }
    return HDX_OK;
}

/* The library of a profile that has no functions says nothing about how the others were made. */
static hdx_status note_kind(hdx_profraw_file *raw, const hdx_profraw_profile *profile,
                            bool *has_kind, hdx_error *err)
{
    const uint64_t kind = profile->dialect.kind;
    raw->version = HDX_MAX(raw->version, profile->dialect.version);
    if (*has_kind && profile->counters.size == 0)
        return HDX_OK;
    if (*has_kind && (raw->kind ^ kind) & HDX_PGO_IR)
        return hdx_fail(err, HDX_ERR_INCOMPATIBLE, NULL,
                        "has counters of both front-end and IR instrumentation");
    raw->kind = *has_kind ? raw->kind | kind : kind;
    *has_kind = profile->counters.size > 0;
    return HDX_OK;
}

static hdx_status read_run(hdx_profraw_file *raw, const hdx_file *file, hdx_scanner *in,
                           bool *has_kind, hdx_error *err)
{
    const bool is_first = raw->runs.count == 0;
    hdx_profraw_profile profile;
    HDX_TRY(hdx_profraw_scan_profile(in, &profile, err));
    if (is_first) {
        const size_t ids = offset_of(raw, profile.binary_ids),
                     records = offset_of(raw, profile.records);
        HDX_TRY(load(raw, file, ids, records, err));
        HDX_TRY(load(raw, file, records + profile.records.size, file->size, err));
    }
    HDX_TRY(note_kind(raw, &profile, has_kind, err));
    HDX_TRY(check_binary_ids(raw, &profile, err));
    namer names = {0};
    HDX_TRY(find_layout(raw, is_first ? file : NULL, &profile, &names.base, err));
    names.run = &raw->runs.items[raw->runs.count - 1];
    HDX_TRY(check_counters(names.run, err));
    HDX_TRY(read_timestamps(raw, names.run, err));
    const hdx_status status = read_values(raw, &names, in, err);
    hdx_vec_free(raw->cache->env, &names.vtables);
    return status;
}

static bool find_next_profile(hdx_scanner *in)
{
    while (hdx_scan_left(in)) {
        const uint64_t start = hdx_scan_offset(in);
        if (hdx_scan_u8(in) != 0) {
            hdx_scan_seek(in, start);
            return true;
        }
    }
    return false;
}

hdx_status hdx_profraw_read(hdx_profraw_file *raw, const hdx_file *file, hdx_error *err)
{
    const hdx_env *env = raw->cache->env;
    let_go_of_runs(raw);
    raw->sites.sizes.count = raw->sites.values.count = raw->calls.count = 0;
    raw->kind = raw->version = 0;
    if (file->size > raw->bytes.capacity)
        hdx_vec_free(env, &raw->bytes);
    HDX_TRY(hdx_vec_reserve(env, &raw->bytes, file->size, err));
    HDX_TRY(load(raw, file, 0, HDX_MIN(file->size, MAX_HEADER_SIZE), err));
    hdx_scanner in = hdx_scan_bytes((hdx_bytes){raw->bytes.items, file->size}, file->name, 0);
    bool has_kind = false;
    do
        HDX_TRY(hdx_error_blame(err, read_run(raw, file, &in, &has_kind, err), file->name));
    while (find_next_profile(&in));
    return HDX_OK;
}
