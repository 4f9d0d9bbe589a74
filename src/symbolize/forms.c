#include "symbolize/forms.h"

#include <dwarf.h>

int hdx_form_size(uint64_t form, hdx_encoding encoding)
{
    switch (form) {
    case DW_FORM_flag_present:
    case DW_FORM_implicit_const:
        return 0;
    case DW_FORM_addrx1:
    case DW_FORM_data1:
    case DW_FORM_flag:
    case DW_FORM_ref1:
    case DW_FORM_strx1:
        return 1;
    case DW_FORM_addrx2:
    case DW_FORM_data2:
    case DW_FORM_ref2:
    case DW_FORM_strx2:
        return 2;
    case DW_FORM_addrx3:
    case DW_FORM_strx3:
        return 3;
    case DW_FORM_addrx4:
    case DW_FORM_data4:
    case DW_FORM_ref4:
    case DW_FORM_ref_sup4:
    case DW_FORM_strx4:
        return 4;
    case DW_FORM_data8:
    case DW_FORM_ref8:
    case DW_FORM_ref_sig8:
    case DW_FORM_ref_sup8:
        return 8;
    case DW_FORM_data16:
        return 16;
    case DW_FORM_addr:
        return encoding.address_size;
    case DW_FORM_ref_addr:
        return encoding.version == 2 ? encoding.address_size : encoding.offset_size;
    case DW_FORM_GNU_ref_alt:
    case DW_FORM_GNU_strp_alt:
    case DW_FORM_line_strp:
    case DW_FORM_sec_offset:
    case DW_FORM_strp:
    case DW_FORM_strp_sup:
        return encoding.offset_size;
    default:
        return HDX_VARIABLE_SIZE;
    }
}

/* Gives what remains to be skipped after the part of a value that tells its size. */
static uint64_t skip_prefix(hdx_scanner *in, uint64_t form, hdx_encoding encoding)
{
    switch (form) {
    case DW_FORM_GNU_addr_index:
    case DW_FORM_GNU_str_index:
    case DW_FORM_addrx:
    case DW_FORM_loclistx:
    case DW_FORM_ref_udata:
    case DW_FORM_rnglistx:
    case DW_FORM_sdata:
    case DW_FORM_strx:
    case DW_FORM_udata:
        while (hdx_scan_u8(in) >= 0x80)
            continue;
        return 0;
    case DW_FORM_string:
        while (hdx_scan_u8(in) != '\0')
            continue;
        return 0;
    case DW_FORM_block:
    case DW_FORM_exprloc:
        return hdx_scan_varint(in);
    case DW_FORM_block1:
        return hdx_scan_u8(in);
    case DW_FORM_block2:
        return hdx_scan_u16(in);
    case DW_FORM_block4:
        return hdx_scan_u32(in);
    default: {
        const int size = hdx_form_size(form, encoding);
        return hdx_scan_require(in, size >= 0, "a value has an unknown form") ? (uint64_t)size : 0;
    }
    }
}

void hdx_skip_form(hdx_scanner *in, uint64_t form, hdx_encoding encoding)
{
    while (form == DW_FORM_indirect)
        form = hdx_scan_varint(in);
    const uint64_t rest = skip_prefix(in, form, encoding);
    if (rest > UINT8_MAX)
        hdx_scan_skip(in, rest);
    else
        (void)hdx_scan_take(in, rest);
}

uint64_t hdx_scan_sized(hdx_scanner *in, uint64_t size)
{
    uint64_t value = 0;
    if (hdx_scan_require(in, size >= 1 && size <= sizeof value, "a number has a wrong size"))
        for (uint64_t i = 0; i < size; i++)
            value |= (uint64_t)hdx_scan_u8(in) << 8 * i;
    return value;
}

uint64_t hdx_scan_signed(hdx_scanner *in)
{
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        const uint64_t byte = hdx_scan_u8(in);
        value |= (byte & 0x7f) << shift;
        if (byte < 0x80)
            return byte & 0x40 ? value | ~UINT64_C(0x7f) << shift : value;
    }
    hdx_scan_fail(in, "a number exceeds 64 bits");
    return 0;
}
