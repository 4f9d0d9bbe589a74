/* The layout is that of the System V ABI, chapters 4 and 5. */
#include "binary/sections_formats.h"

enum {
    CLASS_AT = 4,
    TYPE_AT = 16,
    CLASS_32 = 1,
    CLASS_64 = 2,
    BIG_ENDIAN_DATA = 2,
    PROGRAM = 2,
    SHARED_OBJECT = 3,
    X86_64 = 62,
    AARCH64 = 183,
    IN_FIRST_SECTION = 0xffff, /* a number that its field is too narrow for */

    LOADED_SEGMENT = 1,
    NOTE_SEGMENT = 4,
    EXECUTABLE = 1,

    SYMBOLS = 2,
    RELOCATIONS = 4,
    NOTE_SECTION = 7,
    NO_BITS = 8,
    DYNAMIC_SYMBOLS = 11,
    INSTRUCTIONS = 0x4,
    COMPRESSED = 0x800,

    NOTE_HEADER_SIZE = 12,
    BUILD_ID_NOTE = 3
};

typedef struct table {
    uint64_t offset, entry_size, count;
} table;

typedef struct elf {
    hdx_sections *out;
    hdx_scanner *in;
    table segments, sections;
    uint64_t names_index;
} elf;

typedef struct section_header {
    uint64_t name, type, flags, address, offset, size, link, info, alignment;
} section_header;

static uint64_t number(const elf *self, unsigned size)
{
    return hdx_sections_scan(self->out, self->in, size);
}

static uint64_t word(const elf *self)
{
    return number(self, self->out->pointer_size);
}

static section_header scan_section(const elf *self, uint64_t index)
{
    hdx_scan_seek(self->in, self->sections.offset + index * self->sections.entry_size);
    section_header header;
    header.name = number(self, 4);
    header.type = number(self, 4);
    header.flags = word(self);
    header.address = word(self);
    header.offset = word(self);
    header.size = word(self);
    header.link = number(self, 4);
    header.info = number(self, 4);
    header.alignment = word(self);
    return header;
}

static void check_table(const elf *self, const table *entries, unsigned least_words,
                        const char *problem)
{
    const uint64_t size = hdx_saturating_multiply(entries->count, entries->entry_size);
    const bool fits = entries->entry_size >= least_words * self->out->pointer_size &&
                      hdx_saturating_add(entries->offset, size) <= self->out->file.size;
    (void)hdx_scan_require(self->in, fits || !entries->count, problem);
}

static void scan_header(elf *self)
{
    hdx_scan_seek(self->in, CLASS_AT);
    const uint8_t class = hdx_scan_u8(self->in);
    self->out->pointer_size = class == CLASS_32 ? 4 : 8;
    self->out->is_big_endian = hdx_scan_u8(self->in) == BIG_ENDIAN_DATA;
    (void)hdx_scan_require(self->in, class == CLASS_32 || class == CLASS_64,
                           "its header cannot be read");
    hdx_scan_seek(self->in, TYPE_AT);
    const uint64_t type = number(self, 2);
    self->out->is_linked = type == PROGRAM || type == SHARED_OBJECT;
    const uint64_t machine = number(self, 2);
    self->out->processor = machine == X86_64    ? HDX_X86_64
                           : machine == AARCH64 ? HDX_AARCH64
                                                : HDX_OTHER_PROCESSOR;
    hdx_scan_skip(self->in, 4); /* version */
    self->out->entry = number(self, self->out->pointer_size);
    self->segments.offset = word(self);
    self->sections.offset = word(self);
    hdx_scan_skip(self->in, 4 + 2); /* flags, the header's size */
    self->segments.entry_size = number(self, 2);
    self->segments.count = number(self, 2);
    self->sections.entry_size = number(self, 2);
    self->sections.count = number(self, 2);
    self->names_index = number(self, 2);
}

static void widen_counts(elf *self)
{
    if (!self->sections.offset) {
        self->sections.count = 0;
        return;
    }
    const section_header first = scan_section(self, 0);
    if (self->sections.count == 0)
        self->sections.count = first.size;
    if (self->names_index == IN_FIRST_SECTION)
        self->names_index = first.link;
    if (self->segments.count == IN_FIRST_SECTION)
        self->segments.count = first.info;
}

