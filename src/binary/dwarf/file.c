#include "binary/dwarf/file.h"

#include "base/scanner.h"

#include <libdeflate.h>
#include <zstd.h>

#define GNU_PREFIX ".zdebug_"

enum {
    ELF_ZLIB = 1,
    ELF_ZSTD = 2,
    WIDE_HEADER_SIZE = 24,
    GNU_MAGIC_SIZE = 4,   /* "ZLIB" */
    MAX_GROWTH = 1 << 12, /* of a compressed section */
    DECOMPRESSOR_MEMORY = 1 << 18
};

static const char *const names[HDX_DEBUG_SECTION_COUNT] = {
    [HDX_DEBUG_INFO] = ".debug_info",         [HDX_DEBUG_ABBREV] = ".debug_abbrev",
    [HDX_DEBUG_STR] = ".debug_str",           [HDX_DEBUG_STR_OFFSETS] = ".debug_str_offsets",
    [HDX_DEBUG_ADDR] = ".debug_addr",         [HDX_DEBUG_RANGES] = ".debug_ranges",
    [HDX_DEBUG_RNGLISTS] = ".debug_rnglists", [HDX_DEBUG_LINE] = ".debug_line",
    [HDX_DEBUG_LINE_STR] = ".debug_line_str", [HDX_DEBUG_CU_INDEX] = ".debug_cu_index",
};

const char *hdx_dwarf_section_name(hdx_dwarf_section_id id)
{
    return names[id];
}

static void scan_compression(hdx_scanner *in, bool is_gnu, bool is_wide, hdx_dwarf_section *section)
{
    if (is_gnu) {
        hdx_scan_skip(in, GNU_MAGIC_SIZE);
        section->compression = ELF_ZLIB;
        section->size = __builtin_bswap64(hdx_scan_u64(in));
    } else {
        section->compression = hdx_scan_u32(in);
        hdx_scan_skip(in, is_wide ? sizeof(uint32_t) : 0);
        section->size = is_wide ? hdx_scan_u64(in) : hdx_scan_u32(in);
        hdx_scan_skip(in, is_wide ? sizeof(uint64_t) : sizeof(uint32_t)); /* alignment */
    }
    (void)hdx_scan_require(in, section->compression == ELF_ZLIB || section->compression == ELF_ZSTD,
                           "the compression is unknown");
}

/* Moves the section past its compression header. */
static hdx_status read_compression(const hdx_sections *object, const char *name, bool is_gnu,
                                   hdx_dwarf_section *section, hdx_error *err)
{
    uint8_t header[WIDE_HEADER_SIZE];
    const hdx_bytes bytes = {header, (size_t)HDX_MIN(sizeof header, section->stored_size)};
    HDX_TRY(hdx_file_read(&object->file, section->offset, header, bytes.size, err));
    hdx_scanner in = hdx_scan_bytes(bytes, object->file.name, section->offset);
    scan_compression(&in, is_gnu, object->pointer_size == 8, section);
    HDX_TRY(hdx_scan_check(&in, name, err));
    section->stored_size -= hdx_scan_offset(&in) - section->offset;
    section->offset = hdx_scan_offset(&in);
    if (section->size > hdx_saturating_multiply(section->stored_size, MAX_GROWTH))
        return hdx_fail(err, HDX_ERR_LIMIT, object->file.name,
                        "%s passes the limit of %d times its compressed size", name, MAX_GROWTH);
    return HDX_OK;
}

/* HDX_DEBUG_SECTION_COUNT for a section that is of no use. `name` begins at "debug". */
static size_t id_of(const char *name, bool is_split)
{
    size_t id = 0;
    for (; id < HDX_DEBUG_SECTION_COUNT; id++) {
        const char *stem = names[id] + 1;
        const char *suffix = is_split && id != HDX_DEBUG_CU_INDEX ? ".dwo" : "";
        if (strncmp(name, stem, strlen(stem)) == 0 && strcmp(name + strlen(stem), suffix) == 0)
            break;
    }
    return id;
}

