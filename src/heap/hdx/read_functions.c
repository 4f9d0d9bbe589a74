#include "heap/hdx/read_functions.h"

#include "base/varints.h"
#include "heap/hdx/read_v1.h"

enum {
    WORD = 8,
    CORRECTIONS = 2
};

/* A function's parts end where those of the next row begin. */
static hdx_status read_function(hdx_pager *pager, uint64_t number, hdx_function_item *item,
                                hdx_error *err)
{
    hdx_table_row row;
    HDX_TRY(hdx_read_number(pager, HDX_GUIDS, number, &item->guid, err));
    HDX_TRY(hdx_read_row(pager, HDX_FUNCTIONS, number + 1, &row, err));
    const uint64_t end = hdx_cell(row, HDX_RECORD_OFFSET);
    const uint64_t descriptions_end = hdx_cell(row, HDX_FIRST_DESCRIPTION);
    HDX_TRY(hdx_read_row(pager, HDX_FUNCTIONS, number, &row, err));
    const uint64_t has_record = hdx_cell(row, HDX_HAS_RECORD);
    const uint64_t start = hdx_cell(row, HDX_RECORD_OFFSET);
    const uint64_t middle = hdx_saturating_add(start, hdx_cell(row, HDX_RANGES_SIZE));

    item->is_record = has_record;
    item->alloc_sites = (hdx_span){start, middle - start};
    item->call_sites = (hdx_span){middle, end - middle};
    item->first_description = hdx_cell(row, HDX_FIRST_DESCRIPTION);
    item->description_count = descriptions_end - item->first_description;
    const hdx_archive *archive = pager->archive;
    const bool is_sound = has_record <= 1 && (has_record || start == end) && middle <= end &&
                          end <= archive->known[HDX_RECORDS].about.plain_size &&
                          item->first_description <= descriptions_end &&
                          descriptions_end <= hdx_archive_count(archive, HDX_DESCRIPTIONS);
    return hdx_pager_require(pager, is_sound, HDX_FUNCTIONS, "a function's row is malformed", err);
}

/* How many of `count` evenly spread GUIDs lie within `distance`. */
static uint64_t rows_within(uint64_t distance, uint64_t count)
{
    return hdx_multiply_wide(distance, count).high;
}

/* GUIDs are hashes, so a GUID tells nearly where it is, and each correction takes the root of the
   error. Other numbers only make the search from there longer. */
static hdx_status guess_function(hdx_pager *pager, uint64_t guid, uint64_t *guess, hdx_error *err)
{
    const uint64_t count = hdx_archive_count(pager->archive, HDX_GUIDS);
    uint64_t at = rows_within(guid, count);
    for (int i = 0; i < CORRECTIONS; i++) {
        uint64_t found;
        HDX_TRY(hdx_read_number(pager, HDX_GUIDS, at, &found, err));
        at = found < guid ? HDX_MIN(at + rows_within(guid - found, count), count - 1)
                          : at - HDX_MIN(rows_within(found - guid, count), at);
    }
    *guess = at;
    return HDX_OK;
}

hdx_status hdx_function_find(hdx_function_table *functions, uint64_t guid, hdx_function_item *item,
                             hdx_error *err)
{
    hdx_pager *pager = functions->pager;
    if (hdx_archive_is_v1(pager->archive))
        return hdx_v1_find_function(functions, guid, item, err);
    if (hdx_archive_count(pager->archive, HDX_GUIDS) == 0)
        return HDX_NOT_FOUND;
    uint64_t number;
    HDX_TRY(guess_function(pager, guid, &number, err));
    HDX_TRY(hdx_find_floor(pager, HDX_GUIDS, guid, number, &number, err));
    HDX_TRY(read_function(pager, number, item, err));
    return item->guid == guid ? HDX_OK : HDX_NOT_FOUND;
}

hdx_status hdx_function_next(hdx_function_table *functions, hdx_function_item *item, hdx_error *err)
{
    hdx_pager *pager = functions->pager;
    const bool is_v1 = hdx_archive_is_v1(pager->archive);
    const uint64_t rank = functions->next_rank;
    if (rank == hdx_archive_count(pager->archive, is_v1 ? HDX_V1_FUNCTIONS : HDX_GUIDS))
        return HDX_END;
    HDX_TRY(is_v1 ? hdx_v1_read_function(pager, rank, item, err)
                  : read_function(pager, rank, item, err));
    HDX_TRY(hdx_pager_require(pager, rank == 0 || item->guid > functions->last_guid,
                              is_v1 ? HDX_V1_ORDER : HDX_GUIDS, "functions are out of order", err));
    functions->next_rank++;
    functions->last_guid = item->guid;
    return HDX_OK;
}

