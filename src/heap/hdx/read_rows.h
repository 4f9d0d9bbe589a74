/* Reads the sections of rows. A row that is in the cache costs a few instructions, whatever the
   size of its section. */
#pragma once

#include "heap/hdx/read_pager.h"

/* Valid until the pager's next call. */
typedef struct hdx_table_row {
    const uint8_t *bytes;
    const hdx_cell_place *cells;
} hdx_table_row;

static inline hdx_table_row hdx_row_in(const hdx_archive_section *section, const uint8_t *page,
                                       uint64_t number)
{
    return (hdx_table_row){page + (number & section->row_mask) * section->row_size, section->cells};
}

/* Brings the page of a row into the cache. */
hdx_status hdx_load_row(hdx_pager *pager, hdx_section_kind kind, uint64_t number,
                        hdx_table_row *row, hdx_error *err);

/* The slot of a row that is in the cache, or NULL. */
static inline const hdx_slot *hdx_find_row(const hdx_pager *pager, hdx_section_kind kind,
                                           uint64_t number, hdx_table_row *row)
{
    const hdx_archive_section *section = &pager->archive->known[kind];
    const hdx_slot *slot =
        hdx_section_cache_find(&pager->caches[kind], section, number >> section->page_shift);
    if (__builtin_expect(!slot || number >= section->about.item_count, 0))
        return NULL;
    *row = hdx_row_in(section, slot->page->bytes, number);
    return slot;
}

static inline hdx_status hdx_read_row(hdx_pager *pager, hdx_section_kind kind, uint64_t number,
                                      hdx_table_row *row, hdx_error *err)
{
    const hdx_slot *slot = hdx_find_row(pager, kind, number, row);
    if (!slot)
        return hdx_load_row(pager, kind, number, row, err);
    pager->last_offset = slot->offset;
    return HDX_OK;
}

/* A cell that one load covers: a row's first, or one of at most 56 bits. */
static inline uint64_t hdx_cell(hdx_table_row row, size_t number)
{
    const hdx_cell_place *place = &row.cells[number];
    return hdx_load_u64(row.bytes + place->byte) >> place->bit & place->mask;
}

/* The first cell of a row. */
static inline hdx_status hdx_read_number(hdx_pager *pager, hdx_section_kind kind, uint64_t number,
                                         uint64_t *value, hdx_error *err)
{
    hdx_table_row row;
    HDX_TRY(hdx_read_row(pager, kind, number, &row, err));
    *value = hdx_cell(row, 0);
    return HDX_OK;
}

/* Of rows whose first cells ascend, finds the last that is not above `value`, or gives
   HDX_NOT_FOUND. It takes the logarithm of that row's distance from `guess`, which must be one. */
hdx_status hdx_find_floor(hdx_pager *pager, hdx_section_kind kind, uint64_t value, uint64_t guess,
                          uint64_t *number, hdx_error *err);

/* The first `count` cells of a row, however wide. */
hdx_status hdx_read_cells(hdx_pager *pager, hdx_section_kind kind, uint64_t number, uint64_t *cells,
                          size_t count, hdx_error *err);
