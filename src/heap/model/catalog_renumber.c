/* The two operations that renumber a catalog's members: absorbing it into another, and sorting. */
#include "heap/model/catalog.h"
#include "heap/model/namesakes.h"

/* The new number of each old member. */
typedef struct renumbering {
    hdx_u32_vec frames, strings, data;
    hdx_u32_vec *chains;
    hdx_u32_vec *symbols, *namesakes; /* may be NULL */
} renumbering;

static void renumbering_free(const hdx_env *env, renumbering *ids)
{
    hdx_vec_free(env, &ids->frames);
    hdx_vec_free(env, &ids->strings);
    hdx_vec_free(env, &ids->data);
}

/* Each of these rewrites the references in one member. */
typedef void (*renumber_fn)(void *member, size_t size, const renumbering *ids);

static void renumber_chain(void *member, size_t size, const renumbering *ids)
{
    uint32_t *frames = member;
    for (size_t i = 0; i < size / sizeof *frames; i++)
        frames[i] = ids->frames.items[frames[i]];
}

static void renumber_call(void *member, size_t size, const renumbering *ids)
{
    (void)size;
    hdx_call *call = member;
    call->chain = ids->chains->items[call->chain];
}

static void renumber_symbol(void *member, size_t size, const renumbering *ids)
{
    (void)size;
    hdx_symbol *symbol = member;
    symbol->build_id = ids->strings.items[symbol->build_id];
    symbol->name = ids->strings.items[symbol->name];
    symbol->file = ids->strings.items[symbol->file];
}

static void renumber_string(void *member, size_t size, const renumbering *ids)
{
    (void)size;
    uint32_t *string = member;
    *string = ids->strings.items[*string];
}

static void renumber_datum(void *member, size_t size, const renumbering *ids)
{
    (void)size;
    hdx_datum *datum = member;
    if (hdx_datum_is_symbol(datum))
        datum->subject = ids->strings.items[datum->subject];
}

static void renumber_location(void *member, size_t size, const renumbering *ids)
{
    (void)size;
    hdx_datum_location *location = member;
    location->datum = ids->data.items[location->datum];
    location->file = ids->strings.items[location->file];
}

static void renumber_sample(void *member, size_t size, const renumbering *ids)
{
    (void)size;
    hdx_heap_sample *sample = member;
    if (sample->has_chain)
        sample->chain = ids->chains->items[sample->chain];
}

static void renumber_namesake(void *member, size_t size, const renumbering *ids)
{
    (void)size;
    hdx_namesake *namesake = member;
    namesake->build_id = ids->strings.items[namesake->build_id];
    namesake->name = ids->strings.items[namesake->name];
    namesake->file = ids->strings.items[namesake->file];
}

static void renumber_module(void *member, size_t size, const renumbering *ids)
{
    (void)size;
    hdx_module_path *module = member;
    module->build_id = ids->strings.items[module->build_id];
    module->path = ids->strings.items[module->path];
}

#define MEMBERS(type) const type *a = (const void *)first.data, *b = (const void *)second.data
#define ORDER_BY(member)                                                                           \
    if (a->member != b->member)                                                                    \
    return HDX_ORDER(a->member, b->member)

static int compare_frames(hdx_bytes first, hdx_bytes second)
{
    MEMBERS(hdx_frame_key);
    ORDER_BY(function);
    ORDER_BY(line_offset);
    ORDER_BY(column);
    return HDX_ORDER(a->is_inline, b->is_inline);
}

static int compare_chains(hdx_bytes first, hdx_bytes second)
{
    MEMBERS(uint32_t);
    size_t i = first.size / sizeof *a, j = second.size / sizeof *b;
    for (; i && j; i--, j--)
        if (a[i - 1] != b[j - 1])
            return HDX_ORDER(a[i - 1], b[j - 1]);
    return HDX_ORDER(i, j);
}

static int compare_calls(hdx_bytes first, hdx_bytes second)
{
    MEMBERS(hdx_call);
    ORDER_BY(function);
    ORDER_BY(chain);
    ORDER_BY(has_callee);
    return HDX_ORDER(a->callee, b->callee);
}

