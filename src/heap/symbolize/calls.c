#include "heap/symbolize/calls.h"

#include "binary/elf_file.h"

enum {
    X86_CALL = 0xe8,
    X86_JUMP = 0xe9,
    X86_GROUP = 0xff, /* its second byte tells an indirect call or jump */
    X86_CALL_BY_SLOT = 0x15,
    X86_JUMP_BY_SLOT = 0x25,
    X86_SET_EDI = 0xbf,
    MAX_STUB_LEAD = 5 /* endbr64 and bnd */
};

typedef struct listing {
    hdx_elf elf;
    hdx_catalog *catalog;
    hdx_set targets; /* the addresses of functions, of their stubs and of their slots in the GOT */
    hdx_u32_vec names;
    hdx_found_calls *calls;
} listing;

static hdx_status add_target(listing *self, uint64_t address, uint32_t name, hdx_error *err)
{
    uint32_t id;
    HDX_TRY(hdx_set_add(self->catalog->env, &self->targets, &address, sizeof address, &id, err));
    return id < self->names.count ? HDX_OK
                                  : hdx_vec_push(self->catalog->env, &self->names, name, err);
}

static uint32_t name_at(const listing *self, uint64_t address)
{
    const uint32_t id = hdx_set_find(&self->targets, &address, sizeof address);
    return id == HDX_NO_ID ? id : self->names.items[id];
}

static hdx_status add_symbol(listing *self, const GElf_Shdr *table, const GElf_Sym *symbol,
                             uint64_t address, hdx_error *err)
{
    const char *name = elf_strptr(self->elf.handle, table->sh_link, symbol->st_name);
    uint32_t string;
    if (!name || !name[0] || !address)
        return HDX_OK;
    HDX_TRY(hdx_catalog_add_string(self->catalog, name, &string, err));
    return add_target(self, address, string, err);
}

static hdx_status add_functions(listing *self, Elf_Scn *section, const GElf_Shdr *header,
                                hdx_error *err)
{
    Elf_Data *data = elf_getdata(section, NULL);
    GElf_Sym symbol;
    for (int i = 0; data && gelf_getsym(data, i, &symbol); i++)
        if (GELF_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_shndx != SHN_UNDEF)
            HDX_TRY(add_symbol(self, header, &symbol, symbol.st_value, err));
    return HDX_OK;
}

static hdx_status add_slots(listing *self, Elf_Scn *section, const GElf_Shdr *header,
                            hdx_error *err)
{
    Elf_Scn *table = elf_getscn(self->elf.handle, header->sh_link);
    GElf_Shdr about;
    Elf_Data *symbols = table && gelf_getshdr(table, &about) ? elf_getdata(table, NULL) : NULL;
    Elf_Data *data = elf_getdata(section, NULL);
    GElf_Rela relocation;
    GElf_Sym symbol;
    for (int i = 0; symbols && data && gelf_getrela(data, i, &relocation); i++)
        if (gelf_getsym(symbols, (int)GELF_R_SYM(relocation.r_info), &symbol))
            HDX_TRY(add_symbol(self, &about, &symbol, relocation.r_offset, err));
    return HDX_OK;
}

static hdx_bytes bytes_of(Elf_Scn *section)
{
    const Elf_Data *data = elf_getdata(section, NULL);
    return data && data->d_buf ? (hdx_bytes){data->d_buf, data->d_size} : (hdx_bytes){0};
}

/* Where the 32-bit distance that ends at `end` leads. */
static uint64_t target_of(hdx_bytes code, uint64_t start, size_t end)
{
    return start + end + (uint64_t)(int32_t)hdx_load_u32(code.data + end - 4);
}

static hdx_status add_x86_stubs(listing *self, hdx_bytes code, uint64_t start, hdx_error *err)
{
    for (size_t at = 0; at + 6 <= code.size; at++) {
        const bool is_jump = code.data[at] == X86_GROUP && code.data[at + 1] == X86_JUMP_BY_SLOT;
        const uint32_t name = is_jump ? name_at(self, target_of(code, start, at + 6)) : HDX_NO_ID;
        if (name != HDX_NO_ID && at % 8 <= MAX_STUB_LEAD)
            HDX_TRY(add_target(self, start + at - at % 8, name, err));
    }
    return HDX_OK;
}

static hdx_status add_call(listing *self, uint64_t address, uint32_t callee, uint32_t argument,
                           hdx_error *err)
{
    const hdx_found_call call = {address, callee, argument, HDX_NO_ID};
    return hdx_vec_push(self->catalog->env, self->calls, call, err);
}

