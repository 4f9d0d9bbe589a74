#include "heap/hdx/layout.h"

#include <xxhash.h>

static const struct {
    const char *name;
    hdx_section_form form;
    uint32_t only_version; /* 0 if all have it */
} kinds[HDX_SECTION_KINDS] = {
    [HDX_SUMMARY] = {"summary", HDX_BLOCKS, 0},
    [HDX_CONTEXTS] = {"contexts", HDX_BLOCKS, 0},
    [HDX_DETAILS] = {"details", HDX_BLOCKS, 0},
    [HDX_HISTOGRAMS] = {"histograms", HDX_PAGES, 0},
    [HDX_V1_CHAINS] = {"chains", HDX_PAGES, 1},
    [HDX_STRINGS] = {"strings", HDX_PAGES, 0},
    [HDX_V1_FUNCTIONS] = {"functions", HDX_PAGES, 1},
    [HDX_V1_ORDER] = {"order", HDX_PAGES, 1},
    [HDX_BUILD_IDS] = {"build ids", HDX_PAGES, 0},
    [HDX_DATA] = {"data", HDX_PAGES, 0},
    [HDX_GUIDS] = {"guids", HDX_ROWS, 2},
    [HDX_FUNCTIONS] = {"functions", HDX_ROWS, 2},
    [HDX_RECORDS] = {"records", HDX_PAGES, 2},
    [HDX_CHAINS] = {"chains", HDX_ROWS, 2},
    [HDX_INLINED] = {"inlined frames", HDX_ROWS, 2},
    [HDX_DESCRIPTIONS] = {"descriptions", HDX_ROWS, 2},
    [HDX_BATCHES] = {"batches", HDX_ROWS, 2},
    [HDX_TIMELINE] = {"timeline", HDX_ROWS, 2},
    [HDX_NAMESAKES] = {"namesakes", HDX_ROWS, 2},
    [HDX_MODULES] = {"modules", HDX_ROWS, 2},
};

const char *hdx_section_name(uint32_t kind)
{
    return kind < HDX_SECTION_KINDS && kinds[kind].name ? kinds[kind].name : "unknown section";
}

hdx_section_form hdx_section_form_in(uint32_t version, uint32_t kind)
{
    if (kind >= HDX_SECTION_KINDS ||
        (kinds[kind].only_version && kinds[kind].only_version != version))
        return HDX_UNKNOWN_FORM;
    return kinds[kind].form;
}

unsigned hdx_widest_cell(hdx_section_kind kind, size_t cell)
{
    const bool has_frames = kind == HDX_CHAINS || kind == HDX_INLINED;
    if (has_frames && cell == HDX_FRAME_LINE)
        return 32;
    if (has_frames && cell == HDX_FRAME_COLUMN)
        return 33;
    return has_frames || kind == HDX_FUNCTIONS ? 56 : 64;
}

uint32_t hdx_row_size(const uint8_t widths[HDX_MAX_CELLS])
{
    uint32_t bits = 0;
    for (size_t i = 0; i < HDX_MAX_CELLS; i++)
        bits += widths[i];
    return bits ? (bits + 7) / 8 : 1;
}

uint64_t hdx_checksum(hdx_bytes bytes, uint64_t seed)
{
    return XXH3_64bits_withSeed(bytes.size ? bytes.data : (const uint8_t *)"", bytes.size, seed);
}

uint64_t hdx_block_checksum(const hdx_index_entry *entry, uint64_t content)
{
    uint8_t place[16];
    hdx_store_u64(place, entry->offset);
    hdx_store_u32(place + 8, entry->stored_size);
    hdx_store_u32(place + 12, entry->plain_size);
    return hdx_checksum((hdx_bytes){place, sizeof place}, content);
}

uint64_t hdx_function_hash(uint64_t guid, uint64_t seed)
{
    uint8_t key[sizeof guid];
    hdx_store_u64(key, guid);
    return hdx_checksum((hdx_bytes){key, sizeof key}, seed);
}

#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
bool hdx_fuzzing_ignores_checksums;
#endif

bool hdx_checksums_agree(uint64_t computed, uint64_t stored)
{
#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
    if (hdx_fuzzing_ignores_checksums)
        return true;
#endif
    return computed == stored;
}
