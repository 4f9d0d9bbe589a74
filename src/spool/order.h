/* Comparing and ordering byte strings, 8 bytes at a time. Each string must be followed by
   HDX_SORT_SLACK bytes that may be read. */
#pragma once

#include "base/bytes.h"

enum {
    HDX_SORT_SLACK = HDX_COPY_SLACK
};

typedef struct hdx_sort_entry {
    uint64_t word; /* the 8 bytes that are being compared */
    uint32_t offset;
    uint32_t size;
} hdx_sort_entry;

/* How many bytes begin both strings, given that the first `known` do. */
static inline size_t hdx_common_prefix(hdx_bytes a, hdx_bytes b, size_t known)
{
    const size_t most = HDX_MIN(a.size, b.size);
    for (size_t at = known; at < most; at += 8) {
        const uint64_t difference = hdx_load_u64(a.data + at) ^ hdx_load_u64(b.data + at);
        if (difference) {
            at += (size_t)__builtin_ctzll(difference) / 8;
            return HDX_MIN(at, most);
        }
    }
    return most;
}

/* Whether `a` sorts before `b`, given their common prefix. */
static inline bool hdx_precedes(hdx_bytes a, hdx_bytes b, size_t common)
{
    return common < b.size && (common == a.size || a.data[common] < b.data[common]);
}

/* Sorts entries that name strings in `bytes`. */
void hdx_sort_entries(const uint8_t *bytes, hdx_sort_entry *entries, size_t count);
