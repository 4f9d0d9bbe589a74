/* The layout is that of Apple's <mach-o/loader.h> and <mach-o/fixup-chains.h>. */
#include "binary/sections_formats.h"

#define MAGIC_32 0xfeedface
#define MAGIC_64 0xfeedfacf
#define CHAINED_FIXUPS 0x80000034

enum {
    OBJECT_FILE = 1,
    CORE_FILE = 4,
    COMMAND_HEADER_SIZE = 8,
    SEGMENT_32 = 0x1,
    SEGMENT_64 = 0x19,
    UUID = 0x1b,
    UUID_SIZE = 16,
    NAME_SIZE = 16,

    TARGET_BITS = 36,
    ARM64E_ADDRESSES = 1, /* the other formats of chains count from the start of the image */
    ADDRESSES = 2
};

/* DWARF's have two underscores for the dot, and the longest is cut short. */
static void adapt_to_dwarf(hdx_sections *self, hdx_binary_section *section)
{
    char *name = self->names.failed ? NULL : (char *)self->names.data + section->name;
    if (name && strcmp(name, "__debug_str_offs") == 0) {
        section->name = self->names.size;
        hdx_put_bytes(&self->names, ".debug_str_offsets", sizeof ".debug_str_offsets");
    } else if (name && strncmp(name, "__debug_", strlen("__debug_")) == 0) {
        name[1] = '.';
        section->name++;
    }
}

/* Sections of zeros have no offset, and neither have those that a dSYM file leaves out. */
static hdx_status read_section(hdx_sections *self, hdx_scanner *in, hdx_error *err)
{
    hdx_binary_section section = {.name = hdx_sections_scan_name(self, in, NAME_SIZE)};
    hdx_scan_skip(in, NAME_SIZE); /* its segment */
    section.address = hdx_sections_scan(self, in, self->pointer_size);
    section.size = hdx_sections_scan(self, in, self->pointer_size);
    section.offset = hdx_scan_u32(in);
    section.stored_size = section.offset ? section.size : 0;
    hdx_scan_skip(in, 20 + self->pointer_size); /* alignment, relocations, flags, reserved */
    adapt_to_dwarf(self, &section);
    return hdx_sections_add(self, in, section, err);
}

static hdx_status read_segment(hdx_sections *self, hdx_scanner *in, uint64_t end, hdx_error *err)
{
    hdx_scan_skip(in, NAME_SIZE);
    const uint64_t address = hdx_sections_scan(self, in, self->pointer_size);
    hdx_scan_skip(in, self->pointer_size); /* its size in memory */
    const uint64_t offset = hdx_sections_scan(self, in, self->pointer_size);
    if (hdx_sections_scan(self, in, self->pointer_size) && offset == 0)
        self->pointer_base = address;
    hdx_scan_skip(in, 8); /* protection */
    const uint32_t count = hdx_scan_u32(in);
    hdx_scan_skip(in, 4); /* flags */
    for (uint32_t i = 0; i < count && hdx_scan_require(in, hdx_scan_offset(in) < end,
                                                       "a segment is too short for its sections");
         i++)
        HDX_TRY(read_section(self, in, err));
    return HDX_OK;
}

/* The format of the first segment that has chains, or 0. */
static uint16_t scan_chain_format(hdx_scanner *in, uint64_t fixups)
{
    hdx_scan_seek(in, fixups + 4); /* the version */
    const uint64_t starts = fixups + hdx_scan_u32(in);
    hdx_scan_seek(in, starts);
    for (uint64_t left = hdx_scan_fits(in, hdx_scan_u32(in), 4); left; left--) {
        const uint32_t segment = hdx_scan_u32(in);
        if (segment) {
            hdx_scan_seek(in, starts + segment + 6); /* its size, and that of a page */
            return hdx_scan_u16(in);
        }
    }
    return 0;
}

static hdx_status refuse_universal(const hdx_sections *self, hdx_error *err)
{
    hdx_error_set(err, HDX_ERR_SYMBOLS, self->file.name, NULL, HDX_NO_OFFSET,
                  "is a universal binary, which holds a program for each of several processors");
    hdx_error_hint(err, "take out the one that ran: lipo -thin ARCH '%s' -output FILE",
                   self->file.name);
    return HDX_ERR_SYMBOLS;
}

hdx_status hdx_sections_read_macho(hdx_sections *self, hdx_scanner *in, hdx_error *err)
{
    const uint32_t magic = hdx_scan_u32(in);
    if (magic != MAGIC_32 && magic != MAGIC_64 && hdx_scan_ok(in))
        return refuse_universal(self, err);
    self->pointer_size = magic == MAGIC_64 ? 8 : 4;
    hdx_scan_skip(in, 8); /* the processor */
    const uint32_t type = hdx_scan_u32(in), count = hdx_scan_u32(in);
    self->is_linked = type != OBJECT_FILE && type != CORE_FILE;
    hdx_scan_skip(in, 4 + self->pointer_size); /* the commands' size, flags, reserved */
    uint32_t fixups = 0;
    for (uint32_t i = 0; i < count && hdx_scan_ok(in); i++) {
        const uint64_t start = hdx_scan_offset(in);
        const uint32_t command = hdx_scan_u32(in), size = hdx_scan_u32(in);
        (void)hdx_scan_require(in, size >= COMMAND_HEADER_SIZE, "a load command has no size");
        if (command == (magic == MAGIC_64 ? SEGMENT_64 : SEGMENT_32))
            HDX_TRY(read_segment(self, in, start + size, err));
        else if (command == UUID)
            HDX_TRY(hdx_sections_scan_build_id(self, in, UUID_SIZE, err));
        else if (command == CHAINED_FIXUPS)
            fixups = hdx_scan_u32(in);
        hdx_scan_seek(in, start + size);
    }
    const uint16_t format = fixups ? scan_chain_format(in, fixups) : 0;
    self->link_bits = format ? UINT64_MAX << TARGET_BITS : 0;
    if (!format || format == ARM64E_ADDRESSES || format == ADDRESSES)
        self->pointer_base = 0;
    return HDX_OK;
}
