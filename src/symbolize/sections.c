#include "symbolize/sections.h"

#include <zlib.h>
#include <zstd.h>

#define WINDOW_SIZE (64 * HDX_KIB)
#define GNU_PREFIX ".zdebug_"

enum {
    ELF_ZSTD = 2,         /* older <elf.h> lacks ELFCOMPRESS_ZSTD */
    GNU_MAGIC_SIZE = 4,   /* "ZLIB" */
    MAX_GROWTH = 1 << 12, /* of a compressed section */
    DECOMPRESSOR_MEMORY = 1 << 18
};

static const struct {
    const char *name;
    bool stays_in_file;
} kinds[HDX_SECTION_COUNT] = {
    [HDX_DEBUG_INFO] = {".debug_info", true},
    [HDX_DEBUG_STR] = {".debug_str", true},
    [HDX_DEBUG_LINE] = {".debug_line", true},
    [HDX_DEBUG_ABBREV] = {".debug_abbrev", false},
    [HDX_DEBUG_ADDR] = {".debug_addr", false},
    [HDX_DEBUG_LINE_STR] = {".debug_line_str", false},
    [HDX_DEBUG_RANGES] = {".debug_ranges", false},
    [HDX_DEBUG_RNGLISTS] = {".debug_rnglists", false},
    [HDX_DEBUG_STR_OFFSETS] = {".debug_str_offsets", false},
};

static void scan_compression(hdx_scanner *in, bool is_gnu, bool is_wide, hdx_debug_section *section)
{
    if (is_gnu) {
        hdx_scan_skip(in, GNU_MAGIC_SIZE);
        section->compression = ELFCOMPRESS_ZLIB;
        section->size = __builtin_bswap64(hdx_scan_u64(in));
    } else {
        section->compression = hdx_scan_u32(in);
        hdx_scan_skip(in, is_wide ? sizeof(uint32_t) : 0);
        section->size = is_wide ? hdx_scan_u64(in) : hdx_scan_u32(in);
        hdx_scan_skip(in, is_wide ? sizeof(uint64_t) : sizeof(uint32_t)); /* alignment */
    }
    (void)hdx_scan_require(
        in, section->compression == ELFCOMPRESS_ZLIB || section->compression == ELF_ZSTD,
        "the compression is unknown");
}

/* Moves the section past its compression header. */
static hdx_status read_compression(const hdx_elf *elf, const char *name, bool is_gnu,
                                   hdx_debug_section *section, hdx_error *err)
{
    uint8_t header[sizeof(Elf64_Chdr)];
    const hdx_bytes bytes = {header, HDX_MIN(sizeof header, section->stored_size)};
    HDX_TRY(hdx_file_read(&elf->file, section->offset, header, bytes.size, err));
    hdx_scanner in = hdx_scan_bytes(bytes, elf->file.name, section->offset);
    scan_compression(&in, is_gnu, elf->header.e_ident[EI_CLASS] == ELFCLASS64, section);
    HDX_TRY(hdx_scan_check(&in, name, err));
    section->stored_size -= hdx_scan_offset(&in) - section->offset;
    section->offset = hdx_scan_offset(&in);
    if (section->size > hdx_saturating_multiply(section->stored_size, MAX_GROWTH))
        return hdx_fail(err, HDX_ERR_LIMIT, elf->file.name,
                        "%s passes the limit of %d times its compressed size", name, MAX_GROWTH);
    return HDX_OK;
}

