/* Finds the sections of one profile in a raw file of counters. A file has a profile for the
   program, and one for each of its instrumented libraries. format-spec/counters.md describes them.
 */
#pragma once

#include "counters/model/encodings.h"
#include "counters/model/metadata.h"

enum {
    HDX_PROFRAW_FIRST_VERSION = 8,
    HDX_PROFRAW_SHARED_VERSION = 10, /* that of clang 19 to 22 */
    HDX_PROFRAW_LAST_VERSION = 11,
    HDX_PROFRAW_WINDOW = 64 * HDX_KIB /* how much of a section is read at a time */
};

/* How a profile is encoded, and where the members of a data record lie. */
typedef struct hdx_profraw_dialect {
    uint32_t version;
    hdx_byte_order order;
    uint64_t kind;         /* HDX_PGO_ bits */
    uint64_t version_word; /* as it stands, with all flags */
    size_t pointer_size, counter_size, record_size, value_kinds;
    size_t bitmap_at, function_at, count_at, sites_at, bitmap_size_at; /* 0 if it has none */
} hdx_profraw_dialect;

enum {
    HDX_PROFRAW_HASH_AT = 8, /* after the hash of the name */
    HDX_PROFRAW_COUNTERS_AT = 16
};

/* Where its bytes lie, which is in the binary for the records and names of some profiles. */
typedef struct hdx_profraw_section {
    const hdx_file *file;
    uint64_t offset, size;
} hdx_profraw_section;

static inline hdx_scanner hdx_profraw_scan_section(const hdx_env *env, hdx_profraw_section section)
{
    return hdx_scan_file(env, section.file, section.offset, section.offset + section.size,
                         HDX_PROFRAW_WINDOW);
}

typedef struct hdx_profraw_profile {
    hdx_profraw_dialect dialect;
    hdx_profraw_section binary_ids, records, counters, bitmaps, names, vtables, vtable_names;

    /* What a record's pointers are counted from: the distance from the first record to the start of
       their section. Each later record is as much nearer as it lies further on. */
    uint64_t counters_delta, bitmaps_delta;
    bool is_absolute; /* the pointers are addresses, and the deltas those of the sections */
    bool has_uniformity;
} hdx_profraw_profile;

bool hdx_profraw_sniff(hdx_bytes head);

/* The version in a head that hdx_profraw_sniff() takes, or 0 if it is cut short. */
uint32_t hdx_profraw_version(hdx_bytes head);

/* `in` scans `file`. It is left at the profile's value data. */
hdx_status hdx_profraw_scan_profile(hdx_scanner *in, const hdx_file *file,
                                    hdx_profraw_profile *profile, hdx_error *err);

/* Fills in where the members of a record lie, from the version and the size of a pointer. */
void hdx_profraw_place_members(hdx_profraw_dialect *it);

static inline uint64_t hdx_profraw_pointer(const hdx_profraw_dialect *dialect, const uint8_t *at)
{
    return hdx_load_ordered(at, dialect->pointer_size, dialect->order);
}

/* Cuts the result of arithmetic on pointers to their size. */
static inline uint64_t hdx_profraw_wrap(const hdx_profraw_dialect *dialect, uint64_t pointer)
{
    return dialect->pointer_size == sizeof pointer ? pointer : (uint32_t)pointer;
}
