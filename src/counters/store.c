#include "counters/store.h"

#include "base/guid.h"

void hdx_pgo_release(hdx_pgo_store *store, uint32_t function)
{
    hdx_pgo_function *it = &store->functions.items[function];
    const size_t sites = hdx_pgo_site_total(hdx_pgo_key_of(store, function)->site_counts);
    for (size_t i = 0; it->sites && i < sites; i++)
        hdx_vec_free(store->env, &it->sites[i]);
    hdx_free(store->env, it->sites);
    hdx_free(store->env, it->counters);
    *it = (hdx_pgo_function){0};
}

void hdx_pgo_store_free(hdx_pgo_store *store)
{
    const hdx_env *env = store->env;
    for (uint32_t i = 0; i < store->functions.count; i++)
        hdx_pgo_release(store, i);
    hdx_vec_free(env, &store->functions);
    hdx_set_free(env, &store->keys);
    hdx_set_free(env, &store->names);
    hdx_vec_free(env, &store->name_hashes);
    hdx_set_free(env, &store->binary_ids);
    hdx_set_free(env, &store->vtable_names);
    hdx_pgo_traces_free(env, &store->traces);
    *store = (hdx_pgo_store){.env = env};
}

hdx_status hdx_pgo_add_name(hdx_pgo_store *store, const char *name, uint64_t hash, uint32_t *id,
                            hdx_error *err)
{
    hdx_u64_vec *hashes = &store->name_hashes;
    HDX_TRY(hdx_vec_reserve(store->env, hashes, hashes->count + 1, err));
    HDX_TRY(hdx_set_add(store->env, &store->names, name, strlen(name) + 1, id, err));
    if (*id == hashes->count)
        hashes->items[hashes->count++] = hash;
    return HDX_OK;
}

hdx_status hdx_pgo_add_function(hdx_pgo_store *store, const hdx_pgo_key *key, uint32_t *id,
                                hdx_error *err)
{
    const hdx_env *env = store->env;
    HDX_TRY(hdx_vec_reserve(env, &store->functions, store->functions.count + 1, err));
    HDX_TRY(hdx_set_add(env, &store->keys, key, sizeof *key, id, err));
    if (*id < store->functions.count)
        return HDX_OK;
    const size_t sites = hdx_pgo_site_total(key->site_counts);
    const size_t words = key->counter_count + ((size_t)key->bitmap_size + 7) / 8;
    const hdx_pgo_function fresh = {hdx_new_array(env, uint64_t, words),
                                    sites ? hdx_new_array(env, hdx_pgo_values, sites) : NULL, 0};
    store->functions.items[store->functions.count++] = fresh;
    return fresh.counters && (fresh.sites || !sites) ? HDX_OK : hdx_fail_memory(err);
}

/* The name that the warning gives is the least, so that it does not depend on the threads. */
void hdx_pgo_note_saturation(hdx_pgo_store *store, uint32_t function)
{
    const uint32_t name = hdx_pgo_key_of(store, function)->name;
    if (!store->saturated ||
        strcmp(hdx_pgo_name(store, name), hdx_pgo_name(store, store->saturated - 1)) < 0)
        store->saturated = name + 1;
}

/* Several targets that are unknown all have the value 0. They stay apart, lest their sum pass for
   a frequent target, and are paired by rank. */
static int compare_values(const void *left, const void *right)
{
    const hdx_pgo_value *a = left, *b = right;
    return a->value != b->value ? HDX_ORDER(a->value, b->value) : HDX_ORDER(b->count, a->count);
}

static void sort_values(hdx_pgo_value *values, size_t count)
{
    enum {
        FEW = 24
    };
    if (count > FEW) {
        hdx_sort_array(values, count, sizeof *values, compare_values);
        return;
    }
    for (size_t i = 1, at; i < count; i++) {
        const hdx_pgo_value next = values[i];
        for (at = i; at > 0 && compare_values(&values[at - 1], &next) > 0; at--)
            values[at] = values[at - 1];
        values[at] = next;
    }
}

static size_t count_new(const hdx_pgo_values *site, const hdx_pgo_value *values, size_t count)
{
    size_t fresh = 0;
    for (size_t i = 0, at = 0; i < count; i++) {
        while (at < site->count && site->items[at].value < values[i].value)
            at++;
        const bool is_known = at < site->count && site->items[at].value == values[i].value;
        at += is_known;
        fresh += !is_known;
    }
    return fresh;
}

