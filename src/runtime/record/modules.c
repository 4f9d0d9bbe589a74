#include "runtime/record/modules.h"

#include "base/scanner.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#define MAX_MODULES (UINT64_MAX >> HDX_FRAME_ADDRESS_BITS)

/* A seal is a hash above the offset of a telling word in the module's first page. */
#define SEAL_OFFSET_MASK UINT64_C(0x7ff)

typedef struct segments {
    const ElfW(Phdr) * items;
    size_t count;
    uint64_t bias;
} segments;

typedef struct named_module {
    hdx_module_entry entry;
    char path[PATH_MAX];
} named_module;

static bool is_program(const struct link_map *module)
{
    return !module->l_prev && !module->l_name[0];
}

/* dlopen() appends to the list. So the loader itself, and all before it, came with the program. */
static bool is_permanent(const struct link_map *module)
{
    struct dl_find_object loader;
    if (is_program(module))
        return true;
    if (_dl_find_object((void *)_r_debug.r_ldbase, &loader) != 0)
        return false;
    const struct link_map *each = loader.dlfo_link_map;
    while (each && each != module)
        each = each->l_prev;
    return each != NULL;
}

static segments segments_of(const struct dl_find_object *found)
{
    const uint64_t bias = found->dlfo_link_map->l_addr;
    if (is_program(found->dlfo_link_map))
        return (segments){(const ElfW(Phdr) *)getauxval(AT_PHDR), getauxval(AT_PHNUM), bias};
    const ElfW(Ehdr) *header = found->dlfo_map_start;
    if (memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 ||
        header->e_phoff + header->e_phnum * sizeof(ElfW(Phdr)) > (size_t)getpagesize())
        return (segments){0};
    return (segments){(const ElfW(Phdr) *)((uintptr_t)header + header->e_phoff), header->e_phnum,
                      bias};
}

static hdx_bytes build_id_among(hdx_bytes notes, uint64_t alignment)
{
    hdx_scanner in = {0};
    hdx_scan_restart(&in, notes);
    while (hdx_scan_left(&in)) {
        const uint32_t name_size = hdx_scan_u32(&in), size = hdx_scan_u32(&in);
        const uint32_t type = hdx_scan_u32(&in);
        const uint8_t *name = hdx_scan_take(&in, name_size);
        hdx_scan_skip(&in, -hdx_scan_offset(&in) % alignment);
        const uint8_t *content = hdx_scan_take(&in, size);
        if (hdx_scan_ok(&in) && type == NT_GNU_BUILD_ID && size <= HDX_MAX_BUILD_ID_LENGTH &&
            name_size == sizeof ELF_NOTE_GNU && memcmp(name, ELF_NOTE_GNU, name_size) == 0)
            return (hdx_bytes){content, size};
        hdx_scan_skip(&in, -hdx_scan_offset(&in) % alignment);
    }
    return (hdx_bytes){notes.data, 0};
}

static hdx_bytes build_id_of(const segments *all)
{
    hdx_bytes id = {(const uint8_t *)"", 0};
    for (size_t i = 0; i < all->count && !id.size; i++) {
        const ElfW(Phdr) *segment = &all->items[i];
        const uint8_t *start = (const uint8_t *)(all->bias + segment->p_vaddr);
        if (segment->p_type == PT_NOTE)
            id =
                build_id_among((hdx_bytes){start, segment->p_memsz}, segment->p_align == 8 ? 8 : 4);
    }
    return id;
}

static uint64_t seal_with(const struct dl_find_object *found, uint64_t offset)
{
    const uint8_t *start = found->dlfo_map_start;
    const char *name = found->dlfo_link_map->l_name;
    const uint64_t facts[] = {(uintptr_t)start, (uintptr_t)found->dlfo_map_end,
                              (uintptr_t)found->dlfo_eh_frame, hdx_load_u64(start + offset)};
    const uint64_t hash = XXH3_64bits(name, strlen(name)) ^ XXH3_64bits(facts, sizeof facts);
    return (hash & ~SEAL_OFFSET_MASK) | offset;
}

/* Without a build id, the place of the section headers tells the most. */
static uint64_t seal_of(const struct dl_find_object *found, hdx_bytes build_id)
{
    const uint64_t offset = (uintptr_t)build_id.data - (uintptr_t)found->dlfo_map_start;
    const bool is_near = build_id.size && offset <= SEAL_OFFSET_MASK;
    return seal_with(found, is_near ? offset : offsetof(ElfW(Ehdr), e_shoff));
}

bool hdx_module_remains(uint64_t address, uint64_t seal)
{
    struct dl_find_object found;
    return _dl_find_object((void *)address, &found) == 0 &&
           seal_with(&found, seal & SEAL_OFFSET_MASK) == seal;
}

