#include "binary/dwarf/ranges.h"

enum {
    DW_RLE_end_of_list,
    DW_RLE_base_addressx,
    DW_RLE_startx_endx,
    DW_RLE_startx_length,
    DW_RLE_offset_pair,
    DW_RLE_base_address,
    DW_RLE_start_end,
    DW_RLE_start_length
};

typedef struct range_list {
    const hdx_dwarf_unit *unit;
    hdx_dwarf_range_fn visit;
    void *context;
    uint64_t base;
    hdx_scanner *in;
} range_list;

/* Before DWARF 5: pairs of addresses in .debug_ranges. */
static hdx_status visit_pairs(range_list *self, uint64_t offset, hdx_error *err)
{
    const hdx_dwarf_unit *linked = hdx_dwarf_linked_part(self->unit);
    if (self->unit->skeleton)
        offset += hdx_dwarf_number(&linked->root, HDX_AT_SPLIT_RANGES_BASE);
    const uint8_t size = linked->format.address_size;
    hdx_scanner *in = hdx_dwarf_at(linked->cache, HDX_DEBUG_RANGES, offset);
    for (;;) {
        const uint64_t start = hdx_dwarf_scan_sized(in, size), end = hdx_dwarf_scan_sized(in, size);
        if (!start && !end)
            return hdx_dwarf_check(in, HDX_DEBUG_RANGES, err);
        if (start == UINT64_MAX >> (64 - 8 * size))
            self->base = end;
        else
            self->visit(self->context, self->base + start, self->base + end);
    }
}

static hdx_status scan_address(range_list *self, bool is_index, uint64_t *address, hdx_error *err)
{
    const hdx_dwarf_value value = {
        .number = is_index ? hdx_scan_varint(self->in)
                           : hdx_dwarf_scan_sized(self->in, self->unit->format.address_size),
        .meaning = is_index ? HDX_DWARF_ADDRESS_INDEX : HDX_DWARF_ADDRESS};
    return hdx_dwarf_address(self->unit, value, address, err);
}

static hdx_status visit_item(range_list *self, uint8_t kind, hdx_error *err)
{
    const bool is_index = kind < DW_RLE_offset_pair;
    uint64_t start, end;
    switch (kind) {
    case DW_RLE_base_addressx:
    case DW_RLE_base_address:
        return scan_address(self, is_index, &self->base, err);
    case DW_RLE_offset_pair:
        start = self->base + hdx_scan_varint(self->in);
        end = self->base + hdx_scan_varint(self->in);
        break;
    case DW_RLE_startx_endx:
    case DW_RLE_start_end:
        HDX_TRY(scan_address(self, is_index, &start, err));
        HDX_TRY(scan_address(self, is_index, &end, err));
        break;
    case DW_RLE_startx_length:
    case DW_RLE_start_length:
        HDX_TRY(scan_address(self, is_index, &start, err));
        end = start + hdx_scan_varint(self->in);
        break;
    default:
        hdx_scan_fail(self->in, "a range has an unknown kind");
        return HDX_OK;
    }
    self->visit(self->context, start, end);
    return HDX_OK;
}

/* A split unit names no base: its offsets follow the header. */
static uint64_t list_offsets_base(const hdx_dwarf_unit *unit)
{
    if (!unit->is_split)
        return hdx_dwarf_number(&unit->root, HDX_AT_RNGLISTS_BASE);
    return unit->format.offset_size == sizeof(uint32_t) ? 12 : 20;
}

static hdx_status visit_list(range_list *self, hdx_dwarf_value list, hdx_error *err)
{
    /* Before version 11, gcc leaves the lists of a split unit with the skeleton. */
    const hdx_dwarf_unit *owner = self->unit->cache->sections[HDX_DEBUG_RNGLISTS].size
                                      ? self->unit
                                      : hdx_dwarf_linked_part(self->unit);
    uint64_t offset = list.number;
    if (list.meaning == HDX_DWARF_LIST_INDEX) {
        HDX_TRY(hdx_dwarf_look_up(owner->cache, HDX_DEBUG_RNGLISTS, list_offsets_base(owner),
                                  list.number, owner->format.offset_size, &offset, err));
        offset += list_offsets_base(owner);
    }
    self->in = hdx_dwarf_at(owner->cache, HDX_DEBUG_RNGLISTS, offset);
    for (uint8_t kind; (kind = hdx_scan_u8(self->in)) != DW_RLE_end_of_list;)
        HDX_TRY(visit_item(self, kind, err));
    return hdx_dwarf_check(self->in, HDX_DEBUG_RNGLISTS, err);
}

static hdx_status visit_bounds(const range_list *self, const hdx_dwarf_entry *entry, hdx_error *err)
{
    if (!hdx_dwarf_has(entry, HDX_AT_LOW_PC) || !hdx_dwarf_has(entry, HDX_AT_HIGH_PC))
        return HDX_OK;
    const hdx_dwarf_value high = entry->values[HDX_AT_HIGH_PC];
    uint64_t start, end;
    HDX_TRY(hdx_dwarf_address(self->unit, entry->values[HDX_AT_LOW_PC], &start, err));
    HDX_TRY(hdx_dwarf_address(self->unit, high, &end, err));
    self->visit(self->context, start, high.meaning == HDX_DWARF_CONSTANT ? start + end : end);
    return HDX_OK;
}

hdx_status hdx_dwarf_visit_ranges(const hdx_dwarf_unit *unit, const hdx_dwarf_entry *entry,
                                  hdx_dwarf_range_fn visit, void *context, hdx_error *err)
{
    range_list self = {.unit = unit, .visit = visit, .context = context};
    if (!hdx_dwarf_has(entry, HDX_AT_RANGES))
        return visit_bounds(&self, entry, err);
    const hdx_dwarf_unit *linked = hdx_dwarf_linked_part(unit);
    HDX_TRY(
        hdx_dwarf_address(linked, hdx_dwarf_get(&linked->root, HDX_AT_LOW_PC), &self.base, err));
    const hdx_dwarf_value list = entry->values[HDX_AT_RANGES];
    return unit->format.version < 5 ? visit_pairs(&self, list.number, err)
                                    : visit_list(&self, list, err);
}
