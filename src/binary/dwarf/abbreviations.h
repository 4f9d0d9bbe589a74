/* A table of abbreviations, which tell how the entries of a unit are laid out. It is read only as
   far as the codes that are asked for. */
#pragma once

#include "binary/dwarf/cache.h"
#include "binary/dwarf/forms.h"

/* The attributes that heapdex has a use for. */
typedef enum hdx_dwarf_attribute {
    HDX_AT_NAME,
    HDX_AT_LINKAGE_NAME,
    HDX_AT_DECL_FILE,
    HDX_AT_DECL_LINE,
    HDX_AT_ORIGIN, /* abstract_origin or specification */
    HDX_AT_DECLARATION,
    HDX_AT_EXTERNAL,
    HDX_AT_LOW_PC,
    HDX_AT_HIGH_PC,
    HDX_AT_RANGES,
    HDX_AT_CALL_FILE,
    HDX_AT_CALL_LINE,
    HDX_AT_CALL_COLUMN,
    HDX_AT_LOCATION,
    HDX_AT_CONST_VALUE,
    HDX_AT_STMT_LIST,
    HDX_AT_COMP_DIR,
    HDX_AT_PRODUCER,
    HDX_AT_LANGUAGE,
    HDX_AT_DWO_NAME,
    HDX_AT_DWO_ID,
    HDX_AT_ADDR_BASE,
    HDX_AT_STR_OFFSETS_BASE,
    HDX_AT_RNGLISTS_BASE,
    HDX_AT_SPLIT_RANGES_BASE,
    HDX_AT_OTHER,
    HDX_AT_COUNT
} hdx_dwarf_attribute;

/* The kinds of entry that it has a use for, as bits. */
enum {
    HDX_DWARF_FUNCTION = 1,     /* with code */
    HDX_DWARF_INLINED_CALL = 2, /* with code */
    HDX_DWARF_VARIABLE = 4,     /* with children */
    HDX_DWARF_ANNOTATION = 8,
    HDX_DWARF_PLACED_DEFINITION = 16, /* of anything, with its line */
    HDX_DWARF_SCOPE = 32,             /* a namespace, a class or a function, with children */
    HDX_DWARF_CLASS = 64,
    HDX_DWARF_INTERNAL_FUNCTION = 128, /* with a name, but no linkage name */
    HDX_DWARF_ANY_ENTRY = 256
};

typedef struct hdx_dwarf_field {
    uint64_t implicit_value;
    hdx_dwarf_form form;
    uint8_t attribute;
} hdx_dwarf_field;

/* All zeros is that of a code which has not been read. */
typedef struct hdx_dwarf_abbreviation {
    uint32_t first_field;
    uint32_t attributes; /* a bit for each */
    uint16_t field_count;
    uint16_t kinds;
    bool has_children;

    /* Nearly all are plain: `before` bytes, maybe a varint, as many bytes as that says if it is a
       block's, and `after` bytes. */
    bool is_plain, has_varint, has_block;
    uint8_t before, after;
} hdx_dwarf_abbreviation;

/* An unread one has only its first three members set. */
typedef struct hdx_dwarf_abbreviations {
    hdx_dwarf_cache *cache;
    hdx_dwarf_format format;
    uint64_t unread; /* an offset in .debug_abbrev */
    HDX_VEC(hdx_dwarf_abbreviation) by_code;
    HDX_VEC(hdx_dwarf_field) fields;
} hdx_dwarf_abbreviations;

hdx_status hdx_dwarf_read_abbreviations(hdx_dwarf_abbreviations *table, uint64_t code,
                                        hdx_error *err);

/* Makes sure that `table->by_code` has `code`. */
static inline hdx_status hdx_dwarf_need_abbreviation(hdx_dwarf_abbreviations *table, uint64_t code,
                                                     hdx_error *err)
{
    if (code < table->by_code.count && table->by_code.items[code].kinds)
        return HDX_OK;
    return hdx_dwarf_read_abbreviations(table, code, err);
}

void hdx_dwarf_abbreviations_free(const hdx_env *env, hdx_dwarf_abbreviations *table);
