#include "counters/model/tally.h"

#include "base/vec.h"

/* The value of the most frequent unknown target. It is as unlikely as any to be a name's hash. */
#define FIRST_UNKNOWN UINT64_C(0x6e776f6e6b6e7500)

enum {
    FIRST_CAPACITY = 2,
    MOST_WITHOUT_TABLE = 32,
    SLOTS_PER_VALUE = 2,
    MAX_CAPACITY = 1 << 27
};

void hdx_pgo_tally_free(const hdx_env *env, hdx_pgo_tally *tally)
{
    hdx_free(env, tally->values);
    *tally = (hdx_pgo_tally){0};
}

void hdx_pgo_tally_clear(const hdx_env *env, hdx_pgo_tally *tally)
{
    if (tally->capacity > MOST_WITHOUT_TABLE)
        hdx_pgo_tally_free(env, tally);
    tally->count = 0;
}

/* A slot has the place of a value plus 1, or 0. Gives that of `value`, or the empty one for it. */
static uint32_t *slot_of(const hdx_pgo_tally *tally, uint64_t value)
{
    uint32_t *slots = (uint32_t *)(tally->values + tally->capacity);
    const size_t mask = (size_t)tally->capacity * SLOTS_PER_VALUE - 1;
    size_t at = (size_t)((value ^ value >> 32) * UINT64_C(0x9e3779b97f4a7c15) >> 32) & mask;
    while (slots[at] && tally->values[slots[at] - 1].value != value)
        at = (at + 1) & mask;
    return &slots[at];
}

static hdx_status grow(const hdx_env *env, hdx_pgo_tally *tally, hdx_error *err)
{
    const uint32_t capacity = tally->capacity ? 2 * tally->capacity : FIRST_CAPACITY;
    const size_t table_size =
        capacity > MOST_WITHOUT_TABLE ? (size_t)capacity * SLOTS_PER_VALUE * sizeof(uint32_t) : 0;
    hdx_pgo_value *values =
        capacity > MAX_CAPACITY
            ? NULL
            : hdx_realloc(env, tally->values, capacity * sizeof *values + table_size);
    if (!values)
        return hdx_fail_memory(err);
    tally->values = values;
    tally->capacity = capacity;
    memset(values + capacity, 0, table_size);
    for (uint32_t i = 0; table_size && i < tally->count; i++)
        *slot_of(tally, values[i].value) = i + 1;
    return HDX_OK;
}

/* The place of a value, or the count of all. Which place it is cannot be foreseen, so a small
   tally is searched without a branch on that. */
static size_t find(const hdx_pgo_tally *tally, uint64_t value)
{
    if (tally->capacity > MOST_WITHOUT_TABLE) {
        const uint32_t slot = *slot_of(tally, value);
        return slot ? slot - 1 : tally->count;
    }
    size_t place = tally->count;
    for (size_t i = 0; i < tally->count; i++)
        place = tally->values[i].value == value ? i : place;
    return place;
}

static hdx_status append(const hdx_env *env, hdx_pgo_tally *tally, uint64_t value, hdx_error *err)
{
    if (tally->count == tally->capacity)
        HDX_TRY(grow(env, tally, err));
    if (tally->capacity > MOST_WITHOUT_TABLE)
        *slot_of(tally, value) = tally->count + 1;
    tally->values[tally->count++] = (hdx_pgo_value){value, 0};
    return HDX_OK;
}

static uint64_t rank_unknown(hdx_pgo_site site, size_t place)
{
    const uint64_t count = site.values[place].count;
    uint64_t rank = 0;
    for (size_t i = 0; i < site.value_count; i++)
        rank += site.values[i].value == 0 &&
                (site.values[i].count > count || (site.values[i].count == count && i < place));
    return FIRST_UNKNOWN + rank;
}

hdx_status hdx_pgo_tally_add(const hdx_env *env, hdx_pgo_tally *tally, size_t kind,
                             hdx_pgo_site site, uint64_t weight, bool *is_saturated, hdx_error *err)
{
    for (size_t i = 0; i < site.value_count; i++) {
        uint64_t value = site.values[i].value;
        if (value == 0 && kind != HDX_PGO_MEMORY_SIZES)
            value = rank_unknown(site, i);
        const size_t place = find(tally, value);
        if (place == tally->count)
            HDX_TRY(append(env, tally, value, err));
        *is_saturated |=
            hdx_pgo_add_count(&tally->values[place].count, site.values[i].count, weight);
    }
    return HDX_OK;
}

static int compare_values(const void *left, const void *right)
{
    const hdx_pgo_value *a = left, *b = right;
    return a->count != b->count ? HDX_ORDER(b->count, a->count) : HDX_ORDER(a->value, b->value);
}

static bool goes_before(const hdx_pgo_value *a, const hdx_pgo_value *b, bool is_sum)
{
    return is_sum ? compare_values(a, b) < 0 : a->count > b->count;
}

bool hdx_pgo_tally_finish(hdx_pgo_tally *tally, size_t kind, bool is_sum)
{
    hdx_pgo_value *values = tally->values;
    for (size_t i = 0; kind != HDX_PGO_MEMORY_SIZES && i < tally->count; i++)
        if (values[i].value - FIRST_UNKNOWN < HDX_PGO_MAX_SITE_VALUES)
            values[i].value = 0;
    if (tally->count > HDX_PGO_MAX_SITE_VALUES) {
        hdx_sort_array(values, tally->count, sizeof *values, compare_values);
        tally->count = HDX_PGO_MAX_SITE_VALUES;
        return true;
    }
    for (size_t i = 1, at; i < tally->count; i++) {
        const hdx_pgo_value next = values[i];
        for (at = i; at > 0 && goes_before(&next, &values[at - 1], is_sum); at--)
            values[at] = values[at - 1];
        values[at] = next;
    }
    return false;
}

bool hdx_pgo_site_has_repeat(hdx_pgo_site site)
{
    bool has_repeat = false;
    for (size_t i = 1; i < site.value_count; i++)
        for (size_t k = 0; k < i; k++)
            has_repeat |= site.values[k].value == site.values[i].value;
    return has_repeat;
}
