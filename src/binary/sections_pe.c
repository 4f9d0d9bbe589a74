/* The layout is that of Microsoft's "PE Format". */
#include "binary/sections_formats.h"

#include <stdlib.h>

enum {
    HEADER_OFFSET_AT = 0x3c,
    PE32_PLUS = 0x20b,
    IMAGE_BASE_END = 32, /* in the optional header */
    DEBUG_DIRECTORY = 6,
    SHORT_NAME_SIZE = 8,
    MAX_LONG_NAME_SIZE = 64,
    SYMBOL_SIZE = 18,
    DEBUG_ENTRY_SIZE = 28,
    CODEVIEW = 2,
    GUID_SIZE = 16
};

/* `margin` is what the runtime puts before and after the contents. */
static const struct {
    const char *own, *in_elf;
    unsigned margin;
} llvm_sections[] = {{".lprfc", "__llvm_prf_cnts", 1},  {".lprfb", "__llvm_prf_bits", 1},
                     {".lprfn", "__llvm_prf_names", 1}, {".lprfd", "__llvm_prf_data", 0},
                     {".lprfvt", "__llvm_prf_vtab", 0}, {".lprfvn", "__llvm_prf_vns", 0},
                     {".lcovd", "__llvm_covdata", 0},   {".lcovn", "__llvm_covnames", 0},
                     {".lcovmap", "__llvm_covmap", 0},  {".lcovfun", "__llvm_covfun", 0}};

static void adapt_to_llvm(hdx_sections *self, hdx_binary_section *section)
{
    for (size_t i = 0; i < HDX_COUNT_OF(llvm_sections) && !self->names.failed; i++) {
        if (strcmp((const char *)self->names.data + section->name, llvm_sections[i].own) != 0)
            continue;
        section->name = self->names.size;
        hdx_put_bytes(&self->names, llvm_sections[i].in_elf, strlen(llvm_sections[i].in_elf) + 1);
        const unsigned margin = section->size >= 2 ? llvm_sections[i].margin : 0;
        section->address += margin;
        section->offset += margin;
        section->size -= 2 * margin;
        section->stored_size = section->stored_size ? section->stored_size - margin : 0;
        section->stored_size = HDX_MIN(section->stored_size, section->size);
    }
}

/* A name such as "/4" stands for one in the table of strings, as DWARF's do. */
static size_t scan_name(hdx_sections *self, hdx_scanner *in, uint64_t strings)
{
    size_t start = hdx_sections_scan_name(self, in, SHORT_NAME_SIZE);
    if (self->names.failed || self->names.data[start] != '/' || !strings)
        return start;
    const uint64_t back = hdx_scan_offset(in);
    hdx_scan_seek(in, strings + strtoul((const char *)self->names.data + start + 1, NULL, 10));
    start =
        hdx_sections_scan_name(self, in, (size_t)HDX_MIN(MAX_LONG_NAME_SIZE, hdx_scan_left(in)));
    hdx_scan_seek(in, back);
    return start;
}

static hdx_status read_section(hdx_sections *self, hdx_scanner *in, uint64_t base, uint64_t strings,
                               hdx_error *err)
{
    hdx_binary_section section = {.name = scan_name(self, in, strings)};
    section.size = hdx_scan_u32(in);
    section.address = base + hdx_scan_u32(in);
    const uint32_t padded_size = hdx_scan_u32(in);
    section.stored_size = HDX_MIN(padded_size, section.size);
    section.offset = hdx_scan_u32(in);
    hdx_scan_skip(in, 16); /* relocations, line numbers, flags */
    adapt_to_llvm(self, &section);
    return hdx_sections_add(self, in, section, err);
}

/* 0 unless all the bytes lie in one section. */
static uint64_t offset_of(const hdx_sections *self, uint64_t address, uint64_t size)
{
    for (size_t i = 0; i < self->list.count; i++) {
        const hdx_binary_section *section = &self->list.items[i];
        if (hdx_saturating_add(address - section->address, size) <= section->stored_size)
            return section->offset + (address - section->address);
    }
    return 0;
}

static hdx_status read_build_id(hdx_sections *self, hdx_scanner *in, uint64_t address,
                                uint32_t size, hdx_error *err)
{
    const uint64_t entries = offset_of(self, address, size);
    for (uint32_t i = 0; entries && i < size / DEBUG_ENTRY_SIZE && hdx_scan_ok(in); i++) {
        hdx_scan_seek(in, entries + i * DEBUG_ENTRY_SIZE + 12); /* flags, time, version */
        const uint32_t type = hdx_scan_u32(in), record_size = hdx_scan_u32(in);
        hdx_scan_skip(in, 4); /* the record's address */
        const uint32_t record = hdx_scan_u32(in);
        if (type != CODEVIEW || record_size < 4 + GUID_SIZE)
            continue;
        hdx_scan_seek(in, record);
        if (hdx_scan_u32(in) == hdx_load_u32((const uint8_t *)"RSDS"))
            return hdx_sections_scan_build_id(self, in, GUID_SIZE, err);
    }
    return HDX_OK;
}

hdx_status hdx_sections_read_pe(hdx_sections *self, hdx_scanner *in, hdx_error *err)
{
    hdx_scan_seek(in, HEADER_OFFSET_AT);
    hdx_scan_seek(in, hdx_scan_u32(in));
    (void)hdx_scan_require(in, hdx_scan_u32(in) == hdx_load_u32((const uint8_t *)"PE\0"),
                           "it has no PE header");
    hdx_scan_skip(in, 2); /* machine */
    const uint16_t count = hdx_scan_u16(in);
    hdx_scan_skip(in, 4); /* time */
    const uint64_t symbols = hdx_scan_u32(in);
    const uint64_t strings = symbols + (uint64_t)hdx_scan_u32(in) * SYMBOL_SIZE;
    const uint16_t optional_size = hdx_scan_u16(in);
    hdx_scan_skip(in, 2); /* flags */

    const uint64_t optional = hdx_scan_offset(in);
    self->is_linked = true;
    self->pointer_size = hdx_scan_u16(in) == PE32_PLUS ? 8 : 4;
    hdx_scan_seek(in, optional + IMAGE_BASE_END - self->pointer_size);
    const uint64_t base = hdx_sections_scan(self, in, self->pointer_size);
    hdx_scan_skip(in, 44 + 4 * self->pointer_size); /* up to the number of directories */
    uint32_t debug_address = 0, debug_size = 0;
    if (hdx_scan_u32(in) > DEBUG_DIRECTORY) {
        hdx_scan_skip(in, DEBUG_DIRECTORY * 8);
        debug_address = hdx_scan_u32(in);
        debug_size = hdx_scan_u32(in);
    }

    hdx_scan_seek(in, optional + optional_size);
    for (unsigned i = 0; i < count && hdx_scan_ok(in); i++)
        HDX_TRY(read_section(self, in, base, strings, err));
    HDX_TRY(hdx_sections_find_merged_records(self, in, err));
    return read_build_id(self, in, base + debug_address, debug_size, err);
}
