#include "counters/raw_signature.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

enum {
    WORD = 8,
    STRETCH = 1024 /* records */
};

/* It is inlined for the usual case, in which its last two arguments are constants. */
static inline void unload(const hdx_profraw_dialect *dialect, uint8_t *records, size_t size,
                          uint64_t *base, size_t pointer_size, hdx_byte_order order)
{
    const size_t step = dialect->record_size;
    uint64_t first = *base;
    for (size_t offset = dialect->function_at; offset < size; offset += step) {
        const uint64_t address = hdx_load_ordered(records + offset, pointer_size, order);
        first = first ? first : address;
        const uint64_t place = address ? address - first + 1 : 0;
        const uint64_t pointers[2] = {order == HDX_BIG_ENDIAN
                                          ? __builtin_bswap64(place) >> (64 - 8 * pointer_size)
                                      : pointer_size == WORD ? place
                                                             : (uint32_t)place};
        memcpy(records + offset, pointers, 2 * pointer_size);
    }
    *base = first;
}

static XXH128_hash_t hash_onto(XXH128_hash_t so_far, const void *data, size_t size)
{
    const XXH128_hash_t both[] = {so_far, XXH3_128bits(data, size)};
    return XXH3_128bits(both, sizeof both);
}

static XXH128_hash_t hash_all_but_records(const hdx_profraw_profile *it)
{
    const hdx_profraw_dialect *dialect = &it->dialect;
    const uint64_t facts[] = {dialect->version,      dialect->order,    dialect->kind,
                              dialect->pointer_size, it->counters.size, it->bitmaps.size,
                              it->counters_delta,    it->bitmaps_delta};
    XXH128_hash_t hash = XXH3_128bits(facts, sizeof facts);
    const hdx_bytes others[] = {it->binary_ids, it->names, it->vtable_names};
    for (size_t i = 0; i < HDX_COUNT_OF(others); i++)
        hash = hash_onto(hash, others[i].data, others[i].size);
    return hash;
}

static XXH128_hash_t hash_stretch(XXH128_hash_t so_far, const hdx_profraw_dialect *dialect,
                                  uint8_t *records, size_t size, uint64_t *base)
{
    if (dialect->pointer_size == WORD && dialect->order == HDX_LITTLE_ENDIAN)
        unload(dialect, records, size, base, WORD, HDX_LITTLE_ENDIAN);
    else
        unload(dialect, records, size, base, dialect->pointer_size, dialect->order);
    return hash_onto(so_far, records, size);
}

static size_t stretch_at(const hdx_profraw_profile *profile, size_t at)
{
    return HDX_MIN(profile->records.size - at, STRETCH * profile->dialect.record_size);
}

hdx_profraw_signature hdx_profraw_sign(const hdx_profraw_profile *profile, uint8_t *records,
                                       uint64_t *base)
{
    XXH128_hash_t hash = hash_all_but_records(profile);
    *base = 0;
    for (size_t at = 0, size; (size = stretch_at(profile, at)); at += size)
        hash = hash_stretch(hash, &profile->dialect, records + at, size, base);
    return (hdx_profraw_signature){{hash.low64, hash.high64}};
}

hdx_status hdx_profraw_sign_in_passing(const hdx_profraw_profile *profile, uint8_t *room,
                                       const hdx_file *file, uint64_t offset, uint64_t *base,
                                       hdx_profraw_signature *signature, hdx_error *err)
{
    XXH128_hash_t hash = hash_all_but_records(profile);
    *base = 0;
    for (size_t at = 0, size; (size = stretch_at(profile, at)); at += size) {
        HDX_TRY(hdx_file_read(file, offset + at, room, size, err));
        hash = hash_stretch(hash, &profile->dialect, room, size, base);
    }
    *signature = (hdx_profraw_signature){{hash.low64, hash.high64}};
    return HDX_OK;
}
