#include "heap/symbolize/estimate.h"

#include "binary/split.h"
#include "port/memory.h"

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

static uint64_t shared_memory(const hdx_debug_info *info)
{
    return BASE_MEMORY + hdx_dwarf_file_memory(&info->main) + hdx_dwarf_file_memory(&info->shared) +
           hdx_dwarf_file_memory(&info->package);
}

/* What surely suffices for one thread. */
static uint64_t most_memory(const hdx_estimate *self)
{
    return shared_memory(self->info) + THREAD_MEMORY + self->split_file +
           (uint64_t)self->address_count * ADDRESS_MEMORY;
}

static bool fits(const hdx_estimate *self, uint64_t need)
{
    return self->options->memory_budget == 0 || need <= self->options->memory_budget;
}

static hdx_status refuse(const hdx_estimate *self, hdx_error *err)
{
    const uint64_t need = most_memory(self);
    if (self->options->memory_needed)
        *self->options->memory_needed = need;
    return hdx_fail(err, HDX_ERR_LIMIT, self->info->binary->path,
                    "reading its debug info needs %" PRIu64
                    " MiB, more than the memory limit leaves",
                    need / HDX_MIB + 1);
}

hdx_status hdx_estimate_open(hdx_estimate *self, const hdx_symbolize_options *options,
                             const hdx_debug_info *info, size_t address_count, hdx_error *err)
{
    *self = (hdx_estimate){
        .options = options,
        .info = info,
        .address_count = address_count,
        .most_resident = options->memory_budget ? hdx_resident_size() + options->memory_budget : 0};
    return fits(self, shared_memory(info) + THREAD_MEMORY) ? HDX_OK : refuse(self, err);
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

hdx_status hdx_afford_threads(hdx_estimate *self, hdx_dwarf_reader *reader, const hdx_units *units,
                              unsigned *threads, hdx_error *err)
{
    const hdx_symbolize_options *options = self->options;
    uint64_t work = 0, most_addresses = 0;
    for (size_t i = 0; i < units->list.count; i++) {
        const hdx_unit *unit = &units->list.items[i];
        work += unit->size + unit->is_skeleton * WORK_PER_SPLIT_FILE +
                unit->targets.count * WORK_PER_ADDRESS;
        most_addresses = HDX_MAX(most_addresses, unit->targets.count);
    }
    if (options->memory_budget)
        HDX_TRY(largest_split_file(self->info, reader, units, &self->split_file, err));
    const uint64_t shared = shared_memory(self->info), each = THREAD_MEMORY + self->split_file;
    const uint64_t with_all = most_memory(self);
    *threads = 1;
    if (fits(self, with_all)) {
        const uint64_t budget = options->memory_budget ? options->memory_budget : UINT64_MAX;
        const uint64_t useful = HDX_MIN(units->list.count, work / WORK_PER_THREAD + 1);
        const uint64_t allowed = HDX_MIN(options->threads, 1 + (budget - with_all) / each);
        *threads = (unsigned)HDX_MAX(1, HDX_MIN(useful, allowed));
        return HDX_OK;
    }
    self->reserve = each + most_addresses * ADDRESS_MEMORY;
    return options->is_last_try && fits(self, shared + self->reserve) ? HDX_OK : refuse(self, err);
}

hdx_status hdx_afford_unit(const hdx_estimate *self, hdx_error *err)
{
    if (self->reserve == 0 || hdx_resident_size() + self->reserve <= self->most_resident)
        return HDX_OK;
    return refuse(self, err);
}
