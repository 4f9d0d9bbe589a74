#include "counters/raw_layout.h"

#include "base/guid.h"

enum {
    TIMESTAMP_SIZE = 8
};

static void forget_entries(const hdx_env *env, hdx_profraw_layout *layout)
{
    hdx_vec_free(env, &layout->entries);
    hdx_buffer_free(&layout->names);
    hdx_buffer_free(&layout->vtable_names);
}

void hdx_profraw_layout_free(const hdx_env *env, hdx_profraw_layout *layout)
{
    hdx_vec_free(env, &layout->counters);
    hdx_vec_free(env, &layout->bitmaps);
    hdx_vec_free(env, &layout->valued);
    hdx_vec_free(env, &layout->addresses);
    hdx_vec_free(env, &layout->timestamps);
    forget_entries(env, layout);
}

size_t hdx_profraw_layout_size(const hdx_profraw_layout *layout)
{
    return sizeof *layout +
           (layout->counters.capacity + layout->bitmaps.capacity) * sizeof(hdx_profraw_span) +
           layout->valued.capacity * sizeof(hdx_profraw_valued) +
           (layout->addresses.capacity + layout->timestamps.capacity) * sizeof(hdx_profraw_mark);
}

static hdx_status require(bool condition, const char *problem, hdx_error *err)
{
    if (condition)
        return HDX_OK;
    return hdx_fail(err, HDX_ERR_CORRUPT, NULL, "truncated or damaged: %s", problem);
}

static bool fits(uint64_t offset, uint64_t size, hdx_bytes section)
{
    return hdx_saturating_add(offset, size) <= section.size;
}

static hdx_status add_counters(const hdx_env *env, hdx_profraw_layout *layout,
                               const hdx_profraw_profile *profile, hdx_profraw_function *it,
                               hdx_error *err)
{
    const size_t size = profile->dialect.counter_size;
    const uint32_t stamp =
        profile->dialect.kind & HDX_PGO_TEMPORAL ? (uint32_t)(TIMESTAMP_SIZE / size) : 0;
    uint32_t *count = &it->entry.key.counter_count;
    HDX_TRY(require(*count > 0 && *count >= stamp, "a function has no counters", err));
    HDX_TRY(require(fits(it->counters_at, (uint64_t)*count * size, profile->counters),
                    "a function's counters lie outside their section", err));
    HDX_TRY(require(it->counters_at % size == 0, "a function's counters are not aligned", err));
    if (stamp)
        HDX_TRY(hdx_vec_push(env, &layout->timestamps,
                             ((hdx_profraw_mark){it->counters_at, it->entry.name_hash}), err));
    *count -= stamp;
    const hdx_profraw_span span = {it->counters_at + stamp * size, *count,
                                   (uint32_t)layout->entries.count};
    return hdx_vec_push(env, &layout->counters, span, err);
}

hdx_status hdx_profraw_layout_add(const hdx_env *env, hdx_profraw_layout *layout,
                                  const hdx_profraw_profile *profile, hdx_profraw_function function,
                                  hdx_error *err)
{
    const hdx_pgo_key *key = &function.entry.key;
    const uint32_t number = (uint32_t)layout->entries.count;
    HDX_TRY(add_counters(env, layout, profile, &function, err));
    if (key->bitmap_size) {
        HDX_TRY(require(fits(function.bitmap_at, key->bitmap_size, profile->bitmaps),
                        "a function's bitmap lies outside its section", err));
        const hdx_profraw_span span = {function.bitmap_at, key->bitmap_size, number};
        HDX_TRY(hdx_vec_push(env, &layout->bitmaps, span, err));
    }
    if (hdx_pgo_site_total(key->site_counts)) {
        hdx_profraw_valued valued = {.function = number};
        memcpy(valued.site_counts, key->site_counts, sizeof valued.site_counts);
        HDX_TRY(hdx_vec_push(env, &layout->valued, valued, err));
    }
    const hdx_profraw_mark address = {function.address - 1, function.entry.name_hash};
    if (function.address)
        HDX_TRY(hdx_vec_push(env, &layout->addresses, address, err));
    return hdx_vec_push(env, &layout->entries, function.entry, err);
}

