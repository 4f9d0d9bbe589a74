#include "heap/hdx/read_entries.h"

#include "base/varints.h"

#define WORD32_BOUND (UINT64_C(1) << 32)

static hdx_status scan_entry(hdx_pager *pager, hdx_section_kind kind, uint64_t number,
                             uint64_t limit, hdx_scanner *in, hdx_error *err)
{
    hdx_bytes bytes;
    HDX_TRY(hdx_pager_entry(pager, kind, number, limit, &bytes, err));
    *in = hdx_scan_plain(bytes);
    return HDX_OK;
}

static uint32_t scan_line(hdx_scanner *in)
{
    return (uint32_t)hdx_scan_below(in, WORD32_BOUND, "a line exceeds 32 bits");
}

static uint32_t scan_string_number(const hdx_pager *pager, hdx_scanner *in)
{
    return (uint32_t)hdx_scan_below(in, hdx_archive_count(pager->archive, HDX_STRINGS),
                                    "a string is named that is not there");
}

hdx_status hdx_read_string(hdx_pager *pager, uint64_t number, hdx_buffer *text, hdx_error *err)
{
    hdx_bytes bytes;
    HDX_TRY(hdx_pager_entry(pager, HDX_STRINGS, number, HDX_MAX_NAME_LENGTH, &bytes, err));
    HDX_TRY(hdx_pager_require(pager, !bytes.size || !memchr(bytes.data, 0, bytes.size), HDX_STRINGS,
                              "a string holds a zero byte", err));
    hdx_put_bytes(text, bytes.data, bytes.size);
    hdx_put_u8(text, 0);
    return hdx_buffer_check(text, err);
}

hdx_status hdx_read_build_id(hdx_pager *pager, uint64_t number, uint32_t *string, hdx_error *err)
{
    hdx_scanner in;
    HDX_TRY(scan_entry(pager, HDX_BUILD_IDS, number, HDX_MAX_VARINT_SIZE, &in, err));
    *string = scan_string_number(pager, &in);
    (void)hdx_scan_require(&in, !hdx_scan_left(&in), "an entry has bytes to spare");
    return hdx_pager_check(pager, &in, HDX_BUILD_IDS, err);
}

static unsigned digit_value(char digit)
{
    return (unsigned)(digit <= '9' ? digit - '0' : digit - 'a' + 10);
}

hdx_status hdx_parse_build_id(const hdx_pager *pager, const char *text,
                              uint8_t room[HDX_MAX_BUILD_ID_LENGTH], hdx_build_id *build_id,
                              hdx_error *err)
{
    const size_t digits = strspn(text, "0123456789abcdef"), length = digits / 2;
    HDX_TRY(hdx_pager_require(pager,
                              !text[digits] && digits % 2 == 0 && length <= HDX_MAX_BUILD_ID_LENGTH,
                              HDX_STRINGS, "a build id is malformed", err));
    for (size_t i = 0; i < length; i++)
        room[i] = (uint8_t)(digit_value(text[2 * i]) << 4 | digit_value(text[2 * i + 1]));
    *build_id = (hdx_build_id){room, length};
    return HDX_OK;
}

static hdx_status scan_locations(const hdx_pager *pager, hdx_scanner *in, uint32_t number,
                                 hdx_stored_datum *into, hdx_error *err)
{
    into->locations.count = 0;
    for (uint64_t least = 0; hdx_scan_left(in);) {
        hdx_datum_location location = {.datum = number, .file = scan_string_number(pager, in)};
        location.line = scan_line(in);
        const uint64_t rank = (uint64_t)location.file << 32 | location.line;
        (void)hdx_scan_require(in, rank >= least, "locations are out of order");
        least = rank + 1;
        HDX_TRY(hdx_vec_push(&pager->archive->reader.env, &into->locations, location, err));
    }
    return HDX_OK;
}

hdx_status hdx_read_datum(hdx_pager *pager, uint64_t number, hdx_stored_datum *datum,
                          hdx_error *err)
{
    hdx_scanner in;
    HDX_TRY(scan_entry(pager, HDX_DATA, number, UINT64_MAX, &in, err));
    hdx_datum *key = &datum->datum;
    key->kind = hdx_scan_below(&in, HDX_DATA_COLD_SYMBOL + 1, "an entry is of no known kind");
    key->subject = hdx_datum_is_symbol(key) ? scan_string_number(pager, &in) : hdx_scan_varint(&in);
    datum->access_count = hdx_scan_varint(&in);
    const bool is_sampled = key->kind <= HDX_DATA_SAMPLED_SYMBOL;
    (void)hdx_scan_require(&in, is_sampled || (!datum->access_count && !hdx_scan_left(&in)),
                           "a cold entry has accesses");
    HDX_TRY(scan_locations(pager, &in, (uint32_t)number, datum, err));
    return hdx_pager_check(pager, &in, HDX_DATA, err);
}
