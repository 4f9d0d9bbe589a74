/* One thread's way into the sections of a file: a few pages of each, for reading here and there. */
#pragma once

#include "base/scanner.h"
#include "base/vec.h"
#include "binary/dwarf/file.h"

/* The most that a cache takes for one section, and for the unit that it holds. */
#define HDX_DWARF_HELD_MEMORY HDX_MIB
#define HDX_DWARF_CACHE_MEMORY (320 * HDX_KIB)

/* All zeros is a closed one. */
typedef struct hdx_dwarf_cache {
    const hdx_env *env;
    const hdx_file *file;
    hdx_dwarf_section sections[HDX_DEBUG_SECTION_COUNT]; /* borrowed */
    hdx_scanner *pages;
    hdx_buffer held; /* see hdx_dwarf_hold() */
    hdx_scanner held_scanner;
    hdx_u64_vec unit_offsets; /* see hdx_dwarf_list_units() */
} hdx_dwarf_cache;

/* `file` must be unpacked. After any result, `cache` is to be closed. */
hdx_status hdx_dwarf_cache_open(const hdx_env *env, const hdx_dwarf_file *file,
                                hdx_dwarf_cache *cache, hdx_error *err);
void hdx_dwarf_cache_close(hdx_dwarf_cache *cache);

/* A scanner at `offset` of a section. It serves until the next call for the same section. */
hdx_scanner *hdx_dwarf_at(hdx_dwarf_cache *cache, hdx_dwarf_section_id id, uint64_t offset);

/* A scanner of the caller's own, to close, for a long stretch: from `offset` up to `end` or to the
   end of the section. */
hdx_scanner hdx_dwarf_scan(const hdx_dwarf_cache *cache, hdx_dwarf_section_id id, uint64_t offset,
                           uint64_t end);

/* As hdx_dwarf_scan() on .debug_info. A stretch that is not too long is read at once, and serves
   hdx_dwarf_at() too. The scanner is good until the next call. */
hdx_scanner hdx_dwarf_hold(hdx_dwarf_cache *cache, uint64_t offset, uint64_t end);

/* Where in its section a scanner stands. */
static inline uint64_t hdx_dwarf_offset(const hdx_dwarf_cache *cache, hdx_dwarf_section_id id,
                                        const hdx_scanner *in)
{
    return hdx_scan_offset(in) - cache->sections[id].offset;
}

static inline hdx_status hdx_dwarf_check(const hdx_scanner *in, hdx_dwarf_section_id id,
                                         hdx_error *err)
{
    return hdx_scan_ok(in) ? HDX_OK : hdx_scan_report(in, hdx_dwarf_section_name(id), err);
}
