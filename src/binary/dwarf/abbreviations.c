#include "binary/dwarf/abbreviations.h"

enum {
    MAX_CODE = 1 << 18,
    MAX_FIELDS = 1 << 10 /* in an entry */
};

enum {
    DW_TAG_class_type = 0x02,
    DW_TAG_structure_type = 0x13,
    DW_TAG_union_type = 0x17,
    DW_TAG_inlined_subroutine = 0x1d,
    DW_TAG_subprogram = 0x2e,
    DW_TAG_variable = 0x34,
    DW_TAG_namespace = 0x39,
    DW_TAG_LLVM_annotation = 0x6000
};

/* DWARF 5, section 7.5.4, and the extensions that came before it. */
static hdx_dwarf_attribute attribute_of(uint64_t code)
{
    switch (code) {
    case 0x02:
        return HDX_AT_LOCATION;
    case 0x03:
        return HDX_AT_NAME;
    case 0x10:
        return HDX_AT_STMT_LIST;
    case 0x11:
        return HDX_AT_LOW_PC;
    case 0x12:
        return HDX_AT_HIGH_PC;
    case 0x13:
        return HDX_AT_LANGUAGE;
    case 0x1b:
        return HDX_AT_COMP_DIR;
    case 0x1c:
        return HDX_AT_CONST_VALUE;
    case 0x25:
        return HDX_AT_PRODUCER;
    case 0x31:
    case 0x47:
        return HDX_AT_ORIGIN;
    case 0x3a:
        return HDX_AT_DECL_FILE;
    case 0x3b:
        return HDX_AT_DECL_LINE;
    case 0x3c:
        return HDX_AT_DECLARATION;
    case 0x3f:
        return HDX_AT_EXTERNAL;
    case 0x55:
        return HDX_AT_RANGES;
    case 0x57:
        return HDX_AT_CALL_COLUMN;
    case 0x58:
        return HDX_AT_CALL_FILE;
    case 0x59:
        return HDX_AT_CALL_LINE;
    case 0x6e:
    case 0x2007:
        return HDX_AT_LINKAGE_NAME;
    case 0x72:
        return HDX_AT_STR_OFFSETS_BASE;
    case 0x73:
    case 0x2133:
        return HDX_AT_ADDR_BASE;
    case 0x74:
        return HDX_AT_RNGLISTS_BASE;
    case 0x76:
    case 0x2130:
        return HDX_AT_DWO_NAME;
    case 0x2131:
        return HDX_AT_DWO_ID;
    case 0x2132:
        return HDX_AT_SPLIT_RANGES_BASE;
    default:
        return HDX_AT_OTHER;
    }
}

static uint16_t kinds_of(uint64_t tag, const hdx_dwarf_abbreviation *entry)
{
    const uint32_t has = entry->attributes;
    const bool has_code = has & (1u << HDX_AT_LOW_PC | 1u << HDX_AT_RANGES);
    const uint32_t naming =
        1u << HDX_AT_NAME | 1u << HDX_AT_LINKAGE_NAME | 1u << HDX_AT_EXTERNAL | 1u << HDX_AT_ORIGIN;
    uint16_t kinds = HDX_DWARF_ANY_ENTRY;
    if (tag == DW_TAG_class_type || tag == DW_TAG_structure_type || tag == DW_TAG_union_type)
        kinds |= HDX_DWARF_CLASS;
    if (entry->has_children &&
        (kinds & HDX_DWARF_CLASS || tag == DW_TAG_namespace || tag == DW_TAG_subprogram))
        kinds |= HDX_DWARF_SCOPE;
    if (tag == DW_TAG_subprogram && (has & naming) == 1u << HDX_AT_NAME)
        kinds |= HDX_DWARF_INTERNAL_FUNCTION;
    if (tag == DW_TAG_subprogram && has_code)
        kinds |= HDX_DWARF_FUNCTION;
    if (tag == DW_TAG_inlined_subroutine && has_code)
        kinds |= HDX_DWARF_INLINED_CALL;
    if (tag == DW_TAG_variable && entry->has_children)
        kinds |= HDX_DWARF_VARIABLE;
    if (tag == DW_TAG_LLVM_annotation)
        kinds |= HDX_DWARF_ANNOTATION;
    if (has & 1u << HDX_AT_DECL_LINE && !(has & 1u << HDX_AT_DECLARATION))
        kinds |= HDX_DWARF_PLACED_DEFINITION;
    return kinds;
}

