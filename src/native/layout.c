#include "native/layout.h"

#include <xxhash.h>

const char *hdx_section_name(uint32_t kind)
{
    static const char *const names[HDX_SECTION_KINDS] = {
        [HDX_SUMMARY] = "summary",     [HDX_CONTEXTS] = "contexts",
        [HDX_DETAILS] = "details",     [HDX_HISTOGRAMS] = "histograms",
        [HDX_CHAINS] = "chains",       [HDX_STRINGS] = "strings",
        [HDX_FUNCTIONS] = "functions", [HDX_GUID_ORDER] = "order",
        [HDX_BUILD_IDS] = "build ids", [HDX_DATA] = "data"};
    return kind < HDX_SECTION_KINDS && names[kind] ? names[kind] : "unknown section";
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
