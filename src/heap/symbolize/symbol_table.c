#include "heap/symbolize/symbol_table.h"

#include <lzma.h>

#define MAX_EMBEDDED_SIZE (1024 * HDX_MIB)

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

static hdx_status use_table_of(const hdx_env *env, const hdx_elf *elf, hdx_targets targets,
                               hdx_set *names, hdx_error *err)
{
    table symbols = {0};
    const hdx_status status = find_table(elf, &symbols, err);
    if (status != HDX_OK)
        return status == HDX_NOT_FOUND ? HDX_OK : status;
    claim_targets(&symbols, targets);
    for (size_t i = 0; i < targets.count; i++) {
        hdx_target *target = &targets.items[i];
        symbol owner;
        if (target->symbol == HDX_NO_ID && read_symbol(&symbols, target->owner, &owner))
            HDX_TRY(
                hdx_set_add(env, names, owner.name, strlen(owner.name) + 1, &target->symbol, err));
    }
    return HDX_OK;
}

static hdx_status decompress(const char *path, hdx_bytes packed, hdx_buffer *out, hdx_error *err)
{
    lzma_stream stream = {.next_in = packed.data, .avail_in = packed.size};
    lzma_ret result = lzma_stream_decoder(&stream, MAX_EMBEDDED_SIZE, 0);
    while (result == LZMA_OK && out->size < MAX_EMBEDDED_SIZE) {
        stream.avail_out = 64 * HDX_KIB;
        stream.next_out = hdx_buffer_reserve(out, stream.avail_out);
        result = stream.next_out ? lzma_code(&stream, LZMA_FINISH) : LZMA_MEM_ERROR;
        out->size = stream.total_out;
    }
    lzma_end(&stream);
    if (result == LZMA_MEM_ERROR)
        return hdx_fail_memory(err);
    if (result != LZMA_STREAM_END)
        return hdx_fail(err, HDX_ERR_SYMBOLS, path,
                        "its .gnu_debugdata is damaged, or passes the limit of 1 GiB");
    return HDX_OK;
}

/* Fedora and RHEL keep the names that stripping removes in a small ELF file, packed with xz. */
static hdx_status use_embedded_table(const hdx_env *env, const hdx_elf *outer, hdx_targets targets,
                                     hdx_set *names, hdx_error *err)
{
    const hdx_bytes packed = hdx_elf_section_bytes(outer, ".gnu_debugdata");
    if (!packed.size)
        return HDX_OK;
    hdx_buffer image = {.env = env};
    hdx_elf elf = {0};
    hdx_status status = decompress(outer->file.name, packed, &image, err);
    if (status == HDX_OK)
        status = hdx_elf_wrap(env, outer->file.name, image.data, image.size, &elf, err);
    if (status == HDX_OK)
        status = use_table_of(env, &elf, targets, names, err);
    hdx_elf_close(env, &elf);
    hdx_buffer_free(&image);
    return status;
}

hdx_status hdx_find_symbols(const hdx_env *env, const char *path, hdx_targets targets,
                            hdx_set *names, hdx_error *err)
{
    hdx_elf elf;
    hdx_status status = hdx_elf_open(env, path, &elf, err);
    if (status == HDX_OK)
        status = use_table_of(env, &elf, targets, names, err);
    if (status == HDX_OK)
        status = use_embedded_table(env, &elf, targets, names, err);
    hdx_elf_close(env, &elf);
    return status;
}
