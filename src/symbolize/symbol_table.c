#include "symbolize/symbol_table.h"

#include "symbolize/symbolize.h"

typedef struct table {
    const hdx_elf *elf;
    Elf_Data *symbols;
    size_t names; /* a section's number */
} table;

typedef struct symbol {
    GElf_Sym entry;
    const char *name; /* empty unless it is a function that the file defines */
} symbol;

/* Gives false past the end of the table. */
static bool read_symbol(const table *from, uint32_t number, symbol *found)
{
    found->name = "";
    if (number > INT32_MAX || !gelf_getsym(from->symbols, (int)number, &found->entry))
        return false;
    const int type = GELF_ST_TYPE(found->entry.st_info);
    if ((type == STT_FUNC || type == STT_GNU_IFUNC) && found->entry.st_shndx != SHN_UNDEF) {
        const char *name = elf_strptr(from->elf->handle, from->names, found->entry.st_name);
        found->name = name ? name : "";
    }
    return true;
}

/* The inner of two wins. Of two names for one function, it is the one that a programmer would
   write: strdup, not __strdup. */
static bool is_better(const symbol *a, const symbol *b)
{
    if (a->entry.st_value != b->entry.st_value)
        return a->entry.st_value > b->entry.st_value;
    const bool a_is_local = GELF_ST_BIND(a->entry.st_info) == STB_LOCAL;
    if (a_is_local != (GELF_ST_BIND(b->entry.st_info) == STB_LOCAL))
        return !a_is_local;
    const size_t a_marks = strspn(a->name, "_"), b_marks = strspn(b->name, "_");
    return a_marks != b_marks ? a_marks < b_marks : strcmp(a->name, b->name) < 0;
}

static void claim_targets(const table *from, hdx_targets targets)
{
    for (size_t i = 0; i < targets.count; i++)
        targets.items[i].owner = HDX_NO_ID;
    symbol next, rival;
    for (uint32_t number = 0; read_symbol(from, number, &next); number++) {
        const uint64_t end = hdx_saturating_add(next.entry.st_value, next.entry.st_size);
        for (size_t i = hdx_targets_below(targets, next.entry.st_value);
             next.name[0] && i < targets.count && targets.items[i].address < end; i++)
            if (!read_symbol(from, targets.items[i].owner, &rival) || is_better(&next, &rival))
                targets.items[i].owner = number;
    }
}

static hdx_status add_chains(const hdx_binary *binary, const table *from, hdx_targets targets,
                             hdx_catalog *catalog, uint32_t *chains, hdx_error *err)
{
    claim_targets(from, targets);
    for (size_t i = 0; i < targets.count; i++) {
        uint32_t *chain = &chains[targets.items[i].index];
        symbol owner;
        if (*chain != HDX_CHAIN_UNKNOWN || !read_symbol(from, targets.items[i].owner, &owner))
            continue;
        const hdx_function function = {.guid = hdx_guid(owner.name),
                                       .name = owner.name,
                                       .file = "",
                                       .build_id = {binary->build_id, binary->build_id_length}};
        HDX_TRY(hdx_catalog_add_function(catalog, &function, err));
        HDX_TRY(hdx_catalog_add_frames(catalog, &(hdx_frame){.function = function.guid}, 1, chain,
                                       err));
    }
    return HDX_OK;
}

/* Gives HDX_NOT_FOUND if the file has no table. */
static hdx_status find_table(const hdx_elf *elf, table *found, hdx_error *err)
{
    Elf_Scn *section = hdx_elf_find_section(elf, ".symtab");
    if (!section)
        section = hdx_elf_find_section(elf, ".dynsym");
    if (!section)
        return HDX_NOT_FOUND;
    GElf_Shdr header;
    Elf_Data *symbols = elf_getdata(section, NULL);
    if (!symbols || !gelf_getshdr(section, &header))
        return hdx_elf_fail(elf, err);
    *found = (table){elf, symbols, header.sh_link};
    return HDX_OK;
}

hdx_status hdx_resolve_by_symbols(const hdx_binary *binary, const char *path, hdx_targets targets,
                                  hdx_catalog *catalog, uint32_t *chains, hdx_error *err)
{
    hdx_elf elf;
    table symbols = {0};
    hdx_status status = hdx_elf_open(catalog->env, path, &elf, err);
    if (status == HDX_OK)
        status = find_table(&elf, &symbols, err);
    if (status == HDX_OK)
        status = add_chains(binary, &symbols, targets, catalog, chains, err);
    hdx_elf_close(catalog->env, &elf);
    return status == HDX_NOT_FOUND ? HDX_OK : status;
}
