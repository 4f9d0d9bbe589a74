#include "binary/symbols.h"

enum {
    NARROW_ENTRY_SIZE = 16,
    WIDE_ENTRY_SIZE = 24,
    LOCAL = 0,
    FUNCTION = 2,
    INDIRECT_FUNCTION = 10
};

hdx_status hdx_elf_symbols_read(const hdx_sections *file, const hdx_binary_section *section,
                                hdx_elf_symbols *table, hdx_error *err)
{
    *table = (hdx_elf_symbols){file, {.env = file->env}, {.env = file->env}};
    if (!section || section->role != HDX_SECTION_OF_SYMBOLS)
        return HDX_OK;
    HDX_TRY(hdx_sections_read(file, section, &table->entries, err));
    HDX_TRY(hdx_sections_read(file, hdx_linked_section(file, section), &table->names, err));
    (void)hdx_buffer_text(&table->names);
    return hdx_buffer_check(&table->names, err);
}

bool hdx_elf_symbols_get(const hdx_elf_symbols *table, uint64_t number, hdx_elf_symbol *symbol)
{
    const hdx_sections *file = table->file;
    const bool is_wide = file->pointer_size == 8;
    const size_t size = is_wide ? WIDE_ENTRY_SIZE : NARROW_ENTRY_SIZE;
    if (number >= table->entries.size / size)
        return false;
    const uint8_t *entry = table->entries.data + (size_t)number * size;
    const uint8_t *place = entry + (is_wide ? 8 : 4), *traits = entry + (is_wide ? 4 : 12);
    const uint64_t name = hdx_sections_number(file, entry, 4);
    const int type = hdx_load_u16(traits + 2) ? traits[0] & 15 : 0; /* section 0 defines nothing */
    *symbol = (hdx_elf_symbol){
        .name = name < table->names.size ? (const char *)table->names.data + name : "",
        .address = hdx_sections_number(file, place, file->pointer_size),
        .size = hdx_sections_number(file, place + file->pointer_size, file->pointer_size),
        .is_local = traits[0] >> 4 == LOCAL,
        .is_function = type == FUNCTION,
        .is_indirect_function = type == INDIRECT_FUNCTION};
    return true;
}

void hdx_elf_symbols_free(hdx_elf_symbols *table)
{
    hdx_buffer_free(&table->entries);
    hdx_buffer_free(&table->names);
}