/* The same byte may follow a prefix for r15, or be the operands of a 64-bit load or lea. */
static uint32_t x86_argument(hdx_bytes code, size_t call)
{
    const uint8_t *end = code.data + call;
    if (call < 7 || end[-5] != X86_SET_EDI || end[-6] == 0x41 ||
        ((end[-7] & 0xf8) == 0x48 && (end[-6] == 0x8b || end[-6] == 0x8d)))
        return 0;
    return hdx_load_u32(end - 4);
}

static hdx_status scan_x86(listing *self, hdx_bytes code, uint64_t start, hdx_error *err)
{
    for (size_t at = 0; at + 1 < code.size; at++) {
        const uint8_t first = code.data[at], second = code.data[at + 1];
        const bool is_by_slot =
            first == X86_GROUP && (second == X86_CALL_BY_SLOT || second == X86_JUMP_BY_SLOT);
        const size_t end = at + (is_by_slot ? 6 : 5);
        const bool may_be_direct =
            (first == X86_CALL || first == X86_JUMP || is_by_slot) && end <= code.size;
        const uint32_t callee =
            may_be_direct ? name_at(self, target_of(code, start, end)) : HDX_NO_ID;
        const unsigned operation = second >> 3 & 7;
        const uint32_t argument = callee != HDX_NO_ID ? x86_argument(code, at) : 0;
        if (callee != HDX_NO_ID)
            at = end - 1;
        if (callee != HDX_NO_ID || (first == X86_GROUP && (operation == 2 || operation == 4)))
            HDX_TRY(add_call(self, start + at, callee, argument, err));
    }
    return HDX_OK;
}

/* A call through a stub has no name here, as if it were indirect. */
static hdx_status scan_aarch64(listing *self, hdx_bytes code, uint64_t start, hdx_error *err)
{
    for (size_t at = 0; at + 4 <= code.size; at += 4) {
        const uint32_t word = hdx_load_u32(code.data + at);
        const uint64_t target = start + at + (uint64_t)((int32_t)(word << 6) >> 4);
        const uint32_t callee =
            (word & 0x7c000000) == 0x14000000 ? name_at(self, target) : HDX_NO_ID;
        if (callee != HDX_NO_ID || word >> 26 == 0x25 || (word & 0xffdffc1f) == 0xd61f0000)
            HDX_TRY(add_call(self, start + at, callee, 0, err));
    }
    return HDX_OK;
}

typedef enum step {
    FIND_TARGETS,
    FIND_STUBS,
    FIND_CALLS
} step;

static hdx_status visit(listing *self, step now, Elf_Scn *section, hdx_error *err)
{
    GElf_Shdr header;
    const char *name = hdx_elf_section_name(&self->elf, section, &header);
    const bool is_x86 = self->elf.header.e_machine == EM_X86_64;
    if (!name[0])
        return HDX_OK;
    if (now == FIND_TARGETS && (header.sh_type == SHT_SYMTAB || header.sh_type == SHT_DYNSYM))
        return add_functions(self, section, &header, err);
    if (now == FIND_TARGETS)
        return header.sh_type == SHT_RELA ? add_slots(self, section, &header, err) : HDX_OK;
    if (!(header.sh_flags & SHF_EXECINSTR) || (now == FIND_STUBS) != (strstr(name, ".plt") != NULL))
        return HDX_OK;
    if (is_x86)
        return (now == FIND_STUBS ? add_x86_stubs : scan_x86)(self, bytes_of(section),
                                                              header.sh_addr, err);
    const bool is_known = now == FIND_CALLS && self->elf.header.e_machine == EM_AARCH64;
    return is_known ? scan_aarch64(self, bytes_of(section), header.sh_addr, err) : HDX_OK;
}

hdx_status hdx_list_calls(const hdx_binary *binary, hdx_catalog *catalog, hdx_found_calls *calls,
                          hdx_error *err)
{
    listing self = {.catalog = catalog, .calls = calls};
    const size_t first = calls->count;
    hdx_status status = hdx_elf_open(catalog->env, binary->path, &self.elf, err);
    for (step now = FIND_TARGETS; now <= FIND_CALLS; now++)
        for (Elf_Scn *section = NULL;
             status == HDX_OK && (section = elf_nextscn(self.elf.handle, section));)
            status = visit(&self, now, section, err);
    if (calls->count > first)
        hdx_sort_array(calls->items + first, calls->count - first, sizeof *calls->items,
                       hdx_compare_u64);
    hdx_elf_close(catalog->env, &self.elf);
    hdx_set_free(catalog->env, &self.targets);
    hdx_vec_free(catalog->env, &self.names);
    return status;
}