hdx_status hdx_sections_find(hdx_sections *sections, hdx_error *err)
{
    const hdx_elf *elf = &sections->elf;
    if (elf->header.e_ident[EI_DATA] != ELFDATA2LSB)
        return hdx_fail(err, HDX_ERR_SYMBOLS, elf->file.name,
                        "is big-endian, and only little-endian debug info can be read");
    for (Elf_Scn *next = NULL; (next = elf_nextscn(elf->handle, next));) {
        GElf_Shdr header;
        const char *name = hdx_elf_section_name(elf, next, &header);
        const bool is_gnu = strncmp(name, GNU_PREFIX, strlen(GNU_PREFIX)) == 0;
        for (size_t id = 0; name[0] == '.' && id < HDX_SECTION_COUNT; id++) {
            hdx_debug_section *section = &sections->all[id];
            if (section->number || strcmp(name + 1 + is_gnu, kinds[id].name + 1) != 0)
                continue;
            *section = (hdx_debug_section){.number = elf_ndxscn(next),
                                           .offset = header.sh_offset,
                                           .stored_size = header.sh_size,
                                           .size = header.sh_size};
            if (is_gnu || (header.sh_flags & SHF_COMPRESSED))
                HDX_TRY(read_compression(elf, name, is_gnu, section, err));
        }
    }
    return HDX_OK;
}

static bool is_to_be_loaded(const hdx_sections *sections, size_t id)
{
    const hdx_debug_section *section = &sections->all[id];
    return section->number && (section->compression || !kinds[id].stays_in_file);
}

uint64_t hdx_sections_memory(const hdx_sections *sections)
{
    uint64_t kept = 0, passing = 0;
    for (size_t id = 0; id < HDX_SECTION_COUNT; id++) {
        const hdx_debug_section *section = &sections->all[id];
        if (is_to_be_loaded(sections, id))
            kept += section->size;
        if (section->compression)
            passing = HDX_MAX(passing, section->stored_size + DECOMPRESSOR_MEMORY);
    }
    return kept + passing;
}

/* libdw before 0.189 knows no zstd, and each thread's would unpack a copy of its own. */
static bool unpack(hdx_debug_section *section, const uint8_t *packed)
{
    if (section->compression == ELF_ZSTD)
        return ZSTD_decompress(section->bytes, section->size, packed, section->stored_size) ==
               section->size;
    uLongf size = section->size;
    return uncompress(section->bytes, &size, packed, section->stored_size) == Z_OK &&
           size == section->size;
}

static hdx_status load(const hdx_env *env, const hdx_file *file, const char *name,
                       hdx_debug_section *section, hdx_error *err)
{
    section->bytes = hdx_alloc(env, hdx_saturating_add(section->size, 1));
    if (!section->bytes)
        return hdx_fail_memory(err);
    section->bytes[section->size] = '\0';
    if (!section->compression)
        return hdx_file_read(file, section->offset, section->bytes, section->size, err);

    uint8_t *packed = hdx_alloc(env, section->stored_size);
    if (!packed)
        return hdx_fail_memory(err);
    hdx_status status = hdx_file_read(file, section->offset, packed, section->stored_size, err);
    if (status == HDX_OK && !unpack(section, packed))
        status = hdx_fail_at(err, HDX_ERR_CORRUPT, file->name, name, section->offset,
                             "truncated or damaged: the section cannot be decompressed");
    hdx_free(env, packed);
    return status;
}

hdx_status hdx_sections_load(const hdx_env *env, hdx_sections *sections, hdx_error *err)
{
    for (size_t id = 0; id < HDX_SECTION_COUNT; id++)
        if (is_to_be_loaded(sections, id))
            HDX_TRY(load(env, &sections->elf.file, kinds[id].name, &sections->all[id], err));
    return HDX_OK;
}

hdx_scanner hdx_sections_scan(const hdx_env *env, const hdx_sections *sections, hdx_section_id id,
                              uint64_t offset, uint64_t size)
{
    const hdx_debug_section *section = &sections->all[id];
    const hdx_file *file = &sections->elf.file;
    offset = HDX_MIN(offset, section->size);
    size = HDX_MIN(size, section->size - offset);
    const uint64_t start = section->offset + offset;
    if (section->bytes)
        return hdx_scan_bytes((hdx_bytes){section->bytes + offset, size}, file->name, start);
    return hdx_scan_file(env, file, start, start + size, WINDOW_SIZE);
}

void hdx_sections_close(const hdx_env *env, hdx_sections *sections)
{
    for (size_t id = 0; id < HDX_SECTION_COUNT; id++)
        hdx_free(env, sections->all[id].bytes);
    hdx_elf_close(env, &sections->elf);
    *sections = (hdx_sections){0};
}
