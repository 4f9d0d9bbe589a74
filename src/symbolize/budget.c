#include "symbolize/budget.h"

#include <inttypes.h>

/* The code of libdw and libelf, and the small things. */
#define BASE_MEMORY HDX_MIB

/* A view's pages, the scanners' windows, a line table's files and a thread's stack. */
#define THREAD_MEMORY (HDX_DWARF_PAGE_MEMORY + HDX_MIB)

/* Its chain and the names of its functions, in a unit's catalog and in the caller's. */
#define ADDRESS_MEMORY (2 * HDX_KIB)

/* What libdw keeps for each unit that it has seen, and for the abbreviations of one it has read. */
#define LISTED_UNIT_MEMORY (2 * HDX_KIB)
#define READ_UNIT_MEMORY (64 * HDX_KIB)

#define LEAST_ALLOWANCE (4 * HDX_MIB)

/* Opening a view takes time for every unit, so with many units it must be done more seldom. */
#define ALLOWANCE_PER_UNIT (8 * HDX_KIB)

/* For a guess at their number before they can be counted. */
#define SMALL_UNIT_SIZE (16 * HDX_KIB)

/* Less debug info than this is read before another thread has got going. */
#define WORK_PER_THREAD (2 * HDX_MIB)

/* Resolving an address takes as long as walking this much. */
#define WORK_PER_ADDRESS HDX_KIB

uint64_t hdx_unit_burden(const hdx_unit *unit)
{
    return READ_UNIT_MEMORY + unit->split_file_size;
}

uint64_t hdx_burden_allowance(size_t total_units)
{
    return HDX_MAX(LEAST_ALLOWANCE, total_units * ALLOWANCE_PER_UNIT);
}

static uint64_t shared_memory(const hdx_debug_info *info, size_t address_count)
{
    return BASE_MEMORY + hdx_sections_memory(&info->main) + hdx_sections_memory(&info->alt) +
           address_count * ADDRESS_MEMORY;
}

static hdx_status refuse(const hdx_symbolize_options *options, const hdx_debug_info *info,
                         uint64_t need, hdx_error *err)
{
    if (options->memory_needed)
        *options->memory_needed = need;
    return hdx_fail(err, HDX_ERR_LIMIT, info->binary->path,
                    "reading its debug info needs %" PRIu64
                    " MiB, more than the memory limit leaves",
                    need / HDX_MIB + 1);
}

hdx_status hdx_afford_loading(const hdx_symbolize_options *options, const hdx_debug_info *info,
                              size_t address_count, hdx_error *err)
{
    const uint64_t least = shared_memory(info, address_count) + THREAD_MEMORY;
    if (options->memory_budget == 0 || options->memory_budget >= least)
        return HDX_OK;
    /* Rather ask for too much than have the caller come back and be refused again. */
    const uint64_t units =
        (info->main.all[HDX_DEBUG_INFO].size + info->alt.all[HDX_DEBUG_INFO].size) /
            SMALL_UNIT_SIZE +
        1;
    return refuse(
        options, info,
        least + units * LISTED_UNIT_MEMORY + hdx_burden_allowance(units) + READ_UNIT_MEMORY, err);
}

hdx_status hdx_afford_threads(const hdx_symbolize_options *options, const hdx_debug_info *info,
                              const hdx_units *units, size_t address_count, unsigned *threads,
                              hdx_error *err)
{
    uint64_t work = 0, burden = 0, heaviest = 0;
    for (size_t i = 0; i < units->list.count; i++) {
        const hdx_unit *unit = &units->list.items[i];
        work += unit->size + unit->split_file_size + unit->targets.count * WORK_PER_ADDRESS;
        burden += hdx_unit_burden(unit);
        heaviest = HDX_MAX(heaviest, hdx_unit_burden(unit));
    }
    const uint64_t shared = shared_memory(info, address_count);
    const uint64_t each = THREAD_MEMORY + units->total * LISTED_UNIT_MEMORY +
                          HDX_MIN(burden, hdx_burden_allowance(units->total) + heaviest);
    const uint64_t budget = options->memory_budget ? options->memory_budget : UINT64_MAX;
    if (budget < shared + each)
        return refuse(options, info, shared + each, err);

    const uint64_t useful = HDX_MIN(units->list.count, work / WORK_PER_THREAD + 1);
    const uint64_t allowed = HDX_MIN(options->threads, (budget - shared) / each);
    *threads = (unsigned)HDX_MAX(1, HDX_MIN(useful, allowed));
    return HDX_OK;
}
