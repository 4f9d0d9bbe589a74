#include "binary/dwarf/walk.h"

void hdx_dwarf_walk_open(const hdx_dwarf_unit *unit, hdx_dwarf_walk *walk)
{
    *walk = (hdx_dwarf_walk){.unit = unit,
                             .in = hdx_dwarf_hold(unit->cache, unit->root.offset, unit->end)};
}

static void skip_fields(hdx_scanner *in, const hdx_dwarf_abbreviations *table,
                        const hdx_dwarf_abbreviation *layout)
{
    for (uint32_t i = 0; i < layout->field_count; i++) {
        const hdx_dwarf_form form = table->fields.items[layout->first_field + i].form;
        if (form.size >= 0)
            (void)hdx_scan_take(in, (uint64_t)form.size);
        else
            (void)hdx_dwarf_scan_value(in, form, table->format);
    }
}

/* Takes a varint of up to two bytes, and gives its length; 0 for a longer one. */
static inline size_t peek_varint(const uint8_t *at, size_t *value)
{
    *value = at[0];
    if (at[0] < 0x80)
        return 1;
    *value += ((size_t)at[1] - 1) << 7;
    return at[1] < 0x80 ? 2 : 0;
}

/* Steps over plain entries within the bytes at hand. */
static void skip_plain_entries(hdx_dwarf_walk *walk, unsigned kinds)
{
    const hdx_dwarf_abbreviations *table = walk->unit->abbreviations;
    const hdx_bytes bytes = hdx_scan_at_hand(&walk->in);
    const size_t reach = 2 + UINT8_MAX + 2, end = bytes.size > reach ? bytes.size - reach : 0;
    int64_t depth = walk->next_depth, least_depth = walk->least_depth;
    unsigned seen = 0;
    size_t done = 0;
    while (done < end) {
        size_t code, number;
        const size_t code_size = peek_varint(bytes.data + done, &code);
        if (code_size == 0 || code >= table->by_code.count)
            break;
        const hdx_dwarf_abbreviation *layout = &table->by_code.items[code];
        if ((layout->kinds & kinds) | !layout->is_plain)
            break;
        size_t next = done + code_size + layout->before;
        if (layout->has_varint) {
            const size_t size = peek_varint(bytes.data + next, &number);
            if (size == 0)
                break;
            next += size + (number & -(size_t)layout->has_block) + layout->after;
        }
        done = next;
        seen |= layout->kinds;
        depth += layout->has_children - (code == 0);
        least_depth = HDX_MIN(least_depth, depth);
    }
    hdx_scan_skip(&walk->in, done);
    walk->kinds_seen |= seen;
    walk->next_depth = depth;
    walk->least_depth = least_depth;
}

hdx_status hdx_dwarf_walk_next(hdx_dwarf_walk *walk, unsigned kinds, hdx_error *err)
{
    hdx_scanner *in = &walk->in;
    hdx_dwarf_abbreviations *table = walk->unit->abbreviations;
    walk->least_depth = walk->next_depth;
    for (skip_plain_entries(walk, kinds); hdx_scan_left(in) > 0; skip_plain_entries(walk, kinds)) {
        const uint64_t offset = hdx_scan_offset(in), code = hdx_scan_varint(in);
        if (code == 0) {
            walk->next_depth--;
            walk->least_depth = HDX_MIN(walk->least_depth, walk->next_depth);
            continue;
        }
        HDX_TRY(hdx_dwarf_need_abbreviation(table, code, err));
        const hdx_dwarf_abbreviation *layout = &table->by_code.items[code];
        walk->kinds_seen |= layout->kinds;
        walk->depth = walk->next_depth;
        walk->next_depth += layout->has_children;
        if (layout->kinds & kinds) {
            walk->entry.offset = offset - walk->unit->cache->sections[HDX_DEBUG_INFO].offset;
            hdx_dwarf_scan_entry(in, table, layout, &walk->entry);
            return hdx_dwarf_check(in, HDX_DEBUG_INFO, err);
        }
        skip_fields(in, table, layout);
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
