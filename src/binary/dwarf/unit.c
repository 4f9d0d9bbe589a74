#include "binary/dwarf/unit.h"

enum {
    DW_UT_compile = 1,
    DW_UT_type = 2,
    DW_UT_skeleton = 4,
    DW_UT_split_compile = 5,
    DW_UT_split_type = 6
};

hdx_status hdx_dwarf_fail(const hdx_dwarf_unit *unit, uint64_t offset, const char *problem,
                          hdx_error *err)
{
    const hdx_dwarf_cache *cache = unit->cache;
    return hdx_fail_at(
        err, HDX_ERR_CORRUPT, cache->file->name, hdx_dwarf_section_name(HDX_DEBUG_INFO),
        cache->sections[HDX_DEBUG_INFO].offset + offset, "truncated or damaged: %s", problem);
}

hdx_status hdx_dwarf_read_header(hdx_dwarf_unit *unit, hdx_error *err)
{
    hdx_scanner *in = hdx_dwarf_at(unit->cache, HDX_DEBUG_INFO, unit->offset);
    hdx_dwarf_format *format = &unit->format;
    const uint64_t length = hdx_dwarf_scan_length(in, format);
    unit->end = hdx_dwarf_offset(unit->cache, HDX_DEBUG_INFO, in) + length;
    format->version = hdx_scan_u16(in);
    (void)hdx_scan_require(in, format->version >= 2 && format->version <= 5,
                           "the version is unknown");

    const uint8_t type = format->version == 5 ? hdx_scan_u8(in) : DW_UT_compile;
    if (format->version == 5)
        format->address_size = hdx_scan_u8(in);
    unit->abbreviations_offset = hdx_dwarf_scan_sized(in, format->offset_size);
    if (format->version < 5)
        format->address_size = hdx_scan_u8(in);
    (void)hdx_scan_require(in, format->address_size == 4 || format->address_size == 8,
                           "addresses have a wrong size");

    unit->holds_types = type == DW_UT_type || type == DW_UT_split_type;
    if (unit->holds_types)
        hdx_scan_skip(in, sizeof(uint64_t) + format->offset_size); /* which type, and where */
    if (type == DW_UT_skeleton || type == DW_UT_split_compile)
        unit->split_id = hdx_scan_u64(in);
    unit->root.offset = hdx_dwarf_offset(unit->cache, HDX_DEBUG_INFO, in);
    return hdx_dwarf_check(in, HDX_DEBUG_INFO, err);
}

void hdx_dwarf_scan_entry(hdx_scanner *in, const hdx_dwarf_abbreviations *table,
                          const hdx_dwarf_abbreviation *layout, hdx_dwarf_entry *entry)
{
    entry->attributes = layout->attributes;
    entry->kinds = layout->kinds;
    entry->has_children = layout->has_children;
    for (uint32_t i = 0; i < layout->field_count; i++) {
        const hdx_dwarf_field *field = &table->fields.items[layout->first_field + i];
        if (field->form.meaning == HDX_DWARF_IMPLICIT)
            entry->values[field->attribute] =
                (hdx_dwarf_value){.number = field->implicit_value, .meaning = HDX_DWARF_CONSTANT};
        else if (field->attribute == HDX_AT_OTHER && field->form.size >= 0)
            (void)hdx_scan_take(in, (uint64_t)field->form.size);
        else if (field->form.size == 1 || field->form.size == sizeof(uint32_t))
            entry->values[field->attribute] = (hdx_dwarf_value){
                .number = field->form.size == 1 ? hdx_scan_u8(in) : hdx_scan_u32(in),
                .meaning = field->form.meaning};
        else
            entry->values[field->attribute] = hdx_dwarf_scan_value(in, field->form, table->format);
    }
}

hdx_status hdx_dwarf_read_entry(const hdx_dwarf_unit *unit, uint64_t offset, hdx_dwarf_entry *entry,
                                hdx_error *err)
{
    if (offset < unit->root.offset || offset >= unit->end)
        return hdx_dwarf_fail(unit, unit->offset, "a reference leaves its unit", err);
    hdx_dwarf_abbreviations *table = unit->abbreviations;
    hdx_scanner *in = hdx_dwarf_at(unit->cache, HDX_DEBUG_INFO, offset);
    const uint64_t code = hdx_scan_varint(in);
    HDX_TRY(hdx_dwarf_check(in, HDX_DEBUG_INFO, err));
    HDX_TRY(hdx_dwarf_need_abbreviation(table, code, err));
    entry->offset = offset;
    hdx_dwarf_scan_entry(in, table, &table->by_code.items[code], entry);
    return hdx_dwarf_check(in, HDX_DEBUG_INFO, err);
}