static int compare_symbols(hdx_bytes first, hdx_bytes second)
{
    MEMBERS(hdx_symbol);
    ORDER_BY(guid);
    ORDER_BY(build_id);
    ORDER_BY(name);
    ORDER_BY(file);
    return HDX_ORDER(a->line, b->line);
}

static int compare_string_ids(hdx_bytes first, hdx_bytes second)
{
    MEMBERS(uint32_t);
    return HDX_ORDER(*a, *b);
}

static int compare_data(hdx_bytes first, hdx_bytes second)
{
    MEMBERS(hdx_datum);
    ORDER_BY(kind);
    return HDX_ORDER(a->subject, b->subject);
}

static int compare_locations(hdx_bytes first, hdx_bytes second)
{
    MEMBERS(hdx_datum_location);
    ORDER_BY(datum);
    ORDER_BY(file);
    return HDX_ORDER(a->line, b->line);
}

static int compare_samples(hdx_bytes first, hdx_bytes second)
{
    MEMBERS(hdx_heap_sample);
    ORDER_BY(process);
    ORDER_BY(time);
    ORDER_BY(bytes);
    ORDER_BY(has_chain);
    return HDX_ORDER(a->chain, b->chain);
}

static int compare_namesakes(hdx_bytes first, hdx_bytes second)
{
    MEMBERS(hdx_namesake);
    ORDER_BY(origin);
    ORDER_BY(function);
    ORDER_BY(line_offset);
    ORDER_BY(column);
    ORDER_BY(build_id);
    ORDER_BY(name);
    ORDER_BY(file);
    return HDX_ORDER(a->line, b->line);
}

static int compare_modules(hdx_bytes first, hdx_bytes second)
{
    MEMBERS(hdx_module_path);
    ORDER_BY(build_id);
    return HDX_ORDER(a->path, b->path);
}

/* Of the members that begin with a GUID or another uint64_t. */
static uint64_t first_word(hdx_bytes member)
{
    return *(const uint64_t *)(const void *)member.data;
}

static uint64_t outermost_frames(hdx_bytes chain)
{
    const uint32_t *frames = (const void *)chain.data;
    const size_t length = chain.size / sizeof *frames;
    return (uint64_t)(length ? frames[length - 1] : 0) << 32 |
           (length > 1 ? frames[length - 2] : 0);
}

typedef struct set_rules {
    size_t offset; /* in hdx_catalog */
    renumber_fn renumber;
    hdx_set_order compare;
    hdx_set_key key;
} set_rules;

/* A set comes after those that it refers to. */
static const set_rules all_sets[] = {
    {offsetof(hdx_catalog, frames), NULL, compare_frames, first_word},
    {offsetof(hdx_catalog, chains), renumber_chain, compare_chains, outermost_frames},
    {offsetof(hdx_catalog, strings), NULL, hdx_bytes_compare, NULL},
    {offsetof(hdx_catalog, calls), renumber_call, compare_calls, first_word},
    {offsetof(hdx_catalog, bare_records), NULL, hdx_order_u64, first_word},
    {offsetof(hdx_catalog, symbols), renumber_symbol, compare_symbols, first_word},
    {offsetof(hdx_catalog, build_ids), renumber_string, compare_string_ids, NULL},
    {offsetof(hdx_catalog, data), renumber_datum, compare_data, NULL},
    {offsetof(hdx_catalog, data_locations), renumber_location, compare_locations, NULL},
    {offsetof(hdx_catalog, timeline), renumber_sample, compare_samples, NULL},
    {offsetof(hdx_catalog, namesakes), renumber_namesake, compare_namesakes, first_word},
    {offsetof(hdx_catalog, module_paths), renumber_module, compare_modules, NULL},
};

static hdx_set *set_of(hdx_catalog *catalog, const set_rules *rules)
{
    return (hdx_set *)(void *)((char *)catalog + rules->offset);
}

