#include "binary/functions.h"

#include "binary/symbols.h"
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

static hdx_status list_symbols(listing *self, const hdx_sections *object, const char *table,
                               hdx_error *err)
{
    hdx_elf_symbols symbols;
    hdx_status status =
        hdx_elf_symbols_read(object, hdx_sections_find(object, table), &symbols, err);
    hdx_elf_symbol symbol;
    for (uint64_t i = 0; status == HDX_OK && hdx_elf_symbols_get(&symbols, i, &symbol); i++)
        if (symbol.is_function)
            status = self->visit(self->context, symbol.name, 0, err);
    hdx_elf_symbols_free(&symbols);
    return status;
}

/* A descriptor is a GUID, a checksum, and a name after its size. */
static hdx_status list_probed(listing *self, const hdx_sections *object, hdx_bytes descriptors,
                              hdx_error *err)
{
    hdx_scanner in = hdx_scan_bytes(descriptors, object->file.name, 0);
    while (hdx_scan_left(&in)) {
        (void)hdx_scan_u64(&in);
        const uint64_t checksum = hdx_scan_u64(&in), size = hdx_scan_varint(&in);
        const uint8_t *name = hdx_scan_take(&in, size);
        HDX_TRY(hdx_scan_check(&in, ".pseudo_probe_desc", err));
        self->name.size = 0;
        hdx_put_bytes(&self->name, name, (size_t)size);
        HDX_TRY(
            visit_name(self, object->is_big_endian ? __builtin_bswap64(checksum) : checksum, err));
    }
    return HDX_OK;
}

static hdx_status list_file(listing *self, const char *path, bool *has_probes, hdx_error *err)
{
    hdx_sections object;
    hdx_status status = hdx_sections_open(self->name.env, path, &object, err);
    if (status == HDX_OK)
        status = list_symbols(self, &object, ".symtab", err);
    if (status == HDX_OK)
        status = list_symbols(self, &object, ".dynsym", err);
    hdx_buffer descriptors = {.env = self->name.env};
    if (status == HDX_OK)
        status = hdx_sections_read(&object, hdx_sections_find(&object, ".pseudo_probe_desc"),
                                   &descriptors, err);
    if (status == HDX_OK)
        status = list_probed(self, &object, hdx_buffer_bytes(&descriptors), err);
    *has_probes |= descriptors.size > 0;
    hdx_buffer_free(&descriptors);
    hdx_sections_close(&object);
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
