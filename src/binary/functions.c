#include "binary/functions.h"

#include "binary/units.h"

enum {
    MAX_REFERENCES = 32 /* from a function's entry to its declaration */
};

typedef struct listing {
    hdx_function_visitor visit;
    void *context;
    hdx_buffer name;
    hdx_set origins; /* those of the unit at hand that were visited */
} listing;

static hdx_status visit_name(listing *self, uint64_t checksum, hdx_error *err)
{
    const char *name = hdx_buffer_text(&self->name);
    HDX_TRY(hdx_buffer_check(&self->name, err));
    return name[0] ? self->visit(self->context, name, checksum, err) : HDX_OK;
}

static hdx_status list_symbols(listing *self, const hdx_elf *elf, const char *table, hdx_error *err)
{
    Elf_Scn *section = hdx_elf_find_section(elf, table);
    if (!section)
        return HDX_OK;
    GElf_Shdr header;
    Elf_Data *symbols = elf_getdata(section, NULL);
    if (!symbols || !gelf_getshdr(section, &header))
        return hdx_elf_fail(elf, err);
    GElf_Sym symbol;
    for (int i = 0; i < INT32_MAX && gelf_getsym(symbols, i, &symbol); i++) {
        const char *name = elf_strptr(elf->handle, header.sh_link, symbol.st_name);
        if (GELF_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_shndx != SHN_UNDEF && name)
            HDX_TRY(self->visit(self->context, name, 0, err));
    }
    return HDX_OK;
}

/* A descriptor is a GUID, a checksum, and a name after its size. */
static hdx_status list_probed(listing *self, const hdx_elf *elf, hdx_bytes descriptors,
                              hdx_error *err)
{
    hdx_scanner in = hdx_scan_bytes(descriptors, elf->file.name, 0);
    while (hdx_scan_left(&in)) {
        (void)hdx_scan_u64(&in);
        const uint64_t checksum = hdx_scan_u64(&in), size = hdx_scan_varint(&in);
        const uint8_t *name = hdx_scan_take(&in, size);
        HDX_TRY(hdx_scan_check(&in, ".pseudo_probe_desc", err));
        self->name.size = 0;
        hdx_put_bytes(&self->name, name, size);
        const bool is_big = elf->header.e_ident[EI_DATA] == ELFDATA2MSB;
        HDX_TRY(visit_name(self, is_big ? __builtin_bswap64(checksum) : checksum, err));
    }
    return HDX_OK;
}

static hdx_status list_file(listing *self, const char *path, bool *has_probes, hdx_error *err)
{
    hdx_elf elf;
    hdx_status status = hdx_elf_open(self->name.env, path, &elf, err);
    if (status == HDX_OK)
        status = list_symbols(self, &elf, ".symtab", err);
    if (status == HDX_OK)
        status = list_symbols(self, &elf, ".dynsym", err);
    if (status == HDX_OK) {
        const hdx_bytes descriptors = hdx_elf_section_bytes(&elf, ".pseudo_probe_desc");
        *has_probes |= descriptors.size > 0;
        status = list_probed(self, &elf, descriptors, err);
    }
    hdx_elf_close(self->name.env, &elf);
    return status;
}

/* A function of C has no linkage name, and goes by its plain one. */
static hdx_status find_name(listing *self, hdx_dwarf_reader *reader, const hdx_dwarf_unit *unit,
                            hdx_dwarf_entry entry, hdx_error *err)
{
    self->name.size = 0;
    hdx_status status = HDX_OK;
    for (int hops = 0; hops < MAX_REFERENCES && status == HDX_OK; hops++) {
        if (hdx_dwarf_has(&entry, HDX_AT_LINKAGE_NAME))
            return hdx_dwarf_text(unit, &entry, HDX_AT_LINKAGE_NAME, &self->name, err);
        if (hdx_dwarf_has(&entry, HDX_AT_NAME))
            HDX_TRY(hdx_dwarf_text(unit, &entry, HDX_AT_NAME, &self->name, err));
        status = hdx_dwarf_follow(reader, &unit, hdx_dwarf_get(&entry, HDX_AT_ORIGIN), &entry, err);
    }
    return hdx_failed(status) ? status : HDX_OK;
}

static hdx_status list_unit(void *context, hdx_dwarf_reader *reader, hdx_dwarf_walk *walk,
                            hdx_error *err)
{
    listing *self = context;
    hdx_set_free(reader->env, &self->origins);
    hdx_status status;
    while ((status = hdx_dwarf_walk_next(walk, HDX_DWARF_FUNCTION | HDX_DWARF_INLINED_CALL, err)) ==
           HDX_OK) {
        const hdx_dwarf_value origin = hdx_dwarf_get(&walk->entry, HDX_AT_ORIGIN);
        const uint32_t known = hdx_set_count(&self->origins);
        HDX_TRY(hdx_set_add(reader->env, &self->origins, &origin, sizeof origin, NULL, err));
        if (walk->entry.kinds & HDX_DWARF_INLINED_CALL && hdx_set_count(&self->origins) == known)
            continue;
        HDX_TRY(find_name(self, reader, walk->unit, walk->entry, err));
        HDX_TRY(visit_name(self, 0, err));
    }
    return hdx_ended(status);
}

hdx_status hdx_visit_functions(const hdx_binaries *binaries, const hdx_binary *binary,
                               hdx_function_visitor visit, void *context, bool *knows_inlined,
                               hdx_error *err)
{
    listing self = {.visit = visit, .context = context, .name.env = binaries->env};
    hdx_status status = HDX_OK;
    *knows_inlined = false;
    for (size_t i = 0; hdx_binary_path(binary, i) && status == HDX_OK; i++)
        status = list_file(&self, hdx_binary_path(binary, i), knows_inlined, err);
    if (status == HDX_OK)
        status = hdx_visit_units(binaries, binary, list_unit, &self, err);
    *knows_inlined |= status == HDX_OK;
    hdx_buffer_free(&self.name);
    hdx_set_free(binaries->env, &self.origins);
    return status == HDX_NOT_FOUND ? HDX_OK : status;
}