/* Where a set's new numbers go, or NULL if nothing refers to its members. */
static hdx_u32_vec *new_ids_of(renumbering *ids, const set_rules *rules)
{
    switch (rules->offset) {
    case offsetof(hdx_catalog, frames):
        return &ids->frames;
    case offsetof(hdx_catalog, chains):
        return ids->chains;
    case offsetof(hdx_catalog, strings):
        return &ids->strings;
    case offsetof(hdx_catalog, data):
        return &ids->data;
    case offsetof(hdx_catalog, symbols):
        return ids->symbols;
    case offsetof(hdx_catalog, namesakes):
        return ids->namesakes;
    default:
        return NULL;
    }
}

/* Adds each of `counts`, times `weight`, to the count of the datum that it has become. */
static hdx_status add_data_counts(hdx_catalog *catalog, const hdx_u64_vec *counts,
                                  const renumbering *ids, uint64_t weight, hdx_error *err)
{
    while (catalog->data_counts.count < hdx_set_count(&catalog->data))
        HDX_TRY(hdx_vec_push(catalog->env, &catalog->data_counts, 0, err));
    for (size_t i = 0; i < ids->data.count; i++) {
        uint64_t *count = &catalog->data_counts.items[ids->data.items[i]];
        *count = hdx_saturating_add(*count, hdx_saturating_multiply(counts->items[i], weight));
    }
    return HDX_OK;
}

static hdx_status sort_set(hdx_catalog *catalog, const set_rules *rules, renumbering *ids,
                           hdx_error *err)
{
    hdx_set *set = set_of(catalog, rules);
    for (uint32_t i = 0; rules->renumber && i < hdx_set_count(set); i++) {
        const hdx_bytes member = hdx_set_member(set, i);
        rules->renumber((void *)member.data, member.size, ids);
    }
    return hdx_set_sort(catalog->env, set, rules->compare, rules->key, new_ids_of(ids, rules), err);
}

hdx_status hdx_catalog_sort(hdx_catalog *catalog, hdx_u32_vec *chain_ids, hdx_error *err)
{
    renumbering ids = {.chains = chain_ids};
    hdx_status status = HDX_OK;
    for (size_t i = 0; i < HDX_COUNT_OF(all_sets) && status == HDX_OK; i++)
        status = sort_set(catalog, &all_sets[i], &ids, err);
    hdx_u64_vec counts = catalog->data_counts;
    catalog->data_counts = (hdx_u64_vec){0};
    if (status == HDX_OK)
        status = add_data_counts(catalog, &counts, &ids, 1, err);
    hdx_vec_free(catalog->env, &counts);
    renumbering_free(catalog->env, &ids);
    return status;
}

hdx_status hdx_catalog_sort_calls(hdx_catalog *catalog, hdx_error *err)
{
    return hdx_set_sort(catalog->env, &catalog->calls, compare_calls, first_word, NULL, err);
}

static hdx_status absorb_set(hdx_catalog *catalog, const hdx_catalog *other, const set_rules *rules,
                             renumbering *ids, hdx_u64_vec *scratch, hdx_error *err)
{
    const hdx_env *env = catalog->env;
    const hdx_set *from = (const hdx_set *)(const void *)((const char *)other + rules->offset);
    hdx_u32_vec *new_ids = new_ids_of(ids, rules);
    hdx_set *to = set_of(catalog, rules);
    hdx_set_expect(to, from->order);
    for (uint32_t i = 0; i < hdx_set_count(from); i++) {
        const hdx_bytes member = hdx_set_member(from, i);
        HDX_TRY(hdx_vec_reserve(env, scratch, member.size / sizeof *scratch->items + 1, err));
        memcpy(scratch->items, member.data, member.size);
        if (rules->renumber)
            rules->renumber(scratch->items, member.size, ids);
        uint32_t id;
        HDX_TRY(hdx_set_add(env, to, scratch->items, member.size, &id, err));
        if (new_ids)
            HDX_TRY(hdx_vec_push(env, new_ids, id, err));
    }
    return HDX_OK;
}