/* The names by their hashes. Records mostly have the order of their names, so the set is made only
   for one that does not. */
typedef struct name_index {
    HDX_VEC(hdx_profraw_mark) in_order; /* at their offsets */
    size_t next;
    hdx_set hashes;
    hdx_u32_vec numbers; /* for each of `hashes`, a place in `in_order` */
} name_index;

static hdx_status list_names(const hdx_env *env, hdx_bytes names, name_index *index, hdx_error *err)
{
    for (size_t at = 0, length; at < names.size; at += length + 1) {
        length = strlen((const char *)names.data + at);
        const hdx_profraw_mark name = {at, hdx_hash_name((hdx_bytes){names.data + at, length})};
        if (length)
            HDX_TRY(hdx_vec_push(env, &index->in_order, name, err));
    }
    return HDX_OK;
}

static hdx_status index_names(const hdx_env *env, name_index *index, hdx_error *err)
{
    for (uint32_t i = 0, id; i < index->in_order.count; i++) {
        const uint64_t *hash = &index->in_order.items[i].name_hash;
        HDX_TRY(hdx_set_add(env, &index->hashes, hash, sizeof *hash, &id, err));
        if (id == index->numbers.count)
            HDX_TRY(hdx_vec_push(env, &index->numbers, i, err));
    }
    return HDX_OK;
}

static hdx_status find_name(const hdx_env *env, name_index *index, hdx_profraw_entry *entry,
                            hdx_error *err)
{
    const hdx_profraw_mark *names = index->in_order.items;
    if (index->next >= index->in_order.count || names[index->next].name_hash != entry->name_hash) {
        if (index->numbers.count == 0)
            HDX_TRY(index_names(env, index, err));
        const uint32_t id = hdx_set_find(&index->hashes, &entry->name_hash, sizeof(uint64_t));
        HDX_TRY(
            require(id < index->numbers.count, "a function's name is not among the names", err));
        index->next = index->numbers.items[id];
    }
    entry->name = names[index->next++].place;
    return HDX_OK;
}

/* `shift` is how much nearer the sections are to this record than to the first. */
static hdx_profraw_function decode_record(const hdx_profraw_profile *profile, const uint8_t *at,
                                          uint64_t shift)
{
    const hdx_profraw_dialect *dialect = &profile->dialect;
    const hdx_byte_order order = dialect->order;
    hdx_profraw_function it = {
        .entry = {.key = {.hash = hdx_load_ordered(at + HDX_PROFRAW_HASH_AT, 8, order),
                          .counter_count =
                              (uint32_t)hdx_load_ordered(at + dialect->count_at, 4, order)},
                  .name_hash = hdx_load_ordered(at, 8, order)},
        .counters_at =
            hdx_profraw_wrap(dialect, hdx_profraw_pointer(dialect, at + HDX_PROFRAW_COUNTERS_AT) -
                                          profile->counters_delta + shift),
        .address = hdx_profraw_pointer(dialect, at + dialect->function_at)};
    for (size_t kind = 0; kind < dialect->value_kinds; kind++)
        it.entry.key.site_counts[kind] =
            (uint32_t)hdx_load_ordered(at + dialect->sites_at + 2 * kind, 2, order);
    if (dialect->bitmap_at) {
        it.entry.key.bitmap_size =
            (uint32_t)hdx_load_ordered(at + dialect->bitmap_size_at, 4, order);
        it.bitmap_at =
            hdx_profraw_wrap(dialect, hdx_profraw_pointer(dialect, at + dialect->bitmap_at) -
                                          profile->bitmaps_delta + shift);
    }
    return it;
}

