/* A radix sort on the first 32 bits in which keys differ. The comparator settles what is left. */
#include "base/sort.h"

#include "base/bytes.h"
#include "base/vec.h"

enum {
    DIGIT_BITS = 8,
    FEW = 8,
    LEAST_FOR_RADIX = 256
};

static int compare_ids(const void *a, const void *b, void *context)
{
    const hdx_sort_rules *rules = context;
    return rules->compare(rules->context, *(const uint32_t *)a, *(const uint32_t *)b);
}

static void sort_by_comparing(hdx_sort_rules *rules, uint32_t *ids, size_t count)
{
    if (count > FEW) {
        hdx_sort_array_with(ids, count, sizeof *ids, compare_ids, rules);
        return;
    }
    for (size_t i = 1; i < count; i++) {
        const uint32_t moving = ids[i];
        size_t at = i;
        for (; at > 0 && rules->compare(rules->context, ids[at - 1], moving) > 0; at--)
            ids[at] = ids[at - 1];
        ids[at] = moving;
    }
}

/* An entry has the bits of its key above its id. */
static void fill_entries(const hdx_sort_rules *rules, uint64_t *entries, uint32_t count)
{
    uint64_t differing = 1;
    for (uint32_t id = 0; id < count; id++) {
        entries[id] = rules->key(rules->context, id);
        differing |= entries[id] ^ entries[0];
    }
    const int shift = __builtin_clzll(differing);
    for (uint32_t id = 0; id < count; id++)
        entries[id] = entries[id] << shift >> 32 << 32 | id;
}

static void sort_by_digit(const uint64_t *from, uint64_t *to, uint32_t count, unsigned shift)
{
    uint32_t starts[1 << DIGIT_BITS] = {0};
    for (uint32_t i = 0; i < count; i++)
        starts[(uint8_t)(from[i] >> shift)]++;
    for (uint32_t digit = 0, start = 0; digit < HDX_COUNT_OF(starts); digit++) {
        const uint32_t size = starts[digit];
        starts[digit] = start;
        start += size;
    }
    for (uint32_t i = 0; i < count; i++)
        to[starts[(uint8_t)(from[i] >> shift)]++] = from[i];
}

hdx_status hdx_sort_ids(const hdx_env *env, hdx_sort_rules rules, uint32_t *ids, uint32_t count,
                        hdx_error *err)
{
    if (!rules.key || count < LEAST_FOR_RADIX) {
        for (uint32_t id = 0; id < count; id++)
            ids[id] = id;
        sort_by_comparing(&rules, ids, count);
        return HDX_OK;
    }
    uint64_t *entries = hdx_alloc(env, hdx_saturating_multiply(count, 2 * sizeof *entries));
    if (!entries)
        return hdx_fail_memory(err);
    fill_entries(&rules, entries, count);
    for (unsigned shift = 32; shift < 64; shift += 2 * DIGIT_BITS) {
        sort_by_digit(entries, entries + count, count, shift);
        sort_by_digit(entries + count, entries, count, shift + DIGIT_BITS);
    }
    for (uint32_t first = 0, end = 0; first < count; first = end) {
        for (; end < count && (entries[end] ^ entries[first]) >> 32 == 0; end++)
            ids[end] = (uint32_t)entries[end];
        sort_by_comparing(&rules, ids + first, end - first);
    }
    hdx_free(env, entries);
    return HDX_OK;
}
