#include "heap/hdx/read_chains.h"

#include "heap/hdx/read_v1.h"

hdx_status hdx_check_frame_count(const hdx_pager *pager, hdx_section_kind kind, uint64_t count,
                                 hdx_error *err)
{
    if (count <= HDX_MAX_FRAMES)
        return HDX_OK;
    return hdx_fail_at(err, HDX_ERR_LIMIT, pager->archive->file.name, hdx_section_name(kind),
                       pager->last_offset, "a stack passes the limit of %d frames", HDX_MAX_FRAMES);
}

/* It has the function's number in place of its GUID. */
static inline hdx_frame frame_in(hdx_table_row row)
{
    const uint64_t column = hdx_cell(row, HDX_FRAME_COLUMN);
    return (hdx_frame){hdx_cell(row, HDX_FRAME_FUNCTION),
                       hdx_unfold_line((uint32_t)hdx_cell(row, HDX_FRAME_LINE)),
                       (uint32_t)(column >> 1), column & 1};
}

HDX_ALWAYS_INLINE const uint8_t *prefetch_row(const hdx_pager *pager, hdx_section_kind kind,
                                              uint64_t number)
{
    hdx_table_row row;
    if (!hdx_find_row(pager, kind, number, &row))
        return NULL;
    __builtin_prefetch(row.bytes);
    return row.bytes;
}

void hdx_peek_chains(const hdx_pager *restrict pager, const uint32_t *numbers, size_t count,
                     hdx_frame *restrict frames, bool *restrict is_found)
{
    const hdx_archive *restrict archive = pager->archive;
    memset(is_found, 0, count * sizeof *is_found);
    if (hdx_archive_is_v1(archive)) {
        hdx_pager_prefetch_entries(pager, HDX_V1_CHAINS, numbers, count);
        return;
    }
    const uint8_t *rows[HDX_MAX_CHAINS];
    for (size_t i = 0; i < count; i++)
        rows[i] = prefetch_row(pager, HDX_CHAINS, numbers[i]);
    for (size_t i = 0; i < count; i++) {
        const hdx_table_row row = {rows[i], archive->known[HDX_CHAINS].cells};
        if (!row.bytes)
            continue;
        frames[i] = frame_in(row);
        rows[i] = prefetch_row(pager, HDX_GUIDS, frames[i].function);
        if (hdx_cell(row, HDX_CHAIN_LENGTH) != 1)
            (void)prefetch_row(pager, HDX_INLINED, hdx_cell(row, HDX_CHAIN_INLINED));
        else
            is_found[i] = rows[i] != NULL;
    }
    for (size_t i = 0; i < count; i++)
        if (is_found[i])
            frames[i].function =
                hdx_cell((hdx_table_row){rows[i], archive->known[HDX_GUIDS].cells}, 0);
}

hdx_status hdx_read_chain(hdx_pager *pager, uint64_t number, hdx_frame_vec *frames, hdx_error *err)
{
    if (hdx_archive_is_v1(pager->archive))
        return hdx_v1_read_chain(pager, number, frames, err);
    hdx_table_row row;
    HDX_TRY(hdx_read_row(pager, HDX_CHAINS, number, &row, err));
    const uint64_t length = hdx_cell(row, HDX_CHAIN_LENGTH);
    const uint64_t first = hdx_cell(row, HDX_CHAIN_INLINED);
    if (length == 0)
        return HDX_OK;
    HDX_TRY(hdx_check_frame_count(pager, HDX_CHAINS, length, err));
    const uint64_t inlined = hdx_archive_count(pager->archive, HDX_INLINED);
    HDX_TRY(hdx_pager_require(pager, hdx_saturating_add(first, length - 1) <= inlined, HDX_CHAINS,
                              "a frame is named that is not there", err));
    HDX_TRY(hdx_vec_reserve(&pager->archive->reader.env, frames, frames->count + length, err));

    hdx_frame *into = frames->items + frames->count;
    into[length - 1] = frame_in(row);
    for (uint64_t i = 0; i < length - 1; i++) {
        HDX_TRY(hdx_read_row(pager, HDX_INLINED, first + i, &row, err));
        into[i] = frame_in(row);
    }
    for (hdx_frame *frame = into; frame < into + length; frame++)
        HDX_TRY(hdx_read_number(pager, HDX_GUIDS, frame->function, &frame->function, err));
    frames->count += (size_t)length;
    return HDX_OK;
}

hdx_status hdx_check_inlined_frames(hdx_pager *pager, hdx_error *err)
{
    static const char problem[] = "the chains disagree with the inlined frames";
    uint64_t total = 0;
    for (uint64_t i = 0; i < hdx_archive_count(pager->archive, HDX_CHAINS); i++) {
        hdx_table_row row;
        HDX_TRY(hdx_read_row(pager, HDX_CHAINS, i, &row, err));
        HDX_TRY(hdx_pager_require(pager, hdx_cell(row, HDX_CHAIN_INLINED) == total, HDX_CHAINS,
                                  problem, err));
        const uint64_t length = hdx_cell(row, HDX_CHAIN_LENGTH);
        total = hdx_saturating_add(total, length ? length - 1 : 0);
    }
    return hdx_pager_require(pager, total == hdx_archive_count(pager->archive, HDX_INLINED),
                             HDX_CHAINS, problem, err);
}