/* Of two sets of thresholds, keeps those at which both profiles can still be trusted. */
static hdx_thresholds stricter(hdx_thresholds a, hdx_thresholds b)
{
    return (hdx_thresholds){.cold_lifetime = HDX_MAX(a.cold_lifetime, b.cold_lifetime),
                            .cold_density = HDX_MIN(a.cold_density, b.cold_density),
                            .hot_density = HDX_MAX(a.hot_density, b.hot_density),
                            .use_hot_hints = a.use_hot_hints && b.use_hot_hints};
}

static void absorb_traits(hdx_traits *traits, const hdx_traits *other, uint64_t weight)
{
    if (other->flags & HDX_TRAIT_PRUNED)
        traits->pruned_at = traits->flags & HDX_TRAIT_PRUNED
                                ? stricter(traits->pruned_at, other->pruned_at)
                                : other->pruned_at;
    traits->flags |= other->flags;
    for (size_t i = 0; i < HDX_COUNT_OF(traits->tallies); i++)
        traits->tallies[i] = hdx_saturating_add(traits->tallies[i],
                                                hdx_saturating_multiply(other->tallies[i], weight));
}

/* `ids` has only its pointers set, to empty vectors. */
static hdx_status absorb(hdx_catalog *catalog, const hdx_catalog *other, uint64_t weight,
                         renumbering ids, hdx_error *err)
{
    hdx_u64_vec scratch = {0}; /* of words, to be aligned for any member */
    hdx_status status = HDX_OK;
    for (size_t i = 0; i < HDX_COUNT_OF(all_sets) && status == HDX_OK; i++)
        status = absorb_set(catalog, other, &all_sets[i], &ids, &scratch, err);
    if (status == HDX_OK)
        status = add_data_counts(catalog, &other->data_counts, &ids, weight, err);
    if (status == HDX_OK)
        status = hdx_namesakes_join(catalog, other, ids.frames.items, err);
    absorb_traits(&catalog->traits, &other->traits, weight);
    hdx_vec_free(catalog->env, &scratch);
    renumbering_free(catalog->env, &ids);
    return status;
}

static bool has_members(hdx_catalog *catalog)
{
    for (size_t i = 0; i < HDX_COUNT_OF(all_sets); i++)
        if (hdx_set_count(set_of(catalog, &all_sets[i])))
            return true;
    return false;
}

static hdx_status keep_numbers(const hdx_env *env, const hdx_set *set, hdx_u32_vec *ids,
                               hdx_error *err)
{
    HDX_TRY(hdx_vec_reserve(env, ids, ids->count + hdx_set_count(set), err));
    for (uint32_t id = 0; id < hdx_set_count(set); id++)
        ids->items[ids->count++] = id;
    return HDX_OK;
}

static hdx_status take(hdx_catalog *catalog, hdx_catalog *other, uint64_t weight, renumbering ids,
                       hdx_error *err)
{
    if (has_members(catalog) || hdx_set_count(&other->data)) {
        HDX_TRY(hdx_namesakes_meet(catalog, other, err));
        return absorb(catalog, other, weight, ids, err);
    }
    for (size_t i = 0; i < HDX_COUNT_OF(all_sets); i++) {
        const hdx_set empty = *set_of(catalog, &all_sets[i]);
        *set_of(catalog, &all_sets[i]) = *set_of(other, &all_sets[i]);
        *set_of(other, &all_sets[i]) = empty;
    }
    absorb_traits(&catalog->traits, &other->traits, weight);
    HDX_TRY(keep_numbers(catalog->env, &catalog->chains, ids.chains, err));
    HDX_TRY(keep_numbers(catalog->env, &catalog->symbols, ids.symbols, err));
    return keep_numbers(catalog->env, &catalog->namesakes, ids.namesakes, err);
}

hdx_status hdx_catalog_take(hdx_catalog *catalog, hdx_catalog *other, uint64_t weight,
                            hdx_u32_vec *chain_ids, hdx_claims *claims, hdx_error *err)
{
    const renumbering ids = {
        .chains = chain_ids, .symbols = &claims->symbols, .namesakes = &claims->rows};
    chain_ids->count = claims->symbols.count = claims->rows.count = 0;
    const hdx_status status = take(catalog, other, weight, ids, err);
    hdx_catalog_free(other);
    return status;
}
