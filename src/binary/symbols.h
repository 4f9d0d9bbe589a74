/* A symbol table of an ELF file, held in memory. */
#pragma once

#include "binary/sections.h"

typedef struct hdx_elf_symbols {
    const hdx_sections *file;
    hdx_buffer entries, names;
} hdx_elf_symbols;

typedef struct hdx_elf_symbol {
    const char *name; /* borrowed from the table; may be empty */
    uint64_t address, size;
    bool is_local;
    bool is_function, is_indirect_function; /* that the file defines */
} hdx_elf_symbol;

/* A `section` of NULL gives an empty table. After any result, `table` is to be freed. */
hdx_status hdx_elf_symbols_read(const hdx_sections *file, const hdx_binary_section *section,
                                hdx_elf_symbols *table, hdx_error *err);

/* Gives false past the end of the table. */
bool hdx_elf_symbols_get(const hdx_elf_symbols *table, uint64_t number, hdx_elf_symbol *symbol);

void hdx_elf_symbols_free(hdx_elf_symbols *table);

/* The section that a table of symbols or relocations refers to, or NULL. */
static inline const hdx_binary_section *hdx_linked_section(const hdx_sections *file,
                                                           const hdx_binary_section *section)
{
    return section && section->link < file->list.count ? &file->list.items[section->link] : NULL;
}
