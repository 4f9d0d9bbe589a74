#include "record/modules.h"

#include "base/scanner.h"

#include <limits.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/stat.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#define MAX_MODULES (UINT64_MAX >> HDX_FRAME_ADDRESS_BITS)

static hdx_bytes build_id_among(hdx_bytes notes, uint64_t alignment)
{
    hdx_scanner in = hdx_scan_bytes(notes, NULL, 0);
    while (hdx_scan_left(&in)) {
        const uint32_t name_size = hdx_scan_u32(&in), size = hdx_scan_u32(&in);
        const uint32_t type = hdx_scan_u32(&in);
        const uint8_t *name = hdx_scan_take(&in, name_size);
        hdx_scan_skip(&in, -hdx_scan_offset(&in) % alignment);
        const uint8_t *content = hdx_scan_take(&in, size);
        if (hdx_scan_ok(&in) && type == NT_GNU_BUILD_ID && size <= HDX_MAX_BUILD_ID_LENGTH &&
            name_size == sizeof ELF_NOTE_GNU && memcmp(name, ELF_NOTE_GNU, name_size) == 0)
            return (hdx_bytes){content, size};
        hdx_scan_skip(&in, -hdx_scan_offset(&in) % alignment);
    }
    return (hdx_bytes){notes.data, 0};
}

static hdx_bytes build_id_of(const struct dl_phdr_info *module)
{
    hdx_bytes id = {(const uint8_t *)"", 0};
    for (size_t i = 0; i < module->dlpi_phnum && !id.size; i++) {
        const ElfW(Phdr) *segment = &module->dlpi_phdr[i];
        const uint8_t *start = (const uint8_t *)(module->dlpi_addr + segment->p_vaddr);
        if (segment->p_type == PT_NOTE)
            id =
                build_id_among((hdx_bytes){start, segment->p_memsz}, segment->p_align == 8 ? 8 : 4);
    }
    return id;
}

static hdx_mapping mapping_of(const struct dl_phdr_info *module, hdx_bytes build_id)
{
    hdx_mapping mapping = {.start = UINT64_MAX, .bias = module->dlpi_addr};
    for (size_t i = 0; i < module->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &module->dlpi_phdr[i];
        if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_X))
            continue;
        mapping.start = HDX_MIN(mapping.start, mapping.bias + segment->p_vaddr);
        mapping.end = HDX_MAX(mapping.end, mapping.bias + segment->p_vaddr + segment->p_memsz);
    }
    mapping.identity =
        XXH64(module->dlpi_name, strlen(module->dlpi_name), XXH64(build_id.data, build_id.size, 0));
    return mapping;
}

/* Gives the module's number in the session, or 0. The path is resolved now, before the program can
   change its directory; one that cannot be is kept as the loader has it. */
static uint64_t add_to_session(hdx_session *session, const char *name, hdx_bytes build_id)
{
    struct named_module {
        hdx_module_entry entry;
        char path[PATH_MAX];
    } *module = hdx_new(session->journal.env, struct named_module);
    if (!module)
        return 0;
    name = name[0] ? name : "/proc/self/exe";
    if (!realpath(name, module->path))
        (void)stpncpy(module->path, name, sizeof module->path);
    struct stat about;
    if (!build_id.size && stat(name, &about) == 0) {
        module->entry.file_size = (uint64_t)about.st_size;
        module->entry.modified_at = hdx_nanoseconds(about.st_mtim);
    }
    module->entry.build_id_length = build_id.size;
    memcpy(module->entry.build_id, build_id.data, build_id.size);
    const hdx_bytes key = {(const uint8_t *)module,
                           sizeof module->entry + strnlen(module->path, sizeof module->path)};
    const uint64_t number =
        hdx_session_intern(session, &session->index.modules, HDX_ENTRY_MODULE, key);
    hdx_free(session->journal.env, module);
    return number <= MAX_MODULES ? number : 0;
}

