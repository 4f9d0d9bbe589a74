#include "heap/symbolize/calls.h"

#include "binary/symbols.h"

enum {
    X86_CALL = 0xe8,
    X86_JUMP = 0xe9,
    X86_GROUP = 0xff, /* its second byte tells an indirect call or jump */
    X86_CALL_BY_SLOT = 0x15,
    X86_JUMP_BY_SLOT = 0x25,
    X86_SET_EDI = 0xbf,
    MAX_STUB_LEAD = 5, /* endbr64 and bnd */
    RELOCATION_SIZE = 24
};

typedef struct listing {
    hdx_sections object;
    hdx_buffer section; /* the one at hand */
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

static hdx_status add_symbol(listing *self, const char *name, uint64_t address, hdx_error *err)
{
    uint32_t string;
    if (!name[0] || !address)
        return HDX_OK;
    HDX_TRY(hdx_catalog_add_string(self->catalog, name, &string, err));
    return add_target(self, address, string, err);
}

static hdx_status add_functions(listing *self, const hdx_binary_section *section, hdx_error *err)
{
    hdx_elf_symbols symbols;
    hdx_status status = hdx_elf_symbols_read(&self->object, section, &symbols, err);
    hdx_elf_symbol symbol;
    for (uint64_t i = 0; status == HDX_OK && hdx_elf_symbols_get(&symbols, i, &symbol); i++)
        if (symbol.is_function)
            status = add_symbol(self, symbol.name, symbol.address, err);
    hdx_elf_symbols_free(&symbols);
    return status;
}

/* A relocation of 64 bits is the slot's address, a type, a symbol's number and an addend. */
static hdx_status add_slots(listing *self, const hdx_binary_section *section, hdx_bytes relocations,
                            hdx_error *err)
{
    hdx_elf_symbols symbols;
    hdx_status status = hdx_elf_symbols_read(
        &self->object, hdx_linked_section(&self->object, section), &symbols, err);
    hdx_elf_symbol symbol;
    for (size_t at = 0; status == HDX_OK && at + RELOCATION_SIZE <= relocations.size;
         at += RELOCATION_SIZE)
        if (hdx_elf_symbols_get(&symbols, hdx_load_u32(relocations.data + at + 12), &symbol))
            status = add_symbol(self, symbol.name, hdx_load_u64(relocations.data + at), err);
    hdx_elf_symbols_free(&symbols);
    return status;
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

static hdx_status visit(listing *self, step now, const hdx_binary_section *section, hdx_error *err)
{
    const hdx_processor processor = self->object.processor;
    if (now == FIND_TARGETS && section->role == HDX_SECTION_OF_SYMBOLS)
        return add_functions(self, section, err);
    const bool has_stubs = strstr(hdx_sections_name(&self->object, section), ".plt");
    const bool is_wanted = now == FIND_TARGETS ? section->role == HDX_SECTION_OF_RELOCATIONS
                                               : section->role == HDX_SECTION_OF_CODE &&
                                                     has_stubs == (now == FIND_STUBS);
    if (!is_wanted || processor == HDX_OTHER_PROCESSOR)
        return HDX_OK;
    self->section.size = 0;
    HDX_TRY(hdx_sections_read(&self->object, section, &self->section, err));
    const hdx_bytes bytes = hdx_buffer_bytes(&self->section);
    if (now == FIND_TARGETS)
        return add_slots(self, section, bytes, err);
    if (processor == HDX_X86_64)
        return (now == FIND_STUBS ? add_x86_stubs : scan_x86)(self, bytes, section->address, err);
    return now == FIND_CALLS ? scan_aarch64(self, bytes, section->address, err) : HDX_OK;
}

hdx_status hdx_list_calls(const hdx_binary *binary, hdx_catalog *catalog, hdx_found_calls *calls,
                          hdx_error *err)
{
    listing self = {.section.env = catalog->env, .catalog = catalog, .calls = calls};
    const size_t first = calls->count;
    hdx_status status = hdx_sections_open(catalog->env, binary->path, &self.object, err);
    for (step now = FIND_TARGETS; now <= FIND_CALLS; now++)
        for (size_t i = 0; status == HDX_OK && i < self.object.list.count; i++)
            status = visit(&self, now, &self.object.list.items[i], err);
    if (calls->count > first)
        hdx_sort_array(calls->items + first, calls->count - first, sizeof *calls->items,
                       hdx_compare_u64);
    hdx_buffer_free(&self.section);
    hdx_sections_close(&self.object);
    hdx_set_free(catalog->env, &self.targets);
    hdx_vec_free(catalog->env, &self.names);
    return status;
}
