/* The DWARF sections of a file that symbolizing needs. The large ones stay in the file unless they
   are compressed. Once they are loaded, threads may share them. */
#pragma once

#include "base/scanner.h"
#include "symbolize/elf_file.h"

typedef enum hdx_section_id {
    HDX_DEBUG_INFO,
    HDX_DEBUG_STR,
    HDX_DEBUG_LINE,
    HDX_DEBUG_ABBREV,
    HDX_DEBUG_ADDR,
    HDX_DEBUG_LINE_STR,
    HDX_DEBUG_RANGES,
    HDX_DEBUG_RNGLISTS,
    HDX_DEBUG_STR_OFFSETS,
    HDX_SECTION_COUNT
} hdx_section_id;

typedef struct hdx_debug_section {
    size_t number; /* in the ELF file; 0 if it is absent */
    uint64_t offset;
    uint64_t stored_size;
    uint32_t compression; /* ELF's number for it, or 0 */
    uint64_t size;
    uint8_t *bytes; /* followed by a NUL; NULL while they are in the file only */
} hdx_debug_section;

/* All zeros is a closed one. */
typedef struct hdx_sections {
    hdx_elf elf;
    hdx_debug_section all[HDX_SECTION_COUNT];
} hdx_sections;

/* Finds the sections of `sections->elf`, which is open. */
hdx_status hdx_sections_find(hdx_sections *sections, hdx_error *err);

/* What hdx_sections_load() takes at its peak. */
uint64_t hdx_sections_memory(const hdx_sections *sections);

hdx_status hdx_sections_load(const hdx_env *env, hdx_sections *sections, hdx_error *err);

/* Scans at most `size` bytes from `offset` of a section. The scanner is to be closed. */
hdx_scanner hdx_sections_scan(const hdx_env *env, const hdx_sections *sections, hdx_section_id id,
                              uint64_t offset, uint64_t size);

void hdx_sections_close(const hdx_env *env, hdx_sections *sections);