/* Notes that overlap could take quadratic time: `*budget` is the bytes that may yet be searched. */
static hdx_status find_build_id(const elf *self, uint64_t at, uint64_t size, uint64_t alignment,
                                uint64_t *budget, hdx_error *err)
{
    const uint64_t end = hdx_saturating_add(at, size), mask = alignment == 8 ? 7 : 3, start = at;
    if (self->out->build_id_length || end > self->out->file.size || size > *budget)
        return HDX_OK;
    *budget -= size;
    while (at + NOTE_HEADER_SIZE <= end && hdx_scan_ok(self->in)) {
        hdx_scan_seek(self->in, at);
        const uint64_t name_size = number(self, 4), content_size = number(self, 4);
        const uint64_t content =
            start + ((at - start + NOTE_HEADER_SIZE + name_size + mask) & ~mask);
        if (content + content_size > end)
            break;
        if (number(self, 4) == BUILD_ID_NOTE && name_size == 4 &&
            hdx_scan_u32(self->in) == hdx_load_u32((const uint8_t *)"GNU")) {
            hdx_scan_seek(self->in, content);
            return hdx_sections_scan_build_id(self->out, self->in, content_size, err);
        }
        at = content + ((content_size + mask) & ~mask);
    }
    return HDX_OK;
}

static hdx_section_role role_of(const section_header *header)
{
    if (header->type == SYMBOLS || header->type == DYNAMIC_SYMBOLS)
        return HDX_SECTION_OF_SYMBOLS;
    if (header->type == RELOCATIONS)
        return HDX_SECTION_OF_RELOCATIONS;
    return header->flags & INSTRUCTIONS ? HDX_SECTION_OF_CODE : HDX_OTHER_SECTION;
}

/* The list leaves out section 0, which is none. */
static hdx_status read_sections(const elf *self, hdx_error *err)
{
    uint64_t budget = self->out->file.size;
    for (uint64_t i = 1; i < self->sections.count && hdx_scan_ok(self->in); i++) {
        const section_header header = scan_section(self, i);
        const hdx_binary_section section = {.name = (size_t)header.name,
                                            .address = header.address,
                                            .size = header.size,
                                            .offset = header.offset,
                                            .stored_size = header.type == NO_BITS ? 0 : header.size,
                                            .is_compressed = header.flags & COMPRESSED,
                                            .role = role_of(&header),
                                            .link = (uint32_t)header.link - 1};
        HDX_TRY(hdx_sections_add(self->out, self->in, section, err));
        if (header.type == NOTE_SECTION)
            HDX_TRY(
                find_build_id(self, header.offset, header.size, header.alignment, &budget, err));
    }
    const uint64_t names = self->names_index - 1;
    if (names < self->out->list.count && hdx_scan_ok(self->in)) {
        HDX_TRY(
            hdx_sections_read(self->out, &self->out->list.items[names], &self->out->names, err));
        hdx_put_u8(&self->out->names, 0);
    }
    return HDX_OK;
}

/* A file without sections still has its notes in a segment. */
static hdx_status read_segments(const elf *self, hdx_error *err)
{
    const bool is_wide = self->out->pointer_size == 8;
    uint64_t budget = self->out->list.count ? 0 : self->out->file.size;
    for (uint64_t i = 0; i < self->segments.count && hdx_scan_ok(self->in); i++) {
        hdx_scan_seek(self->in, self->segments.offset + i * self->segments.entry_size);
        const uint64_t type = number(self, 4);
        uint64_t flags = is_wide ? number(self, 4) : 0;
        hdx_code_segment segment;
        segment.file_offset = word(self);
        segment.address = word(self);
        (void)word(self); /* the physical address */
        segment.file_size = word(self);
        segment.memory_size = word(self);
        flags = is_wide ? flags : number(self, 4);
        if (type == LOADED_SEGMENT && flags & EXECUTABLE)
            HDX_TRY(hdx_vec_push(self->out->env, &self->out->code, segment, err));
        if (type == NOTE_SEGMENT)
            HDX_TRY(find_build_id(self, segment.file_offset, segment.file_size, word(self), &budget,
                                  err));
    }
    return HDX_OK;
}

hdx_status hdx_sections_read_elf(hdx_sections *self, hdx_scanner *in, hdx_error *err)
{
    elf file = {.out = self, .in = in};
    scan_header(&file);
    check_table(&file, &file.sections, 8, "the section headers lie past its end");
    widen_counts(&file);
    check_table(&file, &file.sections, 8, "the section headers lie past its end");
    check_table(&file, &file.segments, 7, "the program headers lie past its end");
    HDX_TRY(read_sections(&file, err));
    return read_segments(&file, err);
}
