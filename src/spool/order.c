/* Multikey quicksort on cached words. Stacks have long common prefixes: this reads each of their
   bytes about once, where a comparison sort would read them again at every comparison. */
#include "spool/order.h"

enum {
    FEW = 12
};

/* Entries whose strings agree up to `depth`, with their words loaded from there. */
typedef struct range {
    hdx_sort_entry *entries;
    size_t count;
    size_t depth;
} range;

static hdx_bytes string_of(const uint8_t *bytes, const hdx_sort_entry *entry)
{
    return (hdx_bytes){bytes + entry->offset, entry->size};
}

static bool string_precedes(const uint8_t *bytes, const hdx_sort_entry *a, const hdx_sort_entry *b,
                            size_t depth)
{
    const hdx_bytes first = string_of(bytes, a), second = string_of(bytes, b);
    return hdx_precedes(first, second, hdx_common_prefix(first, second, depth));
}

/* A word is padded with zeros where its string ends. Tells whether all are whole and equal. */
static bool load_words(const uint8_t *bytes, range all)
{
    uint64_t some = 0, every = UINT64_MAX;
    bool are_whole = true;
    for (hdx_sort_entry *entry = all.entries; entry < all.entries + all.count; entry++) {
        const size_t left = entry->size - all.depth;
        uint64_t word = hdx_load_key64(bytes + entry->offset + all.depth);
        if (left < 8) {
            word &= ~(UINT64_MAX >> 8 * left);
            are_whole = false;
        }
        entry->word = word;
        some |= word;
        every &= word;
    }
    return are_whole && some == every;
}

static void insertion_sort(const uint8_t *bytes, range all)
{
    for (size_t i = 1; i < all.count; i++) {
        const hdx_sort_entry moving = all.entries[i];
        hdx_sort_entry *at = all.entries + i;
        for (; at > all.entries && at[-1].word >= moving.word; at--) {
            if (at[-1].word == moving.word && !string_precedes(bytes, &moving, at - 1, all.depth))
                break;
            *at = at[-1];
        }
        *at = moving;
    }
}

/* Swaps in whole 16-byte moves. If the halves were stored apart, a load of both that follows at
   once, as it does in split_off(), would stall. */
static inline void swap(hdx_sort_entry *a, hdx_sort_entry *b)
{
    typedef uint64_t whole __attribute__((vector_size(16), aligned(8), may_alias));
    const whole first = *(whole *)a, second = *(whole *)b;
    *(whole *)a = second;
    *(whole *)b = first;
}

typedef enum criterion {
    WORD_BELOW,
    WORD_IS,
    SIZE_IS
} criterion;

/* A bit for each of at most 64 entries that meets a criterion. */
HDX_ALWAYS_INLINE uint64_t judge(const hdx_sort_entry *entries, size_t count, criterion by,
                                 uint64_t value)
{
    uint64_t bits = 0;
    for (const hdx_sort_entry *at = entries + count; at-- > entries;)
        bits += bits + (by == WORD_BELOW ? at->word < value
                        : by == WORD_IS  ? at->word == value
                                         : at->size == value);
    return bits;
}

/* Takes the entries that meet a criterion off `rest`. They are judged before any is moved, so
   neither a branch nor an address waits for a comparison. */
HDX_ALWAYS_INLINE range split_off(range *rest, criterion by, uint64_t value)
{
    hdx_sort_entry *const first = rest->entries, *const end = first + rest->count, *edge = first;
    for (hdx_sort_entry *block = first; block < end; block += HDX_MIN(end - block, 64))
        for (uint64_t bits = judge(block, (size_t)HDX_MIN(end - block, 64), by, value); bits;
             bits &= bits - 1)
            swap(block + __builtin_ctzll(bits), edge++);
    *rest = (range){edge, (size_t)(end - edge), rest->depth};
    return (range){first, (size_t)(edge - first), rest->depth};
}

/* The median of three words from places that no order of the input can make a bad choice. */
static uint64_t choose_pivot(range all, uint64_t *random, bool *is_repeated)
{
    uint64_t words[3];
    for (size_t i = 0; i < 3; i++) {
        *random = *random * UINT64_C(6364136223846793005) + 1;
        words[i] = all.entries[(*random >> 32) * all.count >> 32].word;
    }
    const uint64_t low = HDX_MIN(words[0], words[1]), high = HDX_MAX(words[0], words[1]);
    *is_repeated = (low == high) | (words[2] == low) | (words[2] == high);
    return HDX_MAX(low, HDX_MIN(high, words[2]));
}

/* Takes entries with equal words on to their next words. Strings that end here are prefixes of the
   others, so they go first, by size, and are done. */
static range descend(const uint8_t *bytes, range equal)
{
    size_t shortest = SIZE_MAX;
    for (size_t i = 0; i < equal.count; i++)
        shortest = HDX_MIN(shortest, equal.entries[i].size);
    for (size_t size = shortest; size < equal.depth + 8; size++)
        (void)split_off(&equal, SIZE_IS, size);
    do
        equal.depth += 8;
    while (equal.count > 1 && load_words(bytes, equal));
    return equal;
}

static void sort_range(const uint8_t *bytes, range all, uint64_t *random)
{
    while (all.count > FEW) {
        bool is_repeated;
        const uint64_t pivot = choose_pivot(all, random, &is_repeated);
        range others[2] = {0};
        others[0] = split_off(&all, WORD_BELOW, pivot);
        if (is_repeated)
            others[1] = descend(bytes, split_off(&all, WORD_IS, pivot));
        /* Looping on the largest of the three keeps the recursion to log n levels. */
        for (size_t i = 0; i < 2; i++) {
            const range smaller = others[i].count < all.count ? others[i] : all;
            all = others[i].count < all.count ? all : others[i];
            sort_range(bytes, smaller, random);
        }
    }
    insertion_sort(bytes, all);
}

void hdx_sort_entries(const uint8_t *bytes, hdx_sort_entry *entries, size_t count)
{
    size_t in_order = 1;
    while (in_order < count &&
           !string_precedes(bytes, &entries[in_order], &entries[in_order - 1], 0))
        in_order++;
    if (in_order >= count)
        return;
    const range all = {entries, count, 0};
    uint64_t random = count;
    (void)load_words(bytes, all);
    sort_range(bytes, all, &random);
}
