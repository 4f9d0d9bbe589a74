#include "heap/hdx/read_rows.h"

hdx_status hdx_load_row(hdx_pager *pager, hdx_section_kind kind, uint64_t number,
                        hdx_table_row *row, hdx_error *err)
{
    const hdx_archive_section *section = &pager->archive->known[kind];
    HDX_TRY(hdx_pager_require(pager, number < section->about.item_count, kind,
                              "a row is named that is not there", err));
    hdx_bytes bytes;
    HDX_TRY(hdx_pager_block(pager, section, number >> section->page_shift, &bytes, err));
    *row = hdx_row_in(section, bytes.data, number);
    return HDX_OK;
}

hdx_status hdx_find_floor(hdx_pager *pager, hdx_section_kind kind, uint64_t value, uint64_t guess,
                          uint64_t *number, hdx_error *err)
{
    /* The rows before `low` are not above the value, and those from `high` on are. Steps double
       until they have passed it, and from then on the middle is nearer. */
    uint64_t low = 0, high = hdx_archive_count(pager->archive, kind);
    for (uint64_t at = guess, step = 1; low < high; step = hdx_saturating_add(step, step)) {
        uint64_t found;
        HDX_TRY(hdx_read_number(pager, kind, at, &found, err));
        if (found == value) {
            *number = at;
            return HDX_OK;
        }
        low = found < value ? at + 1 : low;
        high = found < value ? high : at;
        const uint64_t leap = HDX_MIN(step - 1, (high - low) / 2);
        at = found < value ? low + leap : high - 1 - leap;
    }
    *number = low - 1;
    return low ? HDX_OK : HDX_NOT_FOUND;
}

hdx_status hdx_read_cells(hdx_pager *pager, hdx_section_kind kind, uint64_t number, uint64_t *cells,
                          size_t count, hdx_error *err)
{
    hdx_table_row row;
    HDX_TRY(hdx_read_row(pager, kind, number, &row, err));
    for (size_t i = 0; i < count; i++) {
        const hdx_cell_place *place = &row.cells[i];
        const uint64_t ninth_byte = row.bytes[place->byte + sizeof(uint64_t)];
        cells[i] = hdx_cell(row, i) | (ninth_byte << 1 << (63 - place->bit) & place->mask);
    }
    return HDX_OK;
}
