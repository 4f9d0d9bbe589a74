#include "counters/model/function.h"

#include "base/guid.h"

enum {
    MOST_WITHOUT_SET = 8
};

uint64_t hdx_pgo_guid(const char *name)
{
    return hdx_hash_text(name);
}

static void free_sum(const hdx_env *env, hdx_pgo_sum *sum)
{
    for (size_t i = 0; i < sum->sites.count; i++)
        hdx_pgo_tally_free(env, &sum->sites.items[i]);
    hdx_vec_free(env, &sum->sites);
    hdx_vec_free(env, &sum->bitmap);
    hdx_vec_free(env, &sum->counters);
}

void hdx_pgo_function_free(hdx_pgo_function *function)
{
    const hdx_env *env = function->name.env;
    if (!env)
        return;
    for (size_t i = 0; i < function->sums.count; i++)
        free_sum(env, &function->sums.items[i]);
    hdx_vec_free(env, &function->sums);
    hdx_set_free(env, &function->shapes);
    hdx_buffer_free(&function->name);
    function->sum_count = 0;
}

void hdx_pgo_function_begin(hdx_pgo_function *function, uint64_t guid)
{
    if (hdx_set_count(&function->shapes))
        hdx_pgo_function_free(function);
    function->guid = guid;
    function->name.size = function->sum_count = 0;
    function->is_saturated = false;
}

hdx_status hdx_pgo_function_name(hdx_pgo_function *function, hdx_bytes name, hdx_error *err)
{
    function->name.size = 0;
    hdx_put_bytes(&function->name, name.data, name.size);
    (void)hdx_buffer_text(&function->name);
    return hdx_buffer_check(&function->name, err);
}

static hdx_pgo_shape shape_of(const hdx_pgo_record *record)
{
    hdx_pgo_shape shape = {.hash = record->hash,
                           .counter_count = (uint32_t)record->counter_count,
                           .bitmap_size = (uint32_t)record->bitmap_size,
                           .is_mark = hdx_pgo_is_mark(record)};
    for (size_t kind = 0; kind < HDX_PGO_VALUE_KINDS; kind++)
        shape.site_counts[kind] = (uint32_t)record->site_counts[kind];
    return shape;
}

static bool is_same_shape(const hdx_pgo_shape *a, const hdx_pgo_shape *b)
{
    return a->hash == b->hash && a->counter_count == b->counter_count &&
           a->bitmap_size == b->bitmap_size && a->site_counts[0] == b->site_counts[0] &&
           a->site_counts[1] == b->site_counts[1] && a->site_counts[2] == b->site_counts[2] &&
           a->is_mark == b->is_mark;
}

/* The number of the sum with this shape, or the count of all. `main` has one for each program. */
static hdx_status find_sum(hdx_pgo_function *function, const hdx_pgo_shape *shape, size_t *number,
                           hdx_error *err)
{
    const hdx_pgo_sum *sums = function->sums.items;
    if (function->sum_count <= MOST_WITHOUT_SET) {
        size_t at = 0;
        while (at < function->sum_count && !is_same_shape(&sums[at].shape, shape))
            at++;
        *number = at;
        return HDX_OK;
    }
    const hdx_env *env = function->name.env;
    for (size_t i = hdx_set_count(&function->shapes); i < function->sum_count; i++)
        HDX_TRY(hdx_set_add(env, &function->shapes, &sums[i].shape, sizeof *shape, NULL, err));
    const uint32_t id = hdx_set_find(&function->shapes, shape, sizeof *shape);
    *number = id == HDX_NO_ID ? function->sum_count : id;
    return HDX_OK;
}