hdx_status hdx_dwarf_look_up(hdx_dwarf_cache *cache, hdx_dwarf_section_id id, uint64_t base,
                             uint64_t index, uint8_t size, uint64_t *item, hdx_error *err)
{
    hdx_scanner *in =
        hdx_dwarf_at(cache, id, hdx_saturating_add(base, hdx_saturating_multiply(index, size)));
    *item = hdx_dwarf_scan_sized(in, size);
    return hdx_dwarf_check(in, id, err);
}

hdx_status hdx_dwarf_address(const hdx_dwarf_unit *unit, hdx_dwarf_value value, uint64_t *address,
                             hdx_error *err)
{
    *address = value.number;
    if (value.meaning != HDX_DWARF_ADDRESS_INDEX)
        return HDX_OK;
    unit = hdx_dwarf_linked_part(unit);
    HDX_TRY(hdx_dwarf_look_up(unit->cache, HDX_DEBUG_ADDR,
                              hdx_dwarf_number(&unit->root, HDX_AT_ADDR_BASE), value.number,
                              unit->format.address_size, address, err));
    *address += value.extra;
    return HDX_OK;
}

/* A split unit names no base: its offsets follow the header, which DWARF 4 lacks. */
static uint64_t string_offsets_base(const hdx_dwarf_unit *unit)
{
    if (!unit->is_split)
        return hdx_dwarf_number(&unit->root, HDX_AT_STR_OFFSETS_BASE);
    return unit->format.version < 5 ? 0 : 2u * unit->format.offset_size;
}

static hdx_status put_string(hdx_dwarf_cache *cache, hdx_dwarf_section_id id, uint64_t offset,
                             hdx_buffer *out, hdx_error *err)
{
    hdx_scanner *in = hdx_dwarf_at(cache, id, offset);
    hdx_scan_to_nul(in, out);
    HDX_TRY(hdx_dwarf_check(in, id, err));
    return hdx_buffer_check(out, err);
}

hdx_status hdx_dwarf_put_text(const hdx_dwarf_unit *unit, hdx_dwarf_section_id from,
                              hdx_dwarf_value value, hdx_buffer *out, hdx_error *err)
{
    hdx_dwarf_cache *cache = unit->cache;
    uint64_t offset = value.number;
    switch (value.meaning) {
    case HDX_DWARF_TEXT:
        return put_string(cache, from, offset - cache->sections[from].offset, out, err);
    case HDX_DWARF_STRING:
        return put_string(cache, HDX_DEBUG_STR, offset, out, err);
    case HDX_DWARF_LINE_STRING:
        return put_string(cache, HDX_DEBUG_LINE_STR, offset, out, err);
    case HDX_DWARF_SHARED_STRING:
        if (!unit->shared->pages)
            return hdx_dwarf_fail(unit, unit->offset, "a string is in a file with no link", err);
        return put_string(unit->shared, HDX_DEBUG_STR, offset, out, err);
    case HDX_DWARF_STRING_INDEX:
        HDX_TRY(hdx_dwarf_look_up(cache, HDX_DEBUG_STR_OFFSETS, string_offsets_base(unit),
                                  value.number, unit->format.offset_size, &offset, err));
        return put_string(cache, HDX_DEBUG_STR, offset, out, err);
    default:
        return HDX_OK;
    }
}

hdx_status hdx_dwarf_text(const hdx_dwarf_unit *unit, const hdx_dwarf_entry *entry,
                          hdx_dwarf_attribute attribute, hdx_buffer *out, hdx_error *err)
{
    out->size = 0;
    HDX_TRY(hdx_dwarf_put_text(unit, HDX_DEBUG_INFO, hdx_dwarf_get(entry, attribute), out, err));
    (void)hdx_buffer_text(out);
    return hdx_buffer_check(out, err);
}
