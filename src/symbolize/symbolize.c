#include "symbolize/symbolize.h"

#include "symbolize/elf_file.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

typedef struct scope {
    Dwarf_Die die;
    uint32_t parent;
} scope;

typedef struct walk {
    const hdx_binary *binary;
    const uint64_t *addresses;
    size_t count;
    hdx_catalog *catalog;
    uint32_t *innermost;
    HDX_VEC(scope) scopes;
    HDX_VEC(hdx_frame) frames;
} walk;

static size_t first_at_or_after(const walk *self, uint64_t address)
{
    size_t low = 0, high = self->count;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (self->addresses[middle] < address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void claim(walk *self, Dwarf_Die *die, uint32_t id)
{
    Dwarf_Addr base, start, end;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;)
        if (hdx_binary_has_code_at(self->binary, start))
            for (size_t i = first_at_or_after(self, start);
                 i < self->count && self->addresses[i] < end; i++)
                self->innermost[i] = id;
}

static hdx_status visit(walk *self, Dwarf_Die *die, uint32_t parent, hdx_error *err)
{
    const int tag = dwarf_tag(die);
    if (tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine) {
        const scope found = {*die, tag == DW_TAG_subprogram ? HDX_NO_ID : parent};
        parent = (uint32_t)self->scopes.count;
        HDX_TRY(hdx_vec_push(self->catalog->env, &self->scopes, found, err));
        claim(self, die, parent);
    }
    Dwarf_Die child;
    for (int more = dwarf_child(die, &child); more == 0; more = dwarf_siblingof(&child, &child))
        HDX_TRY(visit(self, &child, parent, err));
    return HDX_OK;
}

static uint32_t number(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word value = 0;
    (void)dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), &value);
    return (uint32_t)value;
}

static const char *name_of(Dwarf_Die *die)
{
    Dwarf_Attribute attribute;
    const char *name = dwarf_formstring(dwarf_attr_integrate(die, DW_AT_linkage_name, &attribute));
    name = name ? name : dwarf_diename(die);
    return name ? name : "<invalid>";
}

static hdx_status add_chain(walk *self, Dwarf_Die *unit, size_t index, uint32_t *chain,
                            hdx_error *err)
{
    int row = 0, column = 0;
    Dwarf_Line *place = dwarf_getsrc_die(unit, self->addresses[index]);
    (void)dwarf_lineno(place, &row);
    (void)dwarf_linecol(place, &column);
    uint32_t line = (uint32_t)row;
    self->frames.count = 0;
    for (uint32_t id = self->innermost[index]; id != HDX_NO_ID;) {
        scope *at = &self->scopes.items[id];
        const char *name = name_of(&at->die), *file = dwarf_decl_file(&at->die);
        const hdx_function function = {hdx_guid(name),
                                       name,
                                       file ? file : "",
                                       number(&at->die, DW_AT_decl_line),
                                       {self->binary->build_id, self->binary->build_id_length}};
        id = at->parent;
        const hdx_frame frame = {function.guid, line - function.line, (uint32_t)column,
                                 id != HDX_NO_ID};
        HDX_TRY(hdx_catalog_add_function(self->catalog, &function, err));
        HDX_TRY(hdx_vec_push(self->catalog->env, &self->frames, frame, err));
        line = number(&at->die, DW_AT_call_line);
        column = (int)number(&at->die, DW_AT_call_column);
    }
    return hdx_catalog_add_frames(self->catalog, self->frames.items, self->frames.count, chain,
                                  err);
}

static hdx_status resolve(walk *self, Dwarf *dwarf, uint32_t *chains, hdx_error *err)
{
    Dwarf_Die root;
    for (Dwarf_CU *unit = NULL; !dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &root, NULL);) {
        memset(self->innermost, 0xff, self->count * sizeof *self->innermost);
        self->scopes.count = 0;
        HDX_TRY(visit(self, &root, HDX_NO_ID, err));
        for (size_t i = 0; i < self->count; i++)
            if (self->innermost[i] != HDX_NO_ID && chains[i] == HDX_CHAIN_UNKNOWN)
                HDX_TRY(add_chain(self, &root, i, &chains[i], err));
    }
    return HDX_OK;
}

hdx_status hdx_symbolize(const hdx_binaries *binaries, const hdx_binary *binary,
                         const hdx_symbolize_options *options, const uint64_t *addresses,
                         size_t count, hdx_catalog *catalog, uint32_t *chains, hdx_error *err)
{
    const hdx_env *env = binaries->env;
    for (size_t i = 0; i < count; i++)
        chains[i] = HDX_CHAIN_UNKNOWN;
    walk self = {.binary = binary, .addresses = addresses, .count = count, .catalog = catalog};
    hdx_elf elf;
    hdx_status status = hdx_elf_open(env, binary->path, &elf, err);
    Dwarf *dwarf = status == HDX_OK ? dwarf_begin_elf(elf.handle, DWARF_C_READ, NULL) : NULL;
    self.innermost = hdx_new_array(env, uint32_t, count);
    if (dwarf)
        status = self.innermost ? resolve(&self, dwarf, chains, err) : hdx_fail_memory(err);
    else if (status == HDX_OK && !options->use_symbol_table)
        status = hdx_fail(err, HDX_ERR_SYMBOLS, binary->path, "has no debug info");
    hdx_free(env, self.innermost);
    hdx_vec_free(env, &self.scopes);
    hdx_vec_free(env, &self.frames);
    (void)dwarf_end(dwarf);
    hdx_elf_close(env, &elf);
    return status;
}