/* Both ascend. The old values first move to the end, to make room for the new ones. */
static hdx_status merge_site(const hdx_env *env, hdx_pgo_values *site, const hdx_pgo_value *values,
                             size_t count, uint64_t weight, bool *is_saturated, hdx_error *err)
{
    size_t from = count_new(site, values, count), to = 0;
    HDX_TRY(hdx_vec_reserve(env, site, site->count + from, err));
    hdx_pgo_value *items = site->items;
    if (from)
        memmove(items + from, items, site->count * sizeof *items);
    site->count += from;
    for (size_t i = 0; i < count; i++, to++) {
        while (from < site->count && items[from].value < values[i].value)
            items[to++] = items[from++];
        const bool is_known = from < site->count && items[from].value == values[i].value;
        items[to] = is_known ? items[from++] : (hdx_pgo_value){values[i].value, 0};
        *is_saturated |= hdx_pgo_add_count(&items[to].count, values[i].count, weight);
    }
    return HDX_OK;
}

static hdx_status fill_site(const hdx_env *env, hdx_pgo_values *site, const hdx_pgo_value *values,
                            size_t count, uint64_t weight, bool *is_saturated, hdx_error *err)
{
    HDX_TRY(hdx_vec_reserve(env, site, count, err));
    for (; site->count < count; site->count++) {
        hdx_pgo_value *next = &site->items[site->count];
        *next = (hdx_pgo_value){values[site->count].value, 0};
        *is_saturated |= hdx_pgo_add_count(&next->count, values[site->count].count, weight);
    }
    return HDX_OK;
}

static hdx_status add_to_site(hdx_pgo_store *store, uint32_t function, size_t number,
                              hdx_pgo_value *values, size_t count, uint64_t weight, hdx_error *err)
{
    const hdx_pgo_function *it = &store->functions.items[function];
    hdx_pgo_values *site = &it->sites[number];
    bool is_saturated = false;
    if (it->additions == 1)
        sort_values(site->items, site->count);
    if (it->additions)
        sort_values(values, count);
    HDX_TRY((it->additions ? merge_site : fill_site)(store->env, site, values, count, weight,
                                                     &is_saturated, err));
    if (is_saturated)
        hdx_pgo_note_saturation(store, function);
    return HDX_OK;
}

static void count_additions(hdx_pgo_store *store, uint32_t function, uint32_t more)
{
    uint32_t *additions = &store->functions.items[function].additions;
    *additions = HDX_MIN(*additions + more, 2);
}

/* The usual case needs no sorting: a small site has each of the values, none comes twice, and no
   count is near its end. Otherwise it changes nothing. */
static bool add_known(hdx_pgo_values *site, const hdx_pgo_value *values, size_t count)
{
    enum {
        SMALL = 32
    };
    if (site->count > SMALL || count > site->count)
        return false;
    uint8_t places[SMALL];
    uint64_t taken = 0, bits = 0;
    for (size_t i = 0; i < count; i++) {
        size_t at = 0;
        for (size_t k = 0; k + 1 < site->count; k++)
            at += site->items[k].value < values[i].value;
        if (site->items[at].value != values[i].value || taken >> at & 1)
            return false;
        taken |= UINT64_C(1) << at;
        bits |= site->items[at].count | values[i].count;
        places[i] = (uint8_t)at;
    }
    if (bits > HDX_PGO_MAX_COUNT / 4)
        return false;
    for (size_t i = 0; i < count; i++)
        site->items[places[i]].count += values[i].count;
    return true;
}

hdx_status hdx_pgo_add_values(hdx_pgo_store *store, uint32_t function, const uint32_t *sizes,
                              hdx_pgo_value *values, uint64_t weight, hdx_error *err)
{
    const size_t sites = hdx_pgo_site_total(hdx_pgo_key_of(store, function)->site_counts);
    const hdx_pgo_function it = store->functions.items[function];
    for (size_t i = 0; i < sites; values += sizes[i++])
        if (it.additions < 2 || weight != 1 || !add_known(&it.sites[i], values, sizes[i]))
            HDX_TRY(add_to_site(store, function, i, values, sizes[i], weight, err));
    count_additions(store, function, 1);
    return HDX_OK;
}

static void add_counters(hdx_pgo_store *store, uint32_t function, const uint64_t *counters,
                         uint64_t weight)
{
    const hdx_pgo_key *key = hdx_pgo_key_of(store, function);
    uint64_t *sums = store->functions.items[function].counters;
    if (key->is_mark) {
        sums[0] = HDX_MAX(sums[0], counters[0]);
        return;
    }
    for (size_t i = 0; i < key->counter_count; i++)
        if (hdx_pgo_add_count(&sums[i], counters[i], weight))
            hdx_pgo_note_saturation(store, function);
}

static void add_bitmap(hdx_pgo_store *store, uint32_t function, const uint8_t *bitmap)
{
    uint8_t *all = hdx_pgo_bitmap_of(store, function);
    for (size_t i = 0; i < hdx_pgo_key_of(store, function)->bitmap_size; i++)
        all[i] |= bitmap[i];
}

