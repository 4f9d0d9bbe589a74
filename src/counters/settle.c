#include "counters/settle.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    MAX_NAMED_CONFLICTS = 10
};

typedef struct settler {
    hdx_pgo_store *store;
    size_t conflicts;
    uint64_t cut_sites;
} settler;

static uint64_t total_of(const hdx_pgo_store *store, uint32_t function)
{
    const hdx_pgo_key *key = hdx_pgo_key_of(store, function);
    uint64_t total = 0;
    for (size_t i = 0; i < key->counter_count && !key->is_mark; i++)
        total = hdx_saturating_add(total, store->functions.items[function].counters[i]);
    return total;
}

/* Of the records of one name and hash, that which has counted most comes first. */
static int compare_functions(const void *left, const void *right, void *context)
{
    const hdx_pgo_store *store = context;
    const uint32_t first = *(const uint32_t *)left, second = *(const uint32_t *)right;
    const hdx_pgo_key *a = hdx_pgo_key_of(store, first), *b = hdx_pgo_key_of(store, second);
    if (a->name != b->name)
        return strcmp(hdx_pgo_name(store, a->name), hdx_pgo_name(store, b->name));
    if (a->hash != b->hash)
        return HDX_ORDER(a->hash, b->hash);
    const uint64_t totals[] = {total_of(store, first), total_of(store, second)};
    return totals[0] != totals[1] ? HDX_ORDER(totals[1], totals[0]) : memcmp(a, b, sizeof *a);
}

static hdx_status reconcile(settler *self, uint32_t kept, uint32_t other, hdx_error *err)
{
    hdx_pgo_store *store = self->store;
    const hdx_pgo_key *a = hdx_pgo_key_of(store, kept), *b = hdx_pgo_key_of(store, other);
    const bool counters_agree = a->counter_count == b->counter_count && a->is_mark == b->is_mark;
    const char *loss = !counters_agree                    ? "counters"
                       : a->bitmap_size != b->bitmap_size ? "MC/DC bitmaps"
                                                          : "value sites";
    if (self->conflicts++ < MAX_NAMED_CONFLICTS)
        hdx_warn(store->env, NULL, "merge only the profiles of one build",
                 "%.500s: the inputs disagree on the number of its %s (hash %#" PRIx64
                 "); those of the variant that counted less are left out",
                 hdx_pgo_name(store, a->name), loss, a->hash);
    return counters_agree ? hdx_pgo_add_from(store, kept, store, other, 1, err) : HDX_OK;
}

static hdx_status drop_variants(settler *self, hdx_u32_vec *order, hdx_error *err)
{
    size_t count = 0;
    for (size_t i = 0; i < order->count; i++) {
        const hdx_pgo_key *key = hdx_pgo_key_of(self->store, order->items[i]);
        const hdx_pgo_key *last =
            count ? hdx_pgo_key_of(self->store, order->items[count - 1]) : NULL;
        if (last && last->name == key->name && last->hash == key->hash)
            HDX_TRY(reconcile(self, order->items[count - 1], order->items[i], err));
        else
            order->items[count++] = order->items[i];
    }
    order->count = count;
    return HDX_OK;
}

static bool has_run(const hdx_pgo_store *store, uint32_t function)
{
    const hdx_pgo_key *key = hdx_pgo_key_of(store, function);
    const uint8_t *bitmap = hdx_pgo_bitmap_of(store, function);
    for (size_t i = 0; i < key->bitmap_size; i++)
        if (bitmap[i])
            return true;
    return key->is_mark || total_of(store, function) > 0;
}

/* The records of one name stay or go together. */
static void drop_unwanted(const hdx_pgo_store *store, const hdx_pgo_choice *choice,
                          hdx_u32_vec *order)
{
    size_t count = 0;
    for (size_t start = 0, end = 0; start < order->count; start = end) {
        const uint32_t name = hdx_pgo_key_of(store, order->items[start])->name;
        bool is_wanted = !choice->options.sparse;
        for (; end < order->count && hdx_pgo_key_of(store, order->items[end])->name == name; end++)
            is_wanted = is_wanted || has_run(store, order->items[end]);
        if (is_wanted && hdx_pgo_is_chosen(choice, hdx_pgo_name(store, name)))
            while (start < end)
                order->items[count++] = order->items[start++];
    }
    order->count = count;
}

static int compare_counts(const void *left, const void *right)
{
    const hdx_pgo_value *a = left, *b = right;
    return a->count != b->count ? HDX_ORDER(b->count, a->count) : HDX_ORDER(a->value, b->value);
}

