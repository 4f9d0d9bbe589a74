#include "binary/dwarf/cache.h"

#define STREAM_WINDOW (64 * HDX_KIB)

enum {
    PAGES = 64, /* for each section */
    ALL_PAGES = PAGES * HDX_DEBUG_SECTION_COUNT,
    PAGE_BYTES = 3584,
    PAGE_WINDOW = 4000 /* with room for what begins in a page and ends in the next */
};

hdx_status hdx_dwarf_cache_open(const hdx_env *env, const hdx_dwarf_file *file,
                                hdx_dwarf_cache *cache, hdx_error *err)
{
    *cache = (hdx_dwarf_cache){.env = env,
                               .held.env = env,
                               .file = &file->object.file,
                               .pages = hdx_new_array(env, hdx_scanner, ALL_PAGES)};
    memcpy(cache->sections, file->sections, sizeof cache->sections);
    return cache->pages ? HDX_OK : hdx_fail_memory(err);
}

void hdx_dwarf_cache_close(hdx_dwarf_cache *cache)
{
    if (!cache->pages)
        return;
    for (size_t i = 0; i < ALL_PAGES; i++)
        if (cache->pages[i].name)
            hdx_scan_close(&cache->pages[i]);
    hdx_free(cache->env, cache->pages);
    hdx_buffer_free(&cache->held);
    hdx_vec_free(cache->env, &cache->unit_offsets);
    *cache = (hdx_dwarf_cache){0};
}

static hdx_scanner scan(const hdx_dwarf_cache *cache, const hdx_dwarf_section *section,
                        uint64_t end, size_t window_size)
{
    if (section->bytes)
        return hdx_scan_bytes((hdx_bytes){section->bytes, (size_t)end}, cache->file->name,
                              section->offset);
    return hdx_scan_file(cache->env, cache->file, section->offset, section->offset + end,
                         window_size);
}

hdx_scanner *hdx_dwarf_at(hdx_dwarf_cache *cache, hdx_dwarf_section_id id, uint64_t offset)
{
    const hdx_dwarf_section *section = &cache->sections[id];
    hdx_scanner *held = &cache->held_scanner;
    if (id == HDX_DEBUG_INFO && section->offset + offset - held->first < cache->held.size) {
        hdx_scan_seek(held, section->offset + offset);
        return held;
    }
    const uint64_t page = offset / PAGE_BYTES;
    hdx_scanner *in = &cache->pages[(size_t)id * PAGES + page % PAGES];
    if (!in->name)
        *in = scan(cache, section, section->size, PAGE_WINDOW);
    if (hdx_scan_require(in, offset < section->size, "an offset is out of range")) {
        hdx_scan_seek(in, section->offset + page * PAGE_BYTES);
        (void)hdx_scan_take(in, 1);
        hdx_scan_seek(in, section->offset + offset);
    }
    return in;
}

hdx_scanner hdx_dwarf_scan(const hdx_dwarf_cache *cache, hdx_dwarf_section_id id, uint64_t offset,
                           uint64_t end)
{
    const hdx_dwarf_section *section = &cache->sections[id];
    hdx_scanner in = scan(cache, section, HDX_MIN(end, section->size), STREAM_WINDOW);
    hdx_scan_seek(&in, hdx_saturating_add(section->offset, offset));
    return in;
}

hdx_scanner hdx_dwarf_hold(hdx_dwarf_cache *cache, uint64_t offset, uint64_t end)
{
    hdx_scanner in = hdx_dwarf_scan(cache, HDX_DEBUG_INFO, offset, end);
    const uint64_t start = hdx_scan_offset(&in), size = hdx_scan_left(&in);
    if (!in.file || size == 0 || size >= HDX_DWARF_HELD_MEMORY)
        return in;
    cache->held.size = 0;
    in.window = cache->held;
    const uint8_t *bytes = hdx_scan_take(&in, size);
    cache->held = in.window;
    in.window = (hdx_buffer){.env = cache->env};
    if (!bytes)
        return in;
    cache->held.size = (size_t)size;
    return cache->held_scanner = hdx_scan_bytes((hdx_bytes){bytes, (size_t)size}, in.name, start);
}
