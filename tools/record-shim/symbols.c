#include "record-shim/symbols.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <string.h>
#include <unistd.h>

/* POSIX lets functions and data share pointers, though ISO C has no cast for that. */
typedef union symbol {
    void *data;
    any_function function;
} symbol;

static int memory = -1; /* this process's, which can be written whatever its protection */
static int failure;

/* A failed look-up must not become the program's next dlerror(). */
static any_function find(void *handle, const char *name)
{
    shim_this_thread.nesting++;
    const symbol found = {.data = dlsym(handle, name)};
    while (!found.data && dlerror())
        continue;
    shim_this_thread.nesting--;
    return found.function;
}

any_function shim_next(const char *name)
{
    return find(RTLD_NEXT, name);
}

static const struct link_map *module_of(any_function function)
{
    struct dl_find_object found;
    return _dl_find_object((symbol){.function = function}.data, &found) == 0 ? found.dlfo_link_map
                                                                             : NULL;
}

bool shim_same_module(any_function a, any_function b)
{
    return module_of(a) && module_of(a) == module_of(b);
}

any_function shim_next_for(const void *code, const char *name)
{
    Dl_info about;
    void *module = dladdr(code, &about) ? dlopen(about.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    if (!module)
        return NULL;
    const any_function found = find(module, name);
    return dlclose(module) != 0 || shim_same_module(found, shim_find_malloc) ? NULL : found;
}

static uintptr_t dynamic_value(const struct link_map *module, int tag)
{
    for (const ElfW(Dyn) *entry = module->l_ld; entry && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return entry->d_un.d_val;
    return 0;
}

/* The loader has added the bias, unless the dynamic section is read-only. */
static const void *dynamic_table(const struct link_map *module, int tag)
{
    const uintptr_t value = dynamic_value(module, tag);
    return (const void *)(value && value < module->l_addr ? value + module->l_addr : value);
}

/* A function that the module defines, by its GNU hash table. */
static const ElfW(Sym) * definition_in(const struct link_map *module, const char *name)
{
    const uint32_t *table = module ? dynamic_table(module, DT_GNU_HASH) : NULL;
    if (!table)
        return NULL;
    const ElfW(Sym) *symbols = dynamic_table(module, DT_SYMTAB);
    const char *strings = dynamic_table(module, DT_STRTAB);
    const uint32_t bucket_count = table[0], first = table[1], filter_words = table[2];
    const uint32_t *buckets = table + 4 + 2 * (size_t)filter_words;
    const uint32_t *hashes = buckets + bucket_count;
    uint32_t hash = 5381;
    for (const char *at = name; *at; at++)
        hash = hash * 33 + (uint8_t)*at;
    for (uint32_t i = buckets[hash % bucket_count]; i; i = hashes[i - first] & 1 ? 0 : i + 1)
        if (symbols[i].st_shndx != SHN_UNDEF && ELF64_ST_TYPE(symbols[i].st_info) == STT_FUNC &&
            strcmp(strings + symbols[i].st_name, name) == 0)
            return &symbols[i];
    return NULL;
}

bool shim_program_defines(const char *name)
{
    return definition_in(_r_debug.r_map, name) != NULL;
}

any_function shim_beside(any_function neighbour, const char *name)
{
    const struct link_map *module = module_of(neighbour);
    const ElfW(Sym) *found = definition_in(module, name);
    return found ? (any_function)(module->l_addr + found->st_value) : NULL;
}

static void overwrite(const void *place, uintptr_t value)
{
    if (memory < 0)
        memory = open("/proc/self/mem", O_WRONLY | O_CLOEXEC);
    if (memory < 0 || pwrite(memory, &value, sizeof value, (off_t)(uintptr_t)place) < 0)
        failure = errno;
}

static void rebind(const struct link_map *module, int table, int size, any_function original,
                   any_function stand_in)
{
    const ElfW(Rela) *all = dynamic_table(module, table);
    const size_t count = all ? dynamic_value(module, size) / sizeof *all : 0;
    for (size_t i = table == DT_RELA ? dynamic_value(module, DT_RELACOUNT) : 0; i < count; i++) {
        const void *place = (const void *)(module->l_addr + all[i].r_offset);
        if (ELF64_R_SYM(all[i].r_info) && memcmp(place, (void *)&original, sizeof original) == 0)
            overwrite(place, (uintptr_t)stand_in);
    }
}

void shim_redirect(const char *name, any_function original, any_function stand_in,
                   bool retroactively)
{
    const struct link_map *home = module_of(original);
    const ElfW(Sym) *definition = definition_in(home, name);
    if (!definition)
        return;
    overwrite(&definition->st_value, (uintptr_t)stand_in - home->l_addr);
    for (const struct link_map *each = _r_debug.r_map; each && retroactively; each = each->l_next) {
        rebind(each, DT_RELA, DT_RELASZ, original, stand_in);
        rebind(each, DT_JMPREL, DT_PLTRELSZ, original, stand_in);
    }
}

void shim_end_redirecting(void)
{
    if (memory >= 0)
        (void)close(memory);
    if (failure)
        shim_complain("is recorded without RTLD_DEEPBIND libraries, jemalloc's own functions and "
                      "hinted new, since /proc/self/mem cannot be written",
                      strerror(failure));
}
