#include "heap/symbolize/estimate.h"

#include "binary/split.h"

#include <inttypes.h>

/* The lists of sections and of units, and the small things. */
#define BASE_MEMORY HDX_MIB

/* The pages of a dozen sections, the abbreviations, a line table's files and a thread's stack. */
#define THREAD_MEMORY (12 * HDX_DWARF_CACHE_MEMORY + HDX_DWARF_HELD_MEMORY + HDX_MIB)

/* Its frames and the names of their functions, in its unit and in the catalog. C++ has the most of
   both, and takes under half of this. */
#define ADDRESS_MEMORY HDX_KIB

/* Less debug info than this is read before another thread has got going. */
#define WORK_PER_THREAD (2 * HDX_MIB)

/* Resolving an address takes as long as walking this much, and opening a split file as that. */
#define WORK_PER_ADDRESS HDX_KIB
#define WORK_PER_SPLIT_FILE (256 * HDX_KIB)

static uint64_t shared_memory(const hdx_debug_info *info, size_t address_count)
{
    return BASE_MEMORY + hdx_dwarf_file_memory(&info->main) + hdx_dwarf_file_memory(&info->shared) +
           hdx_dwarf_file_memory(&info->package) + address_count * ADDRESS_MEMORY;
}

static hdx_status afford(const hdx_symbolize_options *options, const hdx_debug_info *info,
                         uint64_t need, hdx_error *err)
{
    if (options->memory_budget == 0 || options->memory_budget >= need)
        return HDX_OK;
    if (options->memory_needed)
        *options->memory_needed = need;
    return hdx_fail(err, HDX_ERR_LIMIT, info->binary->path,
                    "reading its debug info needs %" PRIu64
                    " MiB, more than the memory limit leaves",
                    need / HDX_MIB + 1);
}

hdx_status hdx_afford_unpacking(const hdx_symbolize_options *options, const hdx_debug_info *info,
                                size_t address_count, hdx_error *err)
{
    return afford(options, info, shared_memory(info, address_count) + THREAD_MEMORY, err);
}

/* A thread has one split file open at a time, which takes memory only if it is compressed. */
static hdx_status largest_split_file(const hdx_debug_info *info, hdx_dwarf_reader *reader,
                                     const hdx_units *units, uint64_t *largest, hdx_error *err)
{
    for (size_t i = 0; i < units->list.count; i++) {
        if (!units->list.items[i].is_skeleton)
            continue;
        hdx_dwarf_unit *skeleton;
        uint64_t memory;
        hdx_dwarf_close_units(reader);
        HDX_TRY(hdx_dwarf_open_unit(reader, &reader->main, units->list.items[i].offset, &skeleton,
                                    err));
        HDX_TRY(hdx_split_file_memory(info, skeleton, &memory, err));
        *largest = HDX_MAX(*largest, memory);
    }
    return HDX_OK;
}

hdx_status hdx_afford_threads(const hdx_symbolize_options *options, const hdx_debug_info *info,
                              hdx_dwarf_reader *reader, const hdx_units *units,
                              size_t address_count, unsigned *threads, hdx_error *err)
{
    uint64_t work = 0, split_file = 0;
    for (size_t i = 0; i < units->list.count; i++) {
        const hdx_unit *unit = &units->list.items[i];
        work += unit->size + unit->is_skeleton * WORK_PER_SPLIT_FILE +
                unit->targets.count * WORK_PER_ADDRESS;
    }
    if (options->memory_budget)
        HDX_TRY(largest_split_file(info, reader, units, &split_file, err));
    const uint64_t shared = shared_memory(info, address_count), each = THREAD_MEMORY + split_file;
    HDX_TRY(afford(options, info, shared + each, err));

    const uint64_t budget = options->memory_budget ? options->memory_budget : UINT64_MAX;
    const uint64_t useful = HDX_MIN(units->list.count, work / WORK_PER_THREAD + 1);
    const uint64_t allowed = HDX_MIN(options->threads, (budget - shared) / each);
    *threads = (unsigned)HDX_MAX(1, HDX_MIN(useful, allowed));
    return HDX_OK;
}