hdx_status hdx_dwarf_file_find_sections(hdx_dwarf_file *file, bool is_split, hdx_error *err)
{
    const hdx_sections *object = &file->object;
    if (object->is_big_endian)
        return hdx_fail(err, HDX_ERR_SYMBOLS, object->file.name,
                        "is big-endian, and only little-endian debug info can be read");
    /* Of several with one name the last counts: gcc puts each unit of types before it. */
    for (size_t i = 0; i < object->list.count; i++) {
        const hdx_binary_section *next = &object->list.items[i];
        const char *name = hdx_sections_name(object, next);
        const bool is_gnu = strncmp(name, GNU_PREFIX, strlen(GNU_PREFIX)) == 0;
        const size_t id =
            name[0] == '.' ? id_of(name + 1 + is_gnu, is_split) : HDX_DEBUG_SECTION_COUNT;
        if (id == HDX_DEBUG_SECTION_COUNT || !next->stored_size)
            continue;
        file->sections[id] = (hdx_dwarf_section){
            .offset = next->offset, .size = next->stored_size, .stored_size = next->stored_size};
        if (is_gnu || next->is_compressed)
            HDX_TRY(read_compression(object, name, is_gnu, &file->sections[id], err));
    }
    return HDX_OK;
}

uint64_t hdx_dwarf_file_memory(const hdx_dwarf_file *file)
{
    uint64_t kept = 0, passing = 0;
    for (size_t id = 0; id < HDX_DEBUG_SECTION_COUNT; id++) {
        const hdx_dwarf_section *section = &file->sections[id];
        if (section->compression) {
            kept += section->size;
            passing = HDX_MAX(passing, section->stored_size + DECOMPRESSOR_MEMORY);
        }
    }
    return kept + passing;
}

/* Both sizes have been allocated. Gives HDX_ERR_CORRUPT or HDX_ERR_MEMORY without a message. */
static hdx_status decompress(hdx_dwarf_section *section, const uint8_t *packed)
{
    const size_t size = (size_t)section->size, packed_size = (size_t)section->stored_size;
    if (section->compression == ELF_ZSTD)
        return ZSTD_decompress(section->bytes, size, packed, packed_size) == size ? HDX_OK
                                                                                  : HDX_ERR_CORRUPT;
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    if (!inflater)
        return HDX_ERR_MEMORY;
    const enum libdeflate_result result =
        libdeflate_zlib_decompress(inflater, packed, packed_size, section->bytes, size, NULL);
    libdeflate_free_decompressor(inflater);
    return result == LIBDEFLATE_SUCCESS ? HDX_OK : HDX_ERR_CORRUPT;
}

static hdx_status unpack(const hdx_env *env, const hdx_file *file, const char *name,
                         hdx_dwarf_section *section, hdx_error *err)
{
    section->bytes = hdx_alloc(env, section->size);
    uint8_t *packed = section->bytes ? hdx_alloc(env, section->stored_size) : NULL;
    if (!packed)
        return hdx_fail_memory(err);
    hdx_status status =
        hdx_file_read(file, section->offset, packed, (size_t)section->stored_size, err);
    const hdx_status result = status == HDX_OK ? decompress(section, packed) : HDX_OK;
    if (result == HDX_ERR_MEMORY)
        status = hdx_fail_memory(err);
    else if (result != HDX_OK)
        status = hdx_fail_at(err, HDX_ERR_CORRUPT, file->name, name, section->offset,
                             "truncated or damaged: the section cannot be decompressed");
    hdx_free(env, packed);
    return status;
}

hdx_status hdx_dwarf_file_unpack(const hdx_env *env, hdx_dwarf_file *file, hdx_error *err)
{
    for (size_t id = 0; id < HDX_DEBUG_SECTION_COUNT; id++)
        if (file->sections[id].compression)
            HDX_TRY(unpack(env, &file->object.file, names[id], &file->sections[id], err));
    return HDX_OK;
}

void hdx_dwarf_file_close(const hdx_env *env, hdx_dwarf_file *file)
{
    for (size_t id = 0; id < HDX_DEBUG_SECTION_COUNT; id++)
        hdx_free(env, file->sections[id].bytes);
    hdx_sections_close(&file->object);
    *file = (hdx_dwarf_file){0};
}
