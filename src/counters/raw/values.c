/* Reads a run's value profiles, and puts the GUIDs of names in place of addresses. */
#include "counters/raw/run.h"

enum {
    WORD = 8,
    RECENT_TARGETS = 256
};

typedef struct vtable {
    uint64_t start, size, guid;
} vtable;

typedef struct namer {
    hdx_profraw_run *run;
    uint64_t base;
    HDX_VEC(vtable) vtables;
    hdx_profraw_mark recent[RECENT_TARGETS]; /* by address, since many sites call the same few */
} namer;

static hdx_status scan_vtables(namer *self, hdx_scanner *in, hdx_error *err)
{
    const hdx_profraw_dialect *dialect = &self->run->profile.dialect;
    const size_t pointer = dialect->pointer_size;
    for (const uint8_t *at; hdx_scan_left(in) && (at = hdx_scan_take(in, WORD + 2 * pointer));) {
        const vtable it = {hdx_profraw_pointer(dialect, at + WORD),
                           hdx_load_ordered(at + WORD + pointer, 4, dialect->order),
                           hdx_load_ordered(at, WORD, dialect->order)};
        if (it.start)
            HDX_TRY(hdx_vec_push(self->run->layout->env, &self->vtables, it, err));
    }
    hdx_vec_sort(&self->vtables, hdx_compare_u64);
    return hdx_scan_check(in, "vtables", err);
}

static uint64_t name_vtable(const namer *self, uint64_t address)
{
    const size_t low = hdx_vec_count_up_to(&self->vtables, address);
    const vtable *last = low ? &self->vtables.items[low - 1] : NULL;
    return last && address - last->start < last->size ? last->guid : 0;
}

/* Of functions that the linker folded into one, that with the least GUID stands for all. */
static uint64_t function_at(const hdx_profraw_layout *layout, uint64_t place)
{
    const hdx_profraw_mark *marks = layout->addresses.items;
    const size_t low = place ? hdx_vec_count_up_to(&layout->addresses, place - 1) : 0;
    return low < layout->addresses.count && marks[low].place == place ? marks[low].guid : 0;
}

static uint64_t name_call_target(namer *self, uint64_t address)
{
    hdx_profraw_mark *known = &self->recent[address / 16 % RECENT_TARGETS];
    if (known->place != address) {
        const uint64_t place = hdx_profraw_wrap(&self->run->profile.dialect, address - self->base);
        *known = (hdx_profraw_mark){address, function_at(self->run->layout, place)};
    }
    return known->guid;
}

/* The sites are those of one record. */
static void name_targets(namer *self, const uint32_t *site_counts, const uint32_t *sizes,
                         hdx_pgo_value *value)
{
    for (size_t kind = 0; kind < HDX_PGO_VALUE_KINDS; kind++) {
        for (size_t i = 0; i < site_counts[kind]; i++, value += *sizes++) {
            if (kind == HDX_PGO_MEMORY_SIZES)
                self->run->has_repeat |= hdx_pgo_site_has_repeat((hdx_pgo_site){value, *sizes});
            for (size_t k = 0; kind != HDX_PGO_MEMORY_SIZES && k < *sizes; k++)
                value[k].value = kind == HDX_PGO_VTABLES ? name_vtable(self, value[k].value)
                                                         : name_call_target(self, value[k].value);
        }
    }
}

static hdx_status scan_values(namer *self, hdx_scanner *in, hdx_error *err)
{
    const hdx_profraw_layout *layout = self->run->layout;
    hdx_pgo_sites *sites = &self->run->sites;
    HDX_TRY(hdx_vec_reserve(layout->env, &sites->values, 1, err));
    for (size_t i = 0; i < layout->valued.count && hdx_scan_ok(in); i++) {
        const size_t first_site = sites->sizes.count, first_value = sites->values.count;
        uint32_t counts[HDX_PGO_VALUE_KINDS];
        HDX_TRY(hdx_pgo_scan_sites(layout->env, in, self->run->profile.dialect.order, sites, counts,
                                   err));
        if (hdx_scan_require(in, memcmp(counts, layout->valued.items[i].of, sizeof counts) == 0,
                             "a value profile disagrees with its function"))
            name_targets(self, counts, sites->sizes.items + first_site,
                         sites->values.items + first_value);
    }
    return hdx_scan_check(in, "value profiles", err);
}

/* Each function's values begin with their size. */
static hdx_status skip_values(const hdx_profraw_run *run, hdx_scanner *in, hdx_error *err)
{
    for (size_t left = run->layout->skipped_values; left && hdx_scan_ok(in); left--) {
        const uint64_t size = hdx_scan_ordered(in, sizeof(uint32_t), run->profile.dialect.order);
        if (hdx_scan_require(in, size >= WORD, "a value profile is smaller than its header"))
            hdx_scan_skip(in, size - sizeof(uint32_t));
    }
    return hdx_scan_check(in, "value profiles", err);
}

hdx_status hdx_profraw_read_values(hdx_profraw_run *run, hdx_scanner *in, uint64_t base,
                                   hdx_error *err)
{
    const hdx_env *env = run->layout->env;
    if (run->layout->valued.count + run->layout->skipped_values == 0)
        return HDX_OK;
    if (!hdx_scan_left(in)) {
        hdx_error_set(err, HDX_ERR_CORRUPT, NULL, NULL, HDX_NO_OFFSET,
                      "truncated, or from continuous mode: it lacks its value profiles");
        hdx_error_hint(err, "for continuous mode, compile with -mllvm -disable-vp");
        return HDX_ERR_CORRUPT;
    }
    if (run->layout->is_bare)
        return skip_values(run, in, err);
    namer self = {.run = run, .base = base};
    hdx_scanner vtables = hdx_profraw_scan_section(env, run->profile.vtables);
    hdx_status status = scan_vtables(&self, &vtables, err);
    hdx_scan_close(&vtables);
    if (status == HDX_OK)
        status = scan_values(&self, in, err);
    hdx_vec_free(env, &self.vtables);
    return status;
}
