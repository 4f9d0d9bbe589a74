/* The sections and the build id of an ELF, PE or Mach-O file, for any processor and on any host. */
#pragma once

#include "base/buffer.h"
#include "base/file.h"
#include "base/limits.h"
#include "base/vec.h"

typedef enum hdx_binary_format {
    HDX_NO_BINARY,
    HDX_BINARY_ELF,
    HDX_BINARY_PE,
    HDX_BINARY_MACHO
} hdx_binary_format;

/* Told only in ELF, as is the processor. */
typedef enum hdx_section_role {
    HDX_OTHER_SECTION,
    HDX_SECTION_OF_CODE,
    HDX_SECTION_OF_SYMBOLS,
    HDX_SECTION_OF_RELOCATIONS /* with addends */
} hdx_section_role;

typedef enum hdx_processor {
    HDX_OTHER_PROCESSOR,
    HDX_X86_64,
    HDX_AARCH64
} hdx_processor;

typedef struct hdx_binary_section {
    size_t name; /* where it begins in `names` */
    uint64_t address, size;
    uint64_t offset, stored_size; /* in the file: a debug file, for one, leaves the bytes out */
    bool is_compressed;
    hdx_section_role role;
    uint32_t link; /* for hdx_linked_section() */
} hdx_binary_section;

/* An executable PT_LOAD. */
typedef struct hdx_code_segment {
    uint64_t address;
    uint64_t file_offset;
    uint64_t file_size;
    uint64_t memory_size;
} hdx_code_segment;

/* All zeros is a closed one. Threads may share it. */
typedef struct hdx_sections {
    const hdx_env *env;
    hdx_file file;
    hdx_binary_format format;
    hdx_processor processor;
    bool is_big_endian;
    unsigned pointer_size;
    bool is_linked; /* a program, a shared library or their debug info; no object file or core */

    /* As a raw profile has it: the GNU note, the GUID of CodeView's record, or the UUID. */
    uint8_t build_id[HDX_MAX_BUILD_ID_LENGTH];
    size_t build_id_length; /* 0 if it has none */

    uint64_t link_bits, pointer_base; /* for hdx_sections_pointer() */

    /* Of ELF alone. */
    uint64_t entry;
    HDX_VEC(hdx_code_segment) code;

    HDX_VEC(hdx_binary_section) list;
    hdx_buffer names;
} hdx_sections;

/* By the first bytes of a file, of which 8 are enough. */
hdx_binary_format hdx_binary_format_of(hdx_bytes head);

/* Gives HDX_ERR_FORMAT for any other kind of file, and HDX_ERR_SYMBOLS for a damaged one. After
   any result, `sections` is to be closed. */
hdx_status hdx_sections_open(const hdx_env *env, const char *path, hdx_sections *sections,
                             hdx_error *err);

/* The same for an open file, which it takes over, also when it fails. */
hdx_status hdx_sections_adopt(const hdx_env *env, hdx_file *file, hdx_sections *sections,
                              hdx_error *err);

void hdx_sections_close(hdx_sections *sections);

/* The first section of that name, or NULL. Those of LLVM and DWARF go by their names in ELF, such
   as "__llvm_prf_cnts" and ".debug_info", in every format.

   In PE, LLVM's runtime puts a byte before and after the counters, the bitmaps and the names: the
   address and the size leave those out. "__llvm_prf_data" may have records of zeros around it, and
   "__llvm_prf_bits" may be missing, if the linker merged it into ".data". */
const hdx_binary_section *hdx_sections_find(const hdx_sections *sections, const char *name);

/* The same, but NULL too for one that has no bytes in the file. */
static inline const hdx_binary_section *hdx_sections_find_stored(const hdx_sections *sections,
                                                                 const char *name)
{
    const hdx_binary_section *section = hdx_sections_find(sections, name);
    return section && section->stored_size ? section : NULL;
}

const char *hdx_sections_name(const hdx_sections *sections, const hdx_binary_section *section);

/* Appends the stored bytes of a section to `out`; nothing if it is NULL. */
hdx_status hdx_sections_read(const hdx_sections *sections, const hdx_binary_section *section,
                             hdx_buffer *out, hdx_error *err);

/* A number of 2, 4 or 8 bytes, in the file's byte order. */
static inline uint64_t hdx_sections_number(const hdx_sections *sections, const uint8_t *at,
                                           unsigned size)
{
    const uint64_t value = size == 2   ? hdx_load_u16(at)
                           : size == 4 ? hdx_load_u32(at)
                                       : hdx_load_u64(at);
    return sections->is_big_endian ? __builtin_bswap64(value) >> (64 - 8 * size) : value;
}

/* The address that a pointer among such bytes stands for. Mach-O's may also link a chain of fixups,
   and count from the start of the image. */
static inline uint64_t hdx_sections_pointer(const hdx_sections *sections, uint64_t stored)
{
    return stored ? (stored & ~sections->link_bits) + sections->pointer_base : 0;
}
