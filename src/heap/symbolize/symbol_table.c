#include "heap/symbolize/symbol_table.h"

#include "binary/symbols.h"

#include <lzma.h>

#define MAX_EMBEDDED_SIZE (1024 * HDX_MIB)

/* Gives false past the end of the table. Only a function that the file defines keeps its name. */
static bool read_symbol(const hdx_elf_symbols *from, uint32_t number, hdx_elf_symbol *found)
{
    if (number == HDX_NO_ID || !hdx_elf_symbols_get(from, number, found))
        return false;
    found->name = found->is_function || found->is_indirect_function ? found->name : "";
    return true;
}

/* The inner of two wins. Of two names for one function, it is the one that a programmer would
   write: strdup, not __strdup. */
static bool is_better(const hdx_elf_symbol *a, const hdx_elf_symbol *b)
{
    if (a->address != b->address)
        return a->address > b->address;
    if (a->is_local != b->is_local)
        return !a->is_local;
    const size_t a_marks = strspn(a->name, "_"), b_marks = strspn(b->name, "_");
    return a_marks != b_marks ? a_marks < b_marks : strcmp(a->name, b->name) < 0;
}

static void claim_targets(const hdx_elf_symbols *from, hdx_targets targets)
{
    for (size_t i = 0; i < targets.count; i++)
        targets.items[i].owner = HDX_NO_ID;
    hdx_elf_symbol next, rival;
    for (uint32_t number = 0; read_symbol(from, number, &next); number++) {
        const uint64_t end = hdx_saturating_add(next.address, next.size);
        for (size_t i = hdx_targets_below(targets, next.address);
             next.name[0] && i < targets.count && targets.items[i].address < end; i++)
            if (!read_symbol(from, targets.items[i].owner, &rival) || is_better(&next, &rival))
                targets.items[i].owner = number;
    }
}

static hdx_status use_table_of(const hdx_env *env, const hdx_sections *object, hdx_targets targets,
                               hdx_set *names, hdx_error *err)
{
    const hdx_binary_section *section = hdx_sections_find_stored(object, ".symtab");
    hdx_elf_symbols symbols;
    hdx_status status = hdx_elf_symbols_read(
        object, section ? section : hdx_sections_find(object, ".dynsym"), &symbols, err);
    if (status == HDX_OK)
        claim_targets(&symbols, targets);
    for (size_t i = 0; status == HDX_OK && i < targets.count; i++) {
        hdx_target *target = &targets.items[i];
        hdx_elf_symbol owner;
        if (target->symbol == HDX_NO_ID && read_symbol(&symbols, target->owner, &owner))
            status =
                hdx_set_add(env, names, owner.name, strlen(owner.name) + 1, &target->symbol, err);
    }
    hdx_elf_symbols_free(&symbols);
    return status;
}

static hdx_status decompress(const char *path, hdx_bytes packed, hdx_buffer *out, hdx_error *err)
{
    lzma_stream stream = {.next_in = packed.data, .avail_in = packed.size};
    lzma_ret result = lzma_stream_decoder(&stream, MAX_EMBEDDED_SIZE, 0);
    while (result == LZMA_OK && out->size < MAX_EMBEDDED_SIZE) {
        stream.avail_out = 64 * HDX_KIB;
        stream.next_out = hdx_buffer_reserve(out, stream.avail_out);
        result = stream.next_out ? lzma_code(&stream, LZMA_FINISH) : LZMA_MEM_ERROR;
        out->size = (size_t)stream.total_out;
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
static hdx_status use_embedded_table(const hdx_env *env, const hdx_sections *outer,
                                     hdx_targets targets, hdx_set *names, hdx_error *err)
{
    const hdx_binary_section *section = hdx_sections_find_stored(outer, ".gnu_debugdata");
    if (!section)
        return HDX_OK;
    hdx_buffer packed = {.env = env}, image = {.env = env};
    hdx_file file;
    hdx_sections object = {0};
    hdx_status status = hdx_sections_read(outer, section, &packed, err);
    if (status == HDX_OK)
        status = decompress(outer->file.name, hdx_buffer_bytes(&packed), &image, err);
    hdx_buffer_free(&packed);
    if (status == HDX_OK)
        status = hdx_file_wrap(env, outer->file.name, image.data, image.size, &file, err);
    if (status == HDX_OK)
        status = hdx_sections_adopt(env, &file, &object, err);
    if (status == HDX_OK)
        status = use_table_of(env, &object, targets, names, err);
    hdx_sections_close(&object);
    hdx_buffer_free(&image);
    return status;
}

hdx_status hdx_find_symbols(const hdx_env *env, const char *path, hdx_targets targets,
                            hdx_set *names, hdx_error *err)
{
    hdx_sections object;
    hdx_status status = hdx_sections_open(env, path, &object, err);
    if (status == HDX_OK)
        status = use_table_of(env, &object, targets, names, err);
    if (status == HDX_OK)
        status = use_embedded_table(env, &object, targets, names, err);
    hdx_sections_close(&object);
    return status;
}
