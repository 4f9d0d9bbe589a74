#include "symbolize/targets.h"

size_t hdx_targets_below(hdx_targets targets, uint64_t address)
{
    size_t low = 0, high = targets.count;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (targets.items[middle].address < address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

bool hdx_targets_claim(hdx_targets targets, hdx_dwarf_view *view, Dwarf_Die *entry, uint32_t owner)
{
    bool has_any = false;
    Dwarf_Addr base, start, end;
    ptrdiff_t next = 0;
    while ((next = dwarf_ranges(entry, next, &base, &start, &end)) > 0) {
        if (!hdx_binary_has_code_at(view->info->binary, start))
            continue;
        for (size_t i = hdx_targets_below(targets, start);
             i < targets.count && targets.items[i].address < end; i++) {
            targets.items[i].owner = owner;
            has_any = true;
        }
    }
    return hdx_dwarf_require(view, next == 0) && has_any;
}
