#include "binary/dwarf/forms.h"

/* Sizes that are no plain number of bytes. */
enum {
    UNKNOWN = -16,
    OF_ADDRESS,
    OF_OFFSET,
    OF_REFERENCE,
    SIGNED,
    VARINT_AND_U32,
    UP_TO_NUL,
    U8_LENGTH,
    U16_LENGTH,
    U32_LENGTH,
    INDIRECT,
    VARINT = HDX_DWARF_VARINT,
    VARINT_LENGTH = HDX_DWARF_VARINT_LENGTH
};

/* DWARF 5, section 7.5.6, and the extensions of GNU and LLVM. */
static const struct {
    uint16_t code;
    hdx_dwarf_form form;
} forms[] = {
    {0x01, {HDX_DWARF_ADDRESS, OF_ADDRESS}},             /* addr */
    {0x03, {HDX_DWARF_BLOCK, U16_LENGTH}},               /* block2 */
    {0x04, {HDX_DWARF_BLOCK, U32_LENGTH}},               /* block4 */
    {0x05, {HDX_DWARF_CONSTANT, 2}},                     /* data2 */
    {0x06, {HDX_DWARF_CONSTANT, 4}},                     /* data4 */
    {0x07, {HDX_DWARF_CONSTANT, 8}},                     /* data8 */
    {0x08, {HDX_DWARF_TEXT, UP_TO_NUL}},                 /* string */
    {0x09, {HDX_DWARF_BLOCK, VARINT_LENGTH}},            /* block */
    {0x0a, {HDX_DWARF_BLOCK, U8_LENGTH}},                /* block1 */
    {0x0b, {HDX_DWARF_CONSTANT, 1}},                     /* data1 */
    {0x0c, {HDX_DWARF_CONSTANT, 1}},                     /* flag */
    {0x0d, {HDX_DWARF_CONSTANT, SIGNED}},                /* sdata */
    {0x0e, {HDX_DWARF_STRING, OF_OFFSET}},               /* strp */
    {0x0f, {HDX_DWARF_CONSTANT, VARINT}},                /* udata */
    {0x10, {HDX_DWARF_FILE_REFERENCE, OF_REFERENCE}},    /* ref_addr */
    {0x11, {HDX_DWARF_UNIT_REFERENCE, 1}},               /* ref1 */
    {0x12, {HDX_DWARF_UNIT_REFERENCE, 2}},               /* ref2 */
    {0x13, {HDX_DWARF_UNIT_REFERENCE, 4}},               /* ref4 */
    {0x14, {HDX_DWARF_UNIT_REFERENCE, 8}},               /* ref8 */
    {0x15, {HDX_DWARF_UNIT_REFERENCE, VARINT}},          /* ref_udata */
    {0x16, {HDX_DWARF_ABSENT, INDIRECT}},                /* indirect */
    {0x17, {HDX_DWARF_CONSTANT, OF_OFFSET}},             /* sec_offset */
    {0x18, {HDX_DWARF_BLOCK, VARINT_LENGTH}},            /* exprloc */
    {0x19, {HDX_DWARF_CONSTANT, 0}},                     /* flag_present */
    {0x1a, {HDX_DWARF_STRING_INDEX, VARINT}},            /* strx */
    {0x1b, {HDX_DWARF_ADDRESS_INDEX, VARINT}},           /* addrx */
    {0x1c, {HDX_DWARF_SHARED_REFERENCE, 4}},             /* ref_sup4 */
    {0x1d, {HDX_DWARF_SHARED_STRING, OF_OFFSET}},        /* strp_sup */
    {0x1e, {HDX_DWARF_BLOCK, 16}},                       /* data16 */
    {0x1f, {HDX_DWARF_LINE_STRING, OF_OFFSET}},          /* line_strp */
    {0x20, {HDX_DWARF_TYPE_REFERENCE, 8}},               /* ref_sig8 */
    {0x21, {HDX_DWARF_IMPLICIT, 0}},                     /* implicit_const */
    {0x22, {HDX_DWARF_LIST_INDEX, VARINT}},              /* loclistx */
    {0x23, {HDX_DWARF_LIST_INDEX, VARINT}},              /* rnglistx */
    {0x24, {HDX_DWARF_SHARED_REFERENCE, 8}},             /* ref_sup8 */
    {0x25, {HDX_DWARF_STRING_INDEX, 1}},                 /* strx1 */
    {0x26, {HDX_DWARF_STRING_INDEX, 2}},                 /* strx2 */
    {0x27, {HDX_DWARF_STRING_INDEX, 3}},                 /* strx3 */
    {0x28, {HDX_DWARF_STRING_INDEX, 4}},                 /* strx4 */
    {0x29, {HDX_DWARF_ADDRESS_INDEX, 1}},                /* addrx1 */
    {0x2a, {HDX_DWARF_ADDRESS_INDEX, 2}},                /* addrx2 */
    {0x2b, {HDX_DWARF_ADDRESS_INDEX, 3}},                /* addrx3 */
    {0x2c, {HDX_DWARF_ADDRESS_INDEX, 4}},                /* addrx4 */
    {0x1f01, {HDX_DWARF_ADDRESS_INDEX, VARINT}},         /* GNU_addr_index */
    {0x1f02, {HDX_DWARF_STRING_INDEX, VARINT}},          /* GNU_str_index */
    {0x1f20, {HDX_DWARF_SHARED_REFERENCE, OF_OFFSET}},   /* GNU_ref_alt */
    {0x1f21, {HDX_DWARF_SHARED_STRING, OF_OFFSET}},      /* GNU_strp_alt */
    {0x2001, {HDX_DWARF_ADDRESS_INDEX, VARINT_AND_U32}}, /* LLVM_addrx_offset */
};

