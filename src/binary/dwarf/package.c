#include "binary/dwarf/package.h"

enum {
    HEADER_SIZE = 16,
    MAX_COLUMNS = 64
};

typedef struct unit_index {
    hdx_dwarf_cache *cache;
    uint64_t version, columns, units, slots;
    hdx_scanner *in; /* that of the last read; no other follows a failure */
} unit_index;

static hdx_scanner *at(unit_index *self, uint64_t offset)
{
    if (hdx_scan_ok(self->in))
        self->in = hdx_dwarf_at(self->cache, HDX_DEBUG_CU_INDEX, HEADER_SIZE + offset);
    return self->in;
}

/* Rows count from 1, and 0 is none. */
static uint64_t find_row(unit_index *self, uint64_t id)
{
    const uint64_t mask = self->slots - 1, step = (id >> 32 & mask) | 1;
    for (uint64_t n = 0, slot = id & mask; n < self->slots; n++, slot = (slot + step) & mask) {
        const uint64_t row = hdx_scan_u32(at(self, 8 * self->slots + 4 * slot));
        if (row == 0 || hdx_scan_u64(at(self, 8 * slot)) == id)
            return row;
    }
    return 0;
}

static hdx_dwarf_section *section_of(const unit_index *self, uint32_t column)
{
    hdx_dwarf_section *sections = self->cache->sections;
    switch (column) {
    case 1:
        return &sections[HDX_DEBUG_INFO];
    case 3:
        return &sections[HDX_DEBUG_ABBREV];
    case 6:
        return &sections[HDX_DEBUG_STR_OFFSETS];
    case 8:
        return self->version == 5 ? &sections[HDX_DEBUG_RNGLISTS] : NULL;
    default:
        return NULL;
    }
}

/* The tables are: a row of column names, a row of offsets for each unit, then one of sizes. */
static void narrow(unit_index *self, uint64_t row, uint64_t column)
{
    const uint64_t first = 12 * self->slots + 4 * column, row_size = 4 * self->columns;
    hdx_dwarf_section *section = section_of(self, hdx_scan_u32(at(self, first)));
    const uint64_t offset = hdx_scan_u32(at(self, first + row * row_size));
    const uint64_t size = hdx_scan_u32(at(self, first + (self->units + row) * row_size));
    if (!section ||
        !hdx_scan_require(self->in, offset + size <= section->size, "a part leaves its section"))
        return;
    section->offset += offset;
    section->size = size;
    if (section->bytes)
        section->bytes += offset;
}

hdx_status hdx_dwarf_narrow_to_unit(hdx_dwarf_cache *cache, uint64_t split_id, hdx_error *err)
{
    unit_index self = {.cache = cache, .in = hdx_dwarf_at(cache, HDX_DEBUG_CU_INDEX, 0)};
    self.version = hdx_scan_u32(self.in);
    self.columns = hdx_scan_u32(self.in);
    self.units = hdx_scan_u32(self.in);
    self.slots = hdx_scan_fits(self.in, hdx_scan_u32(self.in), 12);
    (void)hdx_scan_require(self.in, self.version == 2 || self.version == 5,
                           "the version is unknown");
    (void)hdx_scan_require(self.in, self.columns <= MAX_COLUMNS, "there are too many columns");
    const uint64_t row = find_row(&self, split_id);
    for (uint64_t column = 0; row && column < self.columns; column++)
        narrow(&self, row, column);
    HDX_TRY(hdx_dwarf_check(self.in, HDX_DEBUG_CU_INDEX, err));
    return row ? HDX_OK : HDX_NOT_FOUND;
}