/* The index of the first mapping that ends after `address`. */
static size_t first_after(const hdx_module_map *map, uint64_t address)
{
    size_t low = 0;
    for (size_t high = map->mappings.count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (map->mappings.items[middle].end <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Puts `fresh` at `index`, in place of those that it overlaps. There is room for one more. */
static void displace(hdx_module_map *map, size_t index, hdx_mapping fresh)
{
    hdx_mapping *items = map->mappings.items;
    size_t next = index;
    for (; next < map->mappings.count && items[next].start < fresh.end; next++) {
        if (!map->displaced_end || items[next].start < map->displaced_start)
            map->displaced_start = items[next].start;
        map->displaced_end = HDX_MAX(map->displaced_end, items[next].end);
    }
    fresh.is_successor = fresh.start < map->displaced_end && fresh.end > map->displaced_start;
    memmove(&items[index + 1], &items[next], (map->mappings.count - next) * sizeof *items);
    map->mappings.count = map->mappings.count + 1 - (next - index);
    items[index] = fresh;
}

static bool holds(const hdx_module_map *map, size_t index, const hdx_mapping *mapping)
{
    if (index == map->mappings.count)
        return false;
    const hdx_mapping *known = &map->mappings.items[index];
    return known->start == mapping->start && known->end == mapping->end &&
           known->identity == mapping->identity;
}

/* dlopen() appends to the list. So the loader itself, and all before it, came with the program. */
static void find_permanent(hdx_module_map *map, const struct dl_phdr_info *module, size_t rank)
{
    if (rank == 0)
        map->is_of_program = !module->dlpi_name[0];
    if (map->is_of_program && module->dlpi_addr && module->dlpi_addr == getauxval(AT_BASE))
        map->permanent_count = rank + 1;
}

hdx_status hdx_modules_note(hdx_module_map *map, hdx_session *session, uint64_t number,
                            const struct dl_phdr_info *module, size_t rank)
{
    find_permanent(map, module, rank);
    const hdx_bytes build_id = build_id_of(module);
    const hdx_mapping fresh = mapping_of(module, build_id);
    if (fresh.start >= fresh.end)
        return HDX_OK;
    const size_t index = first_after(map, fresh.start);
    if (!holds(map, index, &fresh)) {
        HDX_TRY(
            hdx_vec_reserve(session->journal.env, &map->mappings, map->mappings.count + 1, NULL));
        displace(map, index, fresh);
    }
    hdx_mapping *mapping = &map->mappings.items[index];
    if (mapping->session != number || !mapping->module)
        mapping->module = add_to_session(session, module->dlpi_name, build_id);
    mapping->session = number;
    mapping->rank = rank;
    return mapping->module ? HDX_OK : HDX_ERR_MEMORY;
}

static const hdx_mapping *mapping_at(const hdx_module_map *map, uint64_t number, uint64_t address)
{
    static const hdx_mapping nowhere = {.rank = SIZE_MAX};
    const size_t index = first_after(map, address);
    if (index == map->mappings.count)
        return &nowhere;
    const hdx_mapping *mapping = &map->mappings.items[index];
    const bool is_known = mapping->session == number && mapping->module;
    return is_known && mapping->start <= address ? mapping : &nowhere;
}

static hdx_code code_of(const hdx_module_map *map, const hdx_mapping *mapping)
{
    if (mapping->is_successor)
        return HDX_CODE_SUCCESSOR;
    return mapping->rank < map->permanent_count ? HDX_CODE_PERMANENT : HDX_CODE_CLOSABLE;
}

hdx_code hdx_modules_translate(const hdx_module_map *map, uint64_t number, void *const *addresses,
                               size_t count, uint64_t *frames)
{
    hdx_mapping mapping = {0}; /* a copy, which stays in registers while frames are stored */
    hdx_code worst = HDX_CODE_PERMANENT;
    for (size_t i = 0; i < count; i++) {
        const uint64_t call = (uintptr_t)addresses[i] - 1;
        if (call - mapping.start >= mapping.end - mapping.start) {
            mapping = *mapping_at(map, number, call);
            const hdx_code code = code_of(map, &mapping);
            worst = HDX_MAX(worst, code);
        }
        frames[i] = mapping.module << HDX_FRAME_ADDRESS_BITS |
                    ((call - mapping.bias) & HDX_FRAME_ADDRESS_MASK);
    }
    return worst;
}