static hdx_status add_sites(hdx_pgo_store *store, uint32_t function, const hdx_pgo_record *record,
                            hdx_pgo_values *copy, hdx_error *err)
{
    size_t number = 0;
    for (size_t kind = 0; kind < HDX_PGO_VALUE_KINDS; kind++) {
        for (size_t i = 0; i < record->site_counts[kind]; i++) {
            const hdx_pgo_site site = record->sites[kind][i];
            HDX_TRY(hdx_vec_reserve(store->env, copy, site.value_count, err));
            if (site.value_count)
                memcpy(copy->items, site.values, site.value_count * sizeof *site.values);
            HDX_TRY(add_to_site(store, function, number++, copy->items, site.value_count, 1, err));
        }
    }
    count_additions(store, function, 1);
    return HDX_OK;
}

hdx_status hdx_pgo_add_record(hdx_pgo_store *store, const hdx_pgo_record *record, hdx_error *err)
{
    hdx_pgo_key key = {.hash = record->hash,
                       .counter_count = (uint32_t)record->counter_count,
                       .bitmap_size = (uint32_t)record->bitmap_size,
                       .is_mark = record->counter_count && record->counters[0] > HDX_PGO_MAX_COUNT};
    for (size_t kind = 0; kind < HDX_PGO_VALUE_KINDS; kind++)
        key.site_counts[kind] = (uint32_t)record->site_counts[kind];
    uint32_t function;
    HDX_TRY(hdx_pgo_add_name(store, record->name, hdx_hash_text(record->name), &key.name, err));
    HDX_TRY(hdx_pgo_add_function(store, &key, &function, err));
    add_counters(store, function, record->counters, 1);
    add_bitmap(store, function, record->bitmap);
    hdx_pgo_values copy = {0};
    const hdx_status status = add_sites(store, function, record, &copy, err);
    hdx_vec_free(store->env, &copy);
    return status;
}

hdx_status hdx_pgo_add_from(hdx_pgo_store *store, uint32_t function, const hdx_pgo_store *other,
                            uint32_t from, uint64_t weight, hdx_error *err)
{
    const hdx_pgo_key *key = hdx_pgo_key_of(store, function), *theirs = hdx_pgo_key_of(other, from);
    const hdx_pgo_function *it = &other->functions.items[from];
    add_counters(store, function, it->counters, weight);
    if (key->bitmap_size == theirs->bitmap_size)
        add_bitmap(store, function, hdx_pgo_bitmap_of(other, from));
    if (memcmp(key->site_counts, theirs->site_counts, sizeof key->site_counts) != 0)
        return HDX_OK;
    for (size_t i = 0; i < hdx_pgo_site_total(key->site_counts); i++)
        HDX_TRY(
            add_to_site(store, function, i, it->sites[i].items, it->sites[i].count, weight, err));
    count_additions(store, function, it->additions);
    return HDX_OK;
}

static hdx_status add_members(const hdx_env *env, hdx_set *set, const hdx_set *other,
                              hdx_error *err)
{
    for (uint32_t i = 0; i < hdx_set_count(other); i++) {
        const hdx_bytes member = hdx_set_member(other, i);
        HDX_TRY(hdx_set_add(env, set, member.data, member.size, NULL, err));
    }
    return HDX_OK;
}

hdx_status hdx_pgo_absorb(hdx_pgo_store *store, hdx_pgo_store *other, uint64_t weight,
                          hdx_pgo_renamer rename, const void *context, hdx_error *err)
{
    for (uint32_t from = 0, function; from < other->functions.count; from++) {
        hdx_pgo_key key = *hdx_pgo_key_of(other, from);
        const bool was_saturated = other->saturated == key.name + 1;
        const char *old = hdx_pgo_name(other, key.name),
                   *name = rename ? rename(context, old) : old;
        const uint64_t hash =
            name == old ? other->name_hashes.items[key.name] : hdx_hash_text(name);
        HDX_TRY(hdx_pgo_add_name(store, name, hash, &key.name, err));
        HDX_TRY(hdx_pgo_add_function(store, &key, &function, err));
        HDX_TRY(hdx_pgo_add_from(store, function, other, from, weight, err));
        if (was_saturated)
            hdx_pgo_note_saturation(store, function);
        hdx_pgo_release(other, from);
    }
    store->kind |= other->kind;
    store->had_uniformity |= other->had_uniformity;
    HDX_TRY(add_members(store->env, &store->binary_ids, &other->binary_ids, err));
    HDX_TRY(add_members(store->env, &store->vtable_names, &other->vtable_names, err));
    return hdx_pgo_traces_absorb(store->env, &store->traces, &other->traces, err);
}