/* Values of equal counts keep their order, as in LLVM, unless there are more than a file holds. */
static void order_site(settler *self, hdx_pgo_values *site)
{
    if (site->count > HDX_PGO_MAX_SITE_VALUES) {
        hdx_vec_sort(site, compare_counts);
        site->count = HDX_PGO_MAX_SITE_VALUES;
        self->cut_sites++;
    }
    for (size_t i = 1, at; i < site->count; i++) {
        const hdx_pgo_value next = site->items[i];
        for (at = i; at > 0 && site->items[at - 1].count < next.count; at--)
            site->items[at] = site->items[at - 1];
        site->items[at] = next;
    }
}

static void tell_losses(const settler *self)
{
    const hdx_pgo_store *store = self->store;
    const hdx_env *env = store->env;
    const hdx_pgo_traces *traces = &store->traces;
    if (self->conflicts > MAX_NAMED_CONFLICTS)
        hdx_warn(env, NULL, NULL, "the inputs disagree on %zu more functions",
                 self->conflicts - MAX_NAMED_CONFLICTS);
    if (store->saturated)
        hdx_warn(env, NULL, "use smaller weights",
                 "counter overflow: counts of %.500s, and maybe of others, stop at 2^64 - 3",
                 hdx_pgo_name(store, store->saturated - 1));
    if (self->cut_sites)
        hdx_note(env, NULL, NULL,
                 "%" PRIu64 " value sites keep only their %d most frequent values, all that the "
                 "format holds",
                 self->cut_sites, HDX_PGO_MAX_SITE_VALUES);
    if (store->had_uniformity)
        hdx_warn(env, NULL, "for a GPU's profile, use llvm-profdata",
                 "the uniformity of a GPU's threads is left out; the counters are kept");
    if (traces->was_cut)
        hdx_note(env, NULL, NULL, "temporal traces are cut after %" PRIu64 " functions",
                 traces->longest);
    if (traces->kept.count && traces->kept.count < traces->stream_size)
        hdx_note(env, NULL, NULL, "a sample of %zu of the %" PRIu64 " temporal traces is kept",
                 traces->kept.count, traces->stream_size);
}

static hdx_status apply_choice(hdx_pgo_store *store, const hdx_pgo_choice *choice, hdx_error *err)
{
    if (!choice->options.keep_vtable_symbols)
        hdx_set_free(store->env, &store->vtable_names);
    if (choice->options.drop_traces)
        hdx_pgo_traces_free(store->env, &store->traces);
    if (hdx_set_count(&choice->old_names) == 0)
        return HDX_OK;
    hdx_pgo_store old = *store;
    *store = (hdx_pgo_store){.env = old.env,
                             .traces = {.most = old.traces.most, .longest = old.traces.longest}};
    const hdx_status status = hdx_pgo_absorb(store, &old, 1, hdx_pgo_rename, choice, err);
    hdx_pgo_store_free(&old);
    return status;
}

hdx_status hdx_pgo_settle(hdx_pgo_store *store, const hdx_pgo_choice *choice,
                          hdx_pgo_result *result, hdx_error *err)
{
    settler self = {.store = store};
    *result = (hdx_pgo_result){.store = store};
    if (choice)
        HDX_TRY(apply_choice(store, choice, err));
    hdx_u32_vec *order = &result->order;
    HDX_TRY(hdx_vec_reserve(store->env, order, store->functions.count + 1, err));
    for (; order->count < store->functions.count; order->count++)
        order->items[order->count] = (uint32_t)order->count;
    qsort_r(order->items, order->count, sizeof *order->items, compare_functions, store);
    HDX_TRY(drop_variants(&self, order, err));
    if (choice)
        drop_unwanted(store, choice, order);
    for (size_t i = 0; i < order->count; i++) {
        const size_t sites =
            hdx_pgo_site_total(hdx_pgo_key_of(store, order->items[i])->site_counts);
        for (size_t site = 0; site < sites; site++)
            order_site(&self, &store->functions.items[order->items[i]].sites[site]);
    }
    hdx_pgo_traces_settle(store->env, &store->traces);
    HDX_TRY(hdx_set_sort(store->env, &store->binary_ids, hdx_bytes_compare, NULL, NULL, err));
    HDX_TRY(hdx_set_sort(store->env, &store->vtable_names, hdx_bytes_compare, NULL, NULL, err));
    tell_losses(&self);
    return HDX_OK;
}
