#include "dwarf/walk.h"

void hdx_dwarf_walk_open(const hdx_dwarf_unit *unit, hdx_dwarf_walk *walk)
{
    *walk = (hdx_dwarf_walk){
        .unit = unit,
        .in = hdx_dwarf_scan(unit->cache, HDX_DEBUG_INFO, unit->root.offset, unit->end)};
}

static void skip_fields(hdx_scanner *in, const hdx_dwarf_abbreviations *table,
                        const hdx_dwarf_abbreviation *layout)
{
    for (uint32_t i = 0; i < layout->field_count; i++) {
        const hdx_dwarf_form form = table->fields.items[layout->first_field + i].form;
        if (form.size >= 0)
            (void)hdx_scan_take(in, (size_t)form.size);
        else
            (void)hdx_dwarf_scan_value(in, form, table->format);
    }
}

hdx_status hdx_dwarf_walk_next(hdx_dwarf_walk *walk, unsigned kinds, hdx_error *err)
{
    hdx_scanner *in = &walk->in;
    hdx_dwarf_abbreviations *table = walk->unit->abbreviations;
    uint64_t depth = walk->next_depth, least_depth = depth;
    while (hdx_scan_left(in) > 0) {
        const uint64_t offset = hdx_scan_offset(in), code = hdx_scan_varint(in);
        if (code == 0) {
            depth -= depth > 0;
            least_depth = HDX_MIN(least_depth, depth);
            continue;
        }
        HDX_TRY(hdx_dwarf_need_abbreviation(table, code, err));
        const hdx_dwarf_abbreviation *layout = &table->by_code.items[code];
        walk->kinds_seen |= layout->kinds;
        if (layout->kinds & kinds) {
            walk->entry.offset = offset - walk->unit->cache->sections[HDX_DEBUG_INFO].offset;
            hdx_dwarf_scan_entry(in, table, layout, &walk->entry);
            walk->depth = depth;
            walk->least_depth = least_depth;
            walk->next_depth = depth + layout->has_children;
            return hdx_dwarf_check(in, HDX_DEBUG_INFO, err);
        }
        if (layout->size >= 0)
            (void)hdx_scan_take(in, (size_t)layout->size);
        else
            skip_fields(in, table, layout);
        depth += layout->has_children;
    }
    HDX_TRY(hdx_dwarf_check(in, HDX_DEBUG_INFO, err));
    return HDX_END;
}

void hdx_dwarf_walk_close(hdx_dwarf_walk *walk)
{
    if (walk->unit)
        hdx_scan_close(&walk->in);
    walk->unit = NULL;
}
