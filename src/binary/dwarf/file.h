/* The DWARF sections of a binary. They stay in the file unless they are compressed. Once they
   are unpacked, threads may share them. */
#pragma once

#include "binary/sections.h"

typedef enum hdx_dwarf_section_id {
    HDX_DEBUG_INFO,
    HDX_DEBUG_ABBREV,
    HDX_DEBUG_STR,
    HDX_DEBUG_STR_OFFSETS,
    HDX_DEBUG_ADDR,
    HDX_DEBUG_RANGES,
    HDX_DEBUG_RNGLISTS,
    HDX_DEBUG_LINE,
    HDX_DEBUG_LINE_STR,
    HDX_DEBUG_CU_INDEX,
    HDX_DEBUG_SECTION_COUNT
} hdx_dwarf_section_id;

/* All zeros is an absent one. */
typedef struct hdx_dwarf_section {
    uint64_t offset;
    uint64_t size;
    uint64_t stored_size;
    uint32_t compression; /* ELF's number for it, or 0 */
    uint8_t *bytes;       /* what a compressed one was unpacked to */
} hdx_dwarf_section;

/* All zeros is a closed one. */
typedef struct hdx_dwarf_file {
    hdx_sections object;
    hdx_dwarf_section sections[HDX_DEBUG_SECTION_COUNT];
} hdx_dwarf_file;

const char *hdx_dwarf_section_name(hdx_dwarf_section_id id);

/* Finds the sections of `file->object`, which is open: if `is_split`, those that end in .dwo. */
hdx_status hdx_dwarf_file_find_sections(hdx_dwarf_file *file, bool is_split, hdx_error *err);

/* What hdx_dwarf_file_unpack() takes at its peak. */
uint64_t hdx_dwarf_file_memory(const hdx_dwarf_file *file);

hdx_status hdx_dwarf_file_unpack(const hdx_env *env, hdx_dwarf_file *file, hdx_error *err);

void hdx_dwarf_file_close(const hdx_env *env, hdx_dwarf_file *file);
