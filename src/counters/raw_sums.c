#include "counters/raw_sums.h"

enum {
    WORD = 8,
    LANES = 8 /* loops of this fixed length become vector instructions */
};

uint64_t hdx_profraw_bound(const hdx_profraw_profile *profile)
{
    const uint8_t *words = profile->counters.data;
    const size_t count = profile->counters.size / WORD;
    uint64_t lanes[LANES] = {0}, bits = 0;
    size_t at = 0;
    for (; at + LANES <= count; at += LANES)
#pragma GCC unroll LANES
        for (size_t i = 0; i < LANES; i++)
            lanes[i] |= hdx_load_u64(words + (at + i) * WORD);
    for (; at < count; at++)
        bits |= hdx_load_u64(words + at * WORD);
    for (size_t i = 0; i < LANES; i++)
        bits |= lanes[i];
    return profile->dialect.order == HDX_BIG_ENDIAN ? __builtin_bswap64(bits) : bits;
}

static void add_words(uint32_t *restrict sums, const uint8_t *restrict words, size_t count)
{
    size_t at = 0;
    for (; at + LANES <= count; at += LANES)
#pragma GCC unroll LANES
        for (size_t i = 0; i < LANES; i++)
            sums[at + i] += (uint32_t)hdx_load_u64(words + (at + i) * WORD);
    for (; at < count; at++)
        sums[at] += (uint32_t)hdx_load_u64(words + at * WORD);
}

/* A counter of one byte is 0 if its block ran. */
static void add_to_store(const hdx_profraw_layout *layout, const hdx_profraw_profile *profile,
                         uint64_t weight, hdx_pgo_store *store)
{
    const uint8_t *counters = profile->counters.data;
    const size_t size = profile->dialect.counter_size;
    const hdx_byte_order order = profile->dialect.order;
    const hdx_pgo_function *functions = store->functions.items;
    for (size_t i = 0, count = layout->counters.count; i < count; i++) {
        const hdx_profraw_span span = layout->counters.items[i];
        uint64_t *sums = functions[span.function].counters;
        const uint8_t *at = counters + span.offset;
        bool is_saturated = false;
        for (uint64_t *sum = sums; sum < sums + span.count; sum++, at += size)
            is_saturated |= hdx_pgo_add_count(
                sum, size == 1 ? *at == 0 : hdx_load_ordered(at, WORD, order), weight);
        if (is_saturated)
            hdx_pgo_note_saturation(store, span.function);
    }
}

void hdx_profraw_flush(const hdx_profraw_layout *layout, hdx_profraw_sums *sums,
                       hdx_pgo_store *store)
{
    for (size_t i = 0; sums->words && i < layout->counters.count; i++) {
        const hdx_profraw_span span = layout->counters.items[i];
        uint64_t *counters = store->functions.items[span.function].counters;
        for (size_t at = 0; at < span.count; at++)
            if (hdx_pgo_add_count(&counters[at], sums->words[span.offset / WORD + at], 1))
                hdx_pgo_note_saturation(store, span.function);
    }
    hdx_free(store->env, sums->words);
    *sums = (hdx_profraw_sums){0};
}

hdx_status hdx_profraw_add_counters(const hdx_profraw_layout *layout,
                                    const hdx_profraw_profile *profile, uint64_t bound,
                                    uint64_t weight, hdx_profraw_sums *sums, hdx_pgo_store *store,
                                    hdx_error *err)
{
    const hdx_profraw_dialect *dialect = &profile->dialect;
    const size_t count = profile->counters.size / WORD;
    const bool can_wait = sums && weight == 1 && dialect->counter_size == WORD &&
                          dialect->order == HDX_LITTLE_ENDIAN && bound <= UINT32_MAX;
    if (can_wait && sums->bound + bound > UINT32_MAX)
        hdx_profraw_flush(layout, sums, store);
    if (can_wait && !sums->words)
        sums->words = hdx_new_array(store->env, uint32_t, count);
    if (can_wait && !sums->words)
        return hdx_fail_memory(err);
    if (can_wait) {
        add_words(sums->words, profile->counters.data, count);
        sums->bound += bound;
    } else {
        add_to_store(layout, profile, weight, store);
    }
    return HDX_OK;
}