static hdx_status fail_limit(const hdx_scanner *in, int limit, const char *what, hdx_error *err)
{
    return hdx_fail(err, HDX_ERR_LIMIT, in->name, "its debug info passes the limit of %d %s", limit,
                    what);
}

static void add_to_layout(hdx_dwarf_abbreviation *entry, int size)
{
    uint8_t *fixed = entry->has_varint ? &entry->after : &entry->before;
    if (size >= 0 && *fixed + size <= UINT8_MAX) {
        *fixed += (uint8_t)size;
    } else if (!entry->has_varint &&
               (size == HDX_DWARF_VARINT || size == HDX_DWARF_VARINT_LENGTH)) {
        entry->has_varint = true;
        entry->has_block = size == HDX_DWARF_VARINT_LENGTH;
    } else {
        entry->is_plain = false;
    }
}

static hdx_status read_one(hdx_dwarf_abbreviations *table, hdx_scanner *in,
                           hdx_dwarf_abbreviation *entry, hdx_error *err)
{
    const uint64_t tag = hdx_scan_varint(in);
    *entry = (hdx_dwarf_abbreviation){.first_field = (uint32_t)table->fields.count,
                                      .has_children = hdx_scan_u8(in),
                                      .is_plain = true};
    for (;;) {
        const uint64_t name = hdx_scan_varint(in), form = hdx_scan_varint(in);
        if (!name && !form)
            break;
        if (entry->field_count++ == MAX_FIELDS)
            return fail_limit(in, MAX_FIELDS, "attributes in an entry", err);
        hdx_dwarf_field field = {0, hdx_dwarf_form_of(form, table->format),
                                 (uint8_t)attribute_of(name)};
        if (field.form.meaning == HDX_DWARF_IMPLICIT)
            field.implicit_value = hdx_dwarf_scan_signed(in);
        HDX_TRY(hdx_vec_push(table->cache->env, &table->fields, field, err));
        entry->attributes |= 1u << field.attribute;
        add_to_layout(entry, field.form.size);
    }
    entry->kinds = kinds_of(tag, entry);
    return HDX_OK;
}

hdx_status hdx_dwarf_read_abbreviations(hdx_dwarf_abbreviations *table, uint64_t code,
                                        hdx_error *err)
{
    hdx_scanner *in = hdx_dwarf_at(table->cache, HDX_DEBUG_ABBREV, table->unread);
    if (table->by_code.count == 0) /* code 0 ends a list of children */
        HDX_TRY(hdx_vec_push(table->cache->env, &table->by_code,
                             (hdx_dwarf_abbreviation){.is_plain = true}, err));
    for (uint64_t next = 0; next != code || !code;) {
        next = hdx_scan_varint(in);
        if (!hdx_scan_require(in, next != 0, "an entry has an unknown abbreviation"))
            break;
        if (next > MAX_CODE)
            return fail_limit(in, MAX_CODE, "abbreviations in a unit", err);
        while (table->by_code.count <= next)
            HDX_TRY(
                hdx_vec_push(table->cache->env, &table->by_code, (hdx_dwarf_abbreviation){0}, err));
        HDX_TRY(read_one(table, in, &table->by_code.items[next], err));
    }
    table->unread = hdx_dwarf_offset(table->cache, HDX_DEBUG_ABBREV, in);
    return hdx_dwarf_check(in, HDX_DEBUG_ABBREV, err);
}

void hdx_dwarf_abbreviations_free(const hdx_env *env, hdx_dwarf_abbreviations *table)
{
    hdx_vec_free(env, &table->by_code);
    hdx_vec_free(env, &table->fields);
}
