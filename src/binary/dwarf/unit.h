/* A unit of debug info, its entries, and the addresses and texts that their values stand for. */
#pragma once

#include "binary/dwarf/abbreviations.h"

typedef struct hdx_dwarf_entry {
    uint64_t offset;     /* in .debug_info */
    uint32_t attributes; /* a bit for each that it has */
    uint16_t kinds;
    bool has_children;
    hdx_dwarf_value values[HDX_AT_COUNT]; /* only those that it has are set */
} hdx_dwarf_entry;

typedef struct hdx_dwarf_unit {
    hdx_dwarf_cache *cache;
    hdx_dwarf_cache *shared; /* of the file that dwz made; may be closed */
    hdx_dwarf_abbreviations *abbreviations;
    hdx_dwarf_format format;
    uint64_t offset, end;          /* in .debug_info */
    uint64_t abbreviations_offset; /* in .debug_abbrev */
    bool holds_types;              /* and so no code */

    /* Split DWARF leaves a skeleton in the binary, with the addresses and the line table, and
       moves the entries to another file. */
    bool is_split;
    uint64_t split_id;
    const struct hdx_dwarf_unit *skeleton; /* that of a split unit, if it is known */

    hdx_dwarf_entry root;
} hdx_dwarf_unit;

static inline bool hdx_dwarf_has(const hdx_dwarf_entry *entry, hdx_dwarf_attribute attribute)
{
    return entry->attributes >> attribute & 1;
}

static inline hdx_dwarf_value hdx_dwarf_get(const hdx_dwarf_entry *entry,
                                            hdx_dwarf_attribute attribute)
{
    return hdx_dwarf_has(entry, attribute) ? entry->values[attribute] : (hdx_dwarf_value){0};
}

/* 0 if it is absent. */
static inline uint64_t hdx_dwarf_number(const hdx_dwarf_entry *entry, hdx_dwarf_attribute attribute)
{
    return hdx_dwarf_get(entry, attribute).number;
}

static inline bool hdx_dwarf_is_skeleton(const hdx_dwarf_unit *unit)
{
    return !unit->is_split && hdx_dwarf_has(&unit->root, HDX_AT_DWO_NAME);
}

/* The unit that has the addresses and the line table of `unit`. */
static inline const hdx_dwarf_unit *hdx_dwarf_linked_part(const hdx_dwarf_unit *unit)
{
    return unit->skeleton ? unit->skeleton : unit;
}

/* Reads the header at `unit->offset` of `unit->cache`, as far as the offset of the root. */
hdx_status hdx_dwarf_read_header(hdx_dwarf_unit *unit, hdx_error *err);

/* Reads an entry's values, which `in` stands at. */
void hdx_dwarf_scan_entry(hdx_scanner *in, const hdx_dwarf_abbreviations *table,
                          const hdx_dwarf_abbreviation *layout, hdx_dwarf_entry *entry);

hdx_status hdx_dwarf_read_entry(const hdx_dwarf_unit *unit, uint64_t offset, hdx_dwarf_entry *entry,
                                hdx_error *err);

/* Item `index` of a table of numbers of `size` bytes that begins at `base` of a section. */
hdx_status hdx_dwarf_look_up(hdx_dwarf_cache *cache, hdx_dwarf_section_id id, uint64_t base,
                             uint64_t index, uint8_t size, uint64_t *item, hdx_error *err);

/* The number of a value, or the address that it is the index of. */
hdx_status hdx_dwarf_address(const hdx_dwarf_unit *unit, hdx_dwarf_value value, uint64_t *address,
                             hdx_error *err);

/* Appends the text of a value, which came from section `from`. Any other value adds nothing. */
hdx_status hdx_dwarf_put_text(const hdx_dwarf_unit *unit, hdx_dwarf_section_id from,
                              hdx_dwarf_value value, hdx_buffer *out, hdx_error *err);

/* Makes the text of an attribute all that `out` holds, with a NUL after it. */
hdx_status hdx_dwarf_text(const hdx_dwarf_unit *unit, const hdx_dwarf_entry *entry,
                          hdx_dwarf_attribute attribute, hdx_buffer *out, hdx_error *err);

/* The error for what is wrong at `offset` of .debug_info. */
hdx_status hdx_dwarf_fail(const hdx_dwarf_unit *unit, uint64_t offset, const char *problem,
                          hdx_error *err);
