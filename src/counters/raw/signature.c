#include "counters/raw/signature.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

enum {
    WORD = 8
};

/* A function's address becomes its distance from the first, plus 1. It is inlined for the usual
   case, in which its last two arguments are constants. */
static inline void unload(const hdx_profraw_dialect *dialect, uint8_t *records, size_t size,
                          uint64_t *base, size_t pointer_size, hdx_byte_order order)
{
    const size_t step = dialect->record_size;
    uint64_t first = *base;
    for (size_t offset = dialect->function_at; offset < size; offset += step) {
        const uint64_t address = hdx_load_ordered(records + offset, pointer_size, order);
        first = first ? first : address;
        const uint64_t place = address ? address - first + 1 : 0;
        hdx_store_u64(records + offset, pointer_size == WORD ? place : (uint32_t)place);
        if (pointer_size == WORD)
            hdx_store_u64(records + offset + WORD, 0);
    }
    *base = first;
}

static void hash_onto(hdx_profraw_signature *signature, const void *data, size_t size)
{
    const XXH128_hash_t more = XXH3_128bits(data, size);
    const uint64_t both[] = {signature->words[0], signature->words[1], more.low64, more.high64};
    const XXH128_hash_t hash = XXH3_128bits(both, sizeof both);
    *signature = (hdx_profraw_signature){{hash.low64, hash.high64}};
}

/* A section passes through the room, which stays in the CPU's cache. With `base` it is of records.
 */
static hdx_status hash_section(const hdx_profraw_dialect *dialect, hdx_profraw_section section,
                               uint8_t *room, uint64_t *base, hdx_profraw_signature *signature,
                               hdx_error *err)
{
    const size_t most = HDX_PROFRAW_WINDOW / dialect->record_size * dialect->record_size;
    for (uint64_t at = 0; at < section.size; at += most) {
        const size_t size = (size_t)HDX_MIN(section.size - at, (uint64_t)most);
        HDX_TRY(hdx_file_read(section.file, section.offset + at, room, size, err));
        if (base && dialect->pointer_size == WORD && dialect->order == HDX_LITTLE_ENDIAN)
            unload(dialect, room, size, base, WORD, HDX_LITTLE_ENDIAN);
        else if (base)
            unload(dialect, room, size, base, dialect->pointer_size, dialect->order);
        hash_onto(signature, room, size);
    }
    return HDX_OK;
}

hdx_status hdx_profraw_sign_header(const hdx_profraw_profile *profile, uint8_t *room,
                                   hdx_profraw_signature *signature, hdx_error *err)
{
    const hdx_profraw_dialect *dialect = &profile->dialect;
    const uint64_t facts[] = {dialect->version,      dialect->order,        dialect->kind,
                              dialect->pointer_size, profile->records.size, profile->counters.size,
                              profile->bitmaps.size, profile->names.size,   profile->counters_delta,
                              profile->bitmaps_delta};
    *signature = (hdx_profraw_signature){{0}};
    hash_onto(signature, facts, sizeof facts);
    return hash_section(dialect, profile->binary_ids, room, NULL, signature, err);
}

hdx_status hdx_profraw_sign_rest(const hdx_profraw_profile *profile, uint8_t *room,
                                 hdx_profraw_signature *signature, uint64_t *base, hdx_error *err)
{
    const hdx_profraw_dialect *dialect = &profile->dialect;
    *base = 0;
    HDX_TRY(hash_section(dialect, profile->records, room, base, signature, err));
    HDX_TRY(hash_section(dialect, profile->names, room, NULL, signature, err));
    return hash_section(dialect, profile->vtable_names, room, NULL, signature, err);
}
