/* Multikey quicksort on cached words. Stacks have long common prefixes: this reads each of their
   bytes about once, where a comparison sort would read them again at every comparison. */
#include "sort/order.h"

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

/* A word is padded with zeros where its string ends. */
static void load_words(const uint8_t *bytes, range all)
{
    for (hdx_sort_entry *entry = all.entries; entry < all.entries + all.count; entry++) {
        const size_t left = entry->size - all.depth;
        const uint64_t word = hdx_load_key64(bytes + entry->offset + all.depth);
        entry->word = left >= 8 ? word : word & ~(UINT64_MAX >> 8 * left);
    }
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

/* Moves the entries for which `test` holds to the front, without a branch that depends on them,
   and takes them off `rest`. */
#define SPLIT_OFF(front, rest, entry, test)                                                        \
    do {                                                                                           \
        hdx_sort_entry *edge = (rest).entries;                                                     \
        for (hdx_sort_entry *at = edge, *end = at + (rest).count; at < end; at++) {                \
            const hdx_sort_entry entry = *at;                                                      \
            *at = *edge;                                                                           \
            *edge = entry;                                                                         \
            edge += (test);                                                                        \
        }                                                                                          \
        (front) = (range){(rest).entries, (size_t)(edge - (rest).entries), (rest).depth};          \
        (rest) = (range){edge, (rest).count - (front).count, (rest).depth};                        \
    } while (0)

/* The median of three words from places that no order of the input can make a bad choice. */
static uint64_t choose_pivot(range all, uint64_t *random)
{
    uint64_t words[3];
    for (size_t i = 0; i < 3; i++) {
        *random = *random * UINT64_C(6364136223846793005) + 1;
        words[i] = all.entries[(*random >> 32) * all.count >> 32].word;
    }
    const uint64_t low = HDX_MIN(words[0], words[1]), high = HDX_MAX(words[0], words[1]);
    return HDX_MAX(low, HDX_MIN(high, words[2]));
}

/* Takes entries with equal words on to their next words. Strings that end here are prefixes of the
   others, so they go first, by size, and are done. */
static range descend(const uint8_t *bytes, range equal)
{
    size_t shortest = SIZE_MAX;
    for (size_t i = 0; i < equal.count; i++)
        shortest = HDX_MIN(shortest, equal.entries[i].size);
    for (size_t size = shortest; size < equal.depth + 8; size++) {
        range done;
        SPLIT_OFF(done, equal, entry, entry.size == size);
    }
    equal.depth += 8;
    load_words(bytes, equal);
    return equal;
}

static void sort_range(const uint8_t *bytes, range all, uint64_t *random)
{
    while (all.count > FEW) {
        const uint64_t pivot = choose_pivot(all, random);
        range others[2];
        SPLIT_OFF(others[0], all, entry, entry.word < pivot);
        SPLIT_OFF(others[1], all, entry, entry.word == pivot);
        others[1] = descend(bytes, others[1]);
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
    load_words(bytes, all);
    sort_range(bytes, all, &random);
}