/* Each counter is one function's. If they could share, a small file could ask for any memory. */
static hdx_status add_records(const hdx_env *env, hdx_profraw_layout *layout,
                              const hdx_profraw_profile *profile, bool is_absolute,
                              name_index *index, hdx_error *err)
{
    /* A weak function's copies all point to the counters of the one that won. */
    enum {
        MOST_SHARING = 16
    };
    const size_t size = profile->dialect.record_size;
    const uint64_t room = profile->counters.size + profile->bitmaps.size + profile->records.size;
    uint64_t claimed = 0;
    HDX_TRY(hdx_vec_reserve(env, &layout->entries, profile->records.size / size, err));
    HDX_TRY(hdx_vec_reserve(env, &layout->counters, profile->records.size / size, err));
    for (size_t at = 0; at + size <= profile->records.size; at += size) {
        hdx_profraw_function it =
            decode_record(profile, profile->records.data + at, is_absolute ? 0 : at);
        HDX_TRY(find_name(env, index, &it.entry, err));
        HDX_TRY(hdx_profraw_layout_add(env, layout, profile, it, err));
        claimed +=
            it.entry.key.counter_count * profile->dialect.counter_size + it.entry.key.bitmap_size;
        HDX_TRY(require(claimed / MOST_SHARING <= room, "functions share their counters", err));
    }
    return HDX_OK;
}

int hdx_profraw_compare_marks(const void *left, const void *right)
{
    const hdx_profraw_mark *a = left, *b = right;
    return a->place != b->place ? HDX_ORDER(a->place, b->place)
                                : HDX_ORDER(a->name_hash, b->name_hash);
}

hdx_status hdx_profraw_layout_read(const hdx_env *env, hdx_profraw_layout *layout,
                                   const hdx_profraw_profile *profile, bool is_absolute,
                                   hdx_error *err)
{
    layout->vtable_names.env = env;
    hdx_scanner in = hdx_scan_bytes(profile->vtable_names, NULL, 0);
    HDX_TRY(hdx_pgo_scan_names(&in, &layout->vtable_names, err));
    in = hdx_scan_bytes(profile->names, NULL, 0);
    HDX_TRY(hdx_pgo_scan_names(&in, &layout->names, err));
    name_index index = {0};
    hdx_status status = list_names(env, hdx_buffer_bytes(&layout->names), &index, err);
    if (status == HDX_OK)
        status = add_records(env, layout, profile, is_absolute, &index, err);
    hdx_set_free(env, &index.hashes);
    hdx_vec_free(env, &index.numbers);
    hdx_vec_free(env, &index.in_order);
    if (layout->valued.count == 0)
        hdx_vec_free(env, &layout->addresses);
    hdx_vec_sort(&layout->addresses, hdx_profraw_compare_marks);
    return status;
}

static bool is_function(const hdx_pgo_store *store, uint32_t function, hdx_pgo_key key,
                        const char *name)
{
    if (function >= store->functions.count)
        return false;
    key.name = hdx_pgo_key_of(store, function)->name;
    return memcmp(&key, hdx_pgo_key_of(store, function), sizeof key) == 0 &&
           strcmp(name, hdx_pgo_name(store, key.name)) == 0;
}

/* There is a span of counters for each entry, and so their `function` maps the other vectors'. */
hdx_status hdx_profraw_layout_bind(hdx_profraw_layout *layout, hdx_pgo_store *store, hdx_error *err)
{
    hdx_profraw_span *spans = layout->counters.items;
    for (size_t i = 0; i < layout->entries.count; i++) {
        hdx_profraw_entry *entry = &layout->entries.items[i];
        const char *name = (const char *)layout->names.data + entry->name;

        /* Programs that share an object file have its functions in the same order. */
        spans[i].function = i ? spans[i - 1].function + 1 : 0;
        if (is_function(store, spans[i].function, entry->key, name))
            continue;
        HDX_TRY(hdx_pgo_add_name(store, name, entry->name_hash, &entry->key.name, err));
        HDX_TRY(hdx_pgo_add_function(store, &entry->key, &spans[i].function, err));
    }
    for (size_t i = 0; i < layout->bitmaps.count; i++)
        layout->bitmaps.items[i].function = spans[layout->bitmaps.items[i].function].function;
    for (size_t i = 0; i < layout->valued.count; i++)
        layout->valued.items[i].function = spans[layout->valued.items[i].function].function;
    HDX_TRY(hdx_pgo_add_names(store->env, &store->vtable_names,
                              hdx_buffer_bytes(&layout->vtable_names), err));
    forget_entries(store->env, layout);
    layout->is_bound = true;
    return HDX_OK;
}