hdx_dwarf_form hdx_dwarf_form_of(uint64_t code, hdx_dwarf_format format)
{
    size_t i = (size_t)(code >= 3 && code - 2 < HDX_COUNT_OF(forms) ? code - 2 : 0);
    while (i < HDX_COUNT_OF(forms) && forms[i].code != code)
        i++;
    if (i == HDX_COUNT_OF(forms))
        return (hdx_dwarf_form){HDX_DWARF_ABSENT, UNKNOWN};
    hdx_dwarf_form form = forms[i].form;
    if (form.size == OF_ADDRESS || (form.size == OF_REFERENCE && format.version == 2))
        form.size = (int8_t)format.address_size;
    else if (form.size == OF_OFFSET || form.size == OF_REFERENCE)
        form.size = (int8_t)format.offset_size;
    return form;
}

static void scan_block(hdx_scanner *in, uint64_t size, hdx_dwarf_value *value)
{
    value->number = hdx_scan_offset(in);
    value->extra = (uint32_t)size;
    if (size > UINT8_MAX)
        hdx_scan_skip(in, size);
    else
        (void)hdx_scan_take(in, size);
}

hdx_dwarf_value hdx_dwarf_scan_value(hdx_scanner *in, hdx_dwarf_form form, hdx_dwarf_format format)
{
    while (form.size == INDIRECT)
        form = hdx_dwarf_form_of(hdx_scan_varint(in), format);
    hdx_dwarf_value value = {.meaning = form.meaning};
    switch (form.size) {
    case 0:
        value.number = 1;
        break;
    case VARINT:
        value.number = hdx_scan_varint(in);
        break;
    case SIGNED:
        value.number = hdx_dwarf_scan_signed(in);
        break;
    case VARINT_AND_U32:
        value.number = hdx_scan_varint(in);
        value.extra = hdx_scan_u32(in);
        break;
    case UP_TO_NUL:
        value.number = hdx_scan_offset(in);
        hdx_scan_to_nul(in, NULL);
        break;
    case 16:
        scan_block(in, 16, &value);
        break;
    case U8_LENGTH:
        scan_block(in, hdx_scan_u8(in), &value);
        break;
    case U16_LENGTH:
        scan_block(in, hdx_scan_u16(in), &value);
        break;
    case U32_LENGTH:
        scan_block(in, hdx_scan_u32(in), &value);
        break;
    case VARINT_LENGTH:
        scan_block(in, hdx_scan_varint(in), &value);
        break;
    case UNKNOWN:
        hdx_scan_fail(in, "a value has an unknown form");
        break;
    default:
        value.number = hdx_dwarf_scan_sized(in, (uint64_t)form.size);
    }
    return value;
}

uint64_t hdx_dwarf_scan_sized(hdx_scanner *in, uint64_t size)
{
    if (size == sizeof(uint32_t))
        return hdx_scan_u32(in);
    if (size == sizeof(uint64_t))
        return hdx_scan_u64(in);
    uint64_t value = 0;
    if (hdx_scan_require(in, size >= 1 && size < sizeof value, "a number has a wrong size"))
        for (uint64_t i = 0; i < size; i++)
            value |= (uint64_t)hdx_scan_u8(in) << 8 * i;
    return value;
}

uint64_t hdx_dwarf_scan_signed(hdx_scanner *in)
{
    uint64_t value = 0;
    for (unsigned shift = 0;; shift += 7) {
        const uint64_t byte = hdx_scan_u8(in);
        if (shift < 64)
            value |= (byte & 0x7f) << shift;
        if (byte < 0x80)
            return byte & 0x40 && shift < 64 ? value | ~UINT64_C(0x7f) << shift : value;
        if (!hdx_scan_require(in, shift < 128, "a number exceeds 128 bits"))
            return 0;
    }
}

uint64_t hdx_dwarf_scan_length(hdx_scanner *in, hdx_dwarf_format *format)
{
    const uint32_t length = hdx_scan_u32(in);
    const bool is_wide = length == UINT32_MAX;
    format->offset_size = is_wide ? sizeof(uint64_t) : sizeof(uint32_t);
    return hdx_scan_fits(in, is_wide ? hdx_scan_u64(in) : length, 1);
}