static hdx_status begin_sum(hdx_pgo_function *function, const hdx_pgo_shape *shape, hdx_error *err)
{
    const hdx_env *env = function->name.env;
    if (function->sum_count == function->sums.count)
        HDX_TRY(hdx_vec_push(env, &function->sums, (hdx_pgo_sum){0}, err));
    hdx_pgo_sum *sum = &function->sums.items[function->sum_count];
    const size_t sites = hdx_pgo_site_total(shape->site_counts);
    HDX_TRY(hdx_vec_reserve(env, &sum->counters, (size_t)shape->counter_count + 1, err));
    HDX_TRY(hdx_vec_reserve(env, &sum->bitmap, shape->bitmap_size, err));
    while (sum->sites.count < sites)
        HDX_TRY(hdx_vec_push(env, &sum->sites, (hdx_pgo_tally){0}, err));
    sum->shape = *shape;
    sum->flags = 0;
    memset(sum->counters.items, 0, shape->counter_count * sizeof(uint64_t));
    if (shape->bitmap_size)
        memset(sum->bitmap.items, 0, shape->bitmap_size);
    for (size_t i = 0; i < sites; i++)
        hdx_pgo_tally_clear(env, &sum->sites.items[i]);
    function->sum_count++;
    return HDX_OK;
}

/* Tells whether a count saturated. */
static bool add_counters(hdx_pgo_sum *sum, const uint64_t *counters, uint64_t weight)
{
    uint64_t *sums = sum->counters.items;
    bool is_saturated = false;
    if (sum->shape.is_mark)
        sums[0] = HDX_MAX(sums[0], counters[0]);
    for (size_t i = sum->shape.is_mark; i < sum->shape.counter_count; i++)
        is_saturated |= hdx_pgo_add_count(&sums[i], counters[i], weight);
    return is_saturated;
}

static void add_bitmap(hdx_pgo_sum *sum, const uint8_t *bitmap)
{
    for (size_t i = 0; i < sum->shape.bitmap_size; i++)
        sum->bitmap.items[i] |= bitmap[i];
}

hdx_status hdx_pgo_function_add(hdx_pgo_function *function, const hdx_pgo_record *record,
                                unsigned flags, uint64_t weight, hdx_error *err)
{
    const hdx_pgo_shape shape = shape_of(record);
    size_t number;
    HDX_TRY(find_sum(function, &shape, &number, err));
    if (number == function->sum_count)
        HDX_TRY(begin_sum(function, &shape, err));
    else if (!(flags & HDX_PGO_CONTINUES))
        flags |= HDX_PGO_IS_SUM;
    hdx_pgo_sum *sum = &function->sums.items[number];
    sum->flags |= flags & HDX_PGO_SUM_FLAGS;
    function->is_saturated |=
        add_counters(sum, record->counters, weight) || flags & HDX_PGO_WAS_SATURATED;
    add_bitmap(sum, record->bitmap);
    for (size_t kind = 0, site = 0; kind < HDX_PGO_VALUE_KINDS; kind++)
        for (size_t i = 0; i < record->site_counts[kind]; i++)
            HDX_TRY(hdx_pgo_tally_add(function->name.env, &sum->sites.items[site++], kind,
                                      record->sites[kind][i], weight, &function->is_saturated,
                                      err));
    return HDX_OK;
}

hdx_status hdx_pgo_sum_absorb(hdx_pgo_function *function, hdx_pgo_sum *sum,
                              const hdx_pgo_sum *other, hdx_error *err)
{
    const uint32_t *counts = sum->shape.site_counts;
    function->is_saturated |= add_counters(sum, other->counters.items, 1);
    sum->flags |= other->flags & ~(unsigned)HDX_PGO_IS_SUM;
    if (sum->shape.bitmap_size == other->shape.bitmap_size)
        add_bitmap(sum, other->bitmap.items);
    if (memcmp(counts, other->shape.site_counts, sizeof other->shape.site_counts) != 0)
        return HDX_OK;
    sum->flags |= HDX_PGO_IS_SUM;
    for (size_t kind = 0, site = 0; kind < HDX_PGO_VALUE_KINDS; kind++)
        for (size_t i = 0; i < counts[kind]; i++, site++)
            HDX_TRY(hdx_pgo_tally_add(function->name.env, &sum->sites.items[site], kind,
                                      hdx_pgo_tally_site(&other->sites.items[site]), 1,
                                      &function->is_saturated, err));
    return HDX_OK;
}