hdx_status hdx_read_description(hdx_pager *pager, const hdx_function_item *item, uint64_t index,
                                hdx_symbol *symbol, hdx_error *err)
{
    if (index >= item->description_count)
        return HDX_NOT_FOUND;
    const bool is_v1 = hdx_archive_is_v1(pager->archive);
    uint64_t cells[HDX_DESCRIPTION_CELLS];
    HDX_TRY(is_v1 ? hdx_v1_read_description(pager, item, index, cells, err)
                  : hdx_read_cells(pager, HDX_DESCRIPTIONS, item->first_description + index, cells,
                                   HDX_DESCRIPTION_CELLS, err));
    *symbol = (hdx_symbol){item->guid, (uint32_t)cells[0], (uint32_t)cells[1], (uint32_t)cells[2],
                           (uint32_t)cells[3]};
    return hdx_check_description(pager, is_v1 ? HDX_V1_FUNCTIONS : HDX_DESCRIPTIONS, cells, err);
}

hdx_status hdx_check_description(const hdx_pager *pager, hdx_section_kind kind,
                                 const uint64_t cells[HDX_DESCRIPTION_CELLS], hdx_error *err)
{
    const uint64_t strings = hdx_archive_count(pager->archive, HDX_STRINGS);
    HDX_TRY(hdx_pager_require(pager, cells[0] < strings && cells[1] < strings && cells[2] < strings,
                              kind, "a string is named that is not there", err));
    return hdx_pager_require(pager, cells[3] <= UINT32_MAX, kind, "a line exceeds 32 bits", err);
}

void hdx_record_walk_stop(hdx_record_walk *walk)
{
    hdx_scan_restart(&walk->alloc_sites, (hdx_bytes){0});
    hdx_scan_restart(&walk->call_sites, (hdx_bytes){0});
    walk->next_context = walk->next_chain = 0;
}

void hdx_record_walk_free(hdx_record_walk *walk, const hdx_env *env)
{
    hdx_buffer_free(&walk->bytes);
    hdx_vec_free(env, &walk->callees);
}

hdx_status hdx_record_walk_begin(hdx_record_walk *walk, hdx_pager *pager,
                                 const hdx_function_item *item, hdx_error *err)
{
    hdx_record_walk_stop(walk);
    walk->bytes.env = &pager->archive->reader.env;
    hdx_bytes bytes;
    const size_t first = hdx_size_of(item->alloc_sites.size),
                 second = hdx_size_of(item->call_sites.size);
    HDX_TRY(hdx_pager_read(pager, hdx_records_kind(pager->archive), item->alloc_sites.offset,
                           (uint64_t)first + second, &bytes, err));
    hdx_buffer_reuse(&walk->bytes);
    hdx_put_bytes(&walk->bytes, bytes.data, bytes.size);
    HDX_TRY(hdx_buffer_check(&walk->bytes, err));
    hdx_scan_restart(&walk->alloc_sites, (hdx_bytes){walk->bytes.data, first});
    hdx_scan_restart(&walk->call_sites, (hdx_bytes){walk->bytes.data + first, second});
    return HDX_OK;
}

hdx_status hdx_record_next_range(hdx_record_walk *walk, const hdx_pager *pager, hdx_range *range,
                                 hdx_error *err)
{
    hdx_scanner *in = &walk->alloc_sites;
    if (hdx_scan_ok(in) && !hdx_scan_left(in))
        return HDX_END;
    range->first = hdx_saturating_add(walk->next_context, hdx_scan_varint(in));
    range->count = hdx_scan_varint(in);
    range->copies = hdx_scan_varint(in);
    walk->next_context = hdx_saturating_add(range->first, range->count);
    (void)hdx_scan_require(in,
                           range->count && range->copies && range->copies <= HDX_MAX_FRAMES &&
                               walk->next_context <=
                                   hdx_archive_count(pager->archive, HDX_CONTEXTS),
                           "a range of contexts is out of bounds");
    return hdx_pager_check(pager, in, hdx_records_kind(pager->archive), err);
}

hdx_status hdx_record_next_call_site(hdx_record_walk *walk, const hdx_pager *pager, uint32_t *chain,
                                     hdx_error *err)
{
    hdx_scanner *in = &walk->call_sites;
    if (hdx_scan_ok(in) && !hdx_scan_left(in))
        return HDX_END;
    const uint64_t chains_left = hdx_chain_count(pager->archive) - walk->next_chain;
    walk->next_chain += hdx_scan_below(in, chains_left, "a chain is named that is not there");
    *chain = (uint32_t)walk->next_chain++;

    hdx_u64_vec *callees = &walk->callees;
    const size_t count = hdx_scan_fits(in, hdx_scan_varint(in), WORD);
    HDX_TRY(hdx_vec_reserve(&pager->archive->reader.env, callees, count, err));
    callees->count = count;
    for (size_t i = 0; i < count; i++) {
        callees->items[i] = hdx_scan_u64(in);
        (void)hdx_scan_require(in, i == 0 || callees->items[i] > callees->items[i - 1],
                               "callees are out of order");
    }
    return hdx_pager_check(pager, in, hdx_records_kind(pager->archive), err);
}