/* snprintf() takes more stack than a report may. */
static char *put_hex(char *out, uint64_t number)
{
    for (int shift = (63 - __builtin_clzll(number | 1)) / 4 * 4; shift >= 0; shift -= 4)
        *out++ = "0123456789abcdef"[number >> shift & 15];
    *out = '\0';
    return out;
}

static bool read_link(const char *link, char path[PATH_MAX])
{
    static const char deleted[] = " (deleted)";
    const ssize_t length = readlink(link, path, PATH_MAX - 1);
    if (length <= 0)
        return false;
    path[length] = '\0';
    char *suffix = path + length - HDX_MIN((size_t)length, strlen(deleted));
    if (strcmp(suffix, deleted) == 0)
        *suffix = '\0';
    return true;
}

/* The kernel knows the file whatever the program's directory is by now, and however it began. */
static bool find_mapped_file(const segments *all, char path[PATH_MAX])
{
    const uint64_t within_page = (uint64_t)getpagesize() - 1;
    for (size_t i = 0; i < all->count; i++) {
        const uint64_t start = all->bias + all->items[i].p_vaddr;
        char link[sizeof "/proc/self/map_files/0123456789abcdef-0123456789abcdef"];
        char *end = put_hex(stpcpy(link, "/proc/self/map_files/"), start & ~within_page);
        (void)put_hex(stpcpy(end, "-"),
                      (start + all->items[i].p_filesz + within_page) & ~within_page);
        if (all->items[i].p_type == PT_LOAD && read_link(link, path))
            return true;
    }
    return false;
}

static void find_path(const segments *all, const char *name, char path[PATH_MAX])
{
    if (find_mapped_file(all, path) || (!name[0] && read_link("/proc/self/exe", path)))
        return;
    char *end = path;
    if (name[0] != '/' && strchr(name, '/') && getcwd(path, PATH_MAX - 1))
        end = stpcpy(path + strlen(path), "/");
    (void)stpncpy(end, name, PATH_MAX - (size_t)(end - path));
}

/* Gives the module's number in the session, or 0. */
static uint32_t add_to_session(hdx_session *session, const segments *all, const char *name,
                               hdx_bytes build_id)
{
    named_module *module = hdx_new(session->journal.env, named_module);
    if (!module)
        return 0;
    find_path(all, name, module->path);
    struct stat about;
    if (!build_id.size && stat(module->path, &about) == 0) {
        module->entry.file_size = (uint64_t)about.st_size;
        module->entry.modified_at = hdx_nanoseconds(about.st_mtim);
    }
    module->entry.build_id_length = build_id.size;
    memcpy(module->entry.build_id, build_id.data, build_id.size);
    const hdx_bytes key = {(const uint8_t *)module,
                           sizeof module->entry + strnlen(module->path, sizeof module->path)};
    const uint32_t number =
        hdx_session_intern(session, &session->index.modules, HDX_ENTRY_MODULE, key);
    hdx_free(session->journal.env, module);
    return number <= MAX_MODULES ? number : 0;
}

static uint32_t number_of(hdx_session *session, uint64_t key, const segments *all, const char *name,
                          hdx_bytes build_id)
{
    const hdx_env *env = session->journal.env;
    hdx_u32_vec *numbers = &session->index.loaded_numbers;
    const uint32_t known = hdx_set_find(&session->index.loaded, &key, sizeof key);
    if (known != HDX_NO_ID)
        return numbers->items[known];
    const uint32_t number = add_to_session(session, all, name, build_id);
    if (number && hdx_vec_reserve(env, numbers, numbers->count + 1, NULL) == HDX_OK &&
        hdx_set_add(env, &session->index.loaded, &key, sizeof key, NULL, NULL) == HDX_OK)
        numbers->items[numbers->count++] = number;
    return number;
}

hdx_module hdx_module_at(hdx_session *session, uint64_t address)
{
    struct dl_find_object found;
    if (_dl_find_object((void *)address, &found) != 0)
        return (hdx_module){0};
    const struct link_map *map = found.dlfo_link_map;
    const segments all = segments_of(&found);
    const hdx_bytes build_id = build_id_of(&all);
    const uint64_t seal = is_permanent(map) ? 0 : seal_of(&found, build_id);
    hdx_session_lock(session);
    const uint32_t number =
        number_of(session, seal ? seal : (uintptr_t)map, &all, map->l_name, build_id);
    hdx_session_unlock(session);
    return (hdx_module){number, number ? map->l_addr : 0, seal, found.dlfo_eh_frame};
}
