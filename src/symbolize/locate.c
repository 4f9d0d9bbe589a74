#include "symbolize/locate.h"

#include <elfutils/libdwelf.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <zlib.h>

#define SYSTEM_DEBUG_DIR "/usr/lib/debug"

/* A search for one file. Each try does nothing once `status` is no longer HDX_NOT_FOUND. */
typedef struct search {
    const hdx_binaries *binaries;
    hdx_bytes build_id;
    bool has_checksum; /* which decides only where there is no build id */
    uint32_t checksum;
    bool is_for_alt; /* which may hold nothing but strings */

    hdx_elf *found;
    hdx_status status;
    hdx_error near_miss; /* the first file that was there, but did not do */
    hdx_error *err;
} search;

static bool matches_checksum(const hdx_file *file, uint32_t expected)
{
    uint8_t block[16 * HDX_KIB];
    uLong checksum = 0;
    for (uint64_t offset = 0; offset < file->size; offset += sizeof block) {
        const size_t size = HDX_MIN(sizeof block, file->size - offset);
        if (hdx_file_read(file, offset, block, size, NULL) != HDX_OK)
            return false;
        checksum = crc32(checksum, block, (uInt)size);
    }
    return checksum == expected;
}

static hdx_status examine(const search *self, const char *path, hdx_error *err)
{
    const hdx_elf *elf = self->found;
    HDX_TRY(hdx_elf_open(self->binaries->env, path, self->found, err));
    if (!self->is_for_alt && !hdx_elf_find_section(elf, ".debug_info") &&
        !hdx_elf_find_section(elf, ".zdebug_info"))
        return HDX_NOT_FOUND;
    if (hdx_bytes_compare(hdx_elf_build_id(elf), self->build_id) != 0 ||
        (!self->build_id.size && self->has_checksum &&
         !matches_checksum(&elf->file, self->checksum)))
        return hdx_fail(err, HDX_ERR_SYMBOLS, path, "belongs to another build");
    return HDX_OK;
}

HDX_PRINTF(2, 3) static void try_path(search *self, const char *format, ...)
{
    char path[PATH_MAX];
    va_list arguments;
    va_start(arguments, format);
    const int length = vsnprintf(path, sizeof path, format, arguments);
    va_end(arguments);
    if (self->status != HDX_NOT_FOUND || length >= PATH_MAX || access(path, F_OK) != 0)
        return;

    hdx_error problem;
    const hdx_status status = examine(self, path, &problem);
    if (status == HDX_OK) {
        self->status = HDX_OK;
        return;
    }
    hdx_elf_close(self->binaries->env, self->found);
    if (status == HDX_ERR_MEMORY)
        self->status = hdx_error_copy(self->err, &problem);
    else if (hdx_failed(status) && self->near_miss.status == HDX_OK)
        self->near_miss = problem;
}

/* The caller's debug directories, then the system's, then NULL. */
static const char *debug_dir(const search *self, size_t index)
{
    const hdx_paths *dirs = self->binaries->debug_dirs;
    const size_t count = dirs ? dirs->count : 0;
    if (index < count)
        return dirs->items[index];
    return index == count ? SYSTEM_DEBUG_DIR : NULL;
}

static void try_build_id_trees(search *self)
{
    char id[2 * HDX_MAX_BUILD_ID_LENGTH + 1];
    (void)hdx_hex(id, sizeof id, self->build_id);
    for (size_t i = 0; self->build_id.size && debug_dir(self, i); i++)
        try_path(self, "%s/.build-id/%.2s/%s.debug", debug_dir(self, i), id, id + 2);
}

/* The length of a path's directory, with its last slash. */
static int dir_length(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? (int)(slash - path) + 1 : 0;
}

/* Looks for `name`, which the file `referrer` gives, where GDB would. */
static void try_link(search *self, const char *referrer, const char *name)
{
    char resolved[PATH_MAX];
    const char *real = realpath(referrer, resolved) ? resolved : referrer;
    if (name[0] == '/')
        try_path(self, "%s", name);
    try_path(self, "%.*s%s", dir_length(referrer), referrer, name);
    try_path(self, "%.*s%s", dir_length(real), real, name);
    try_path(self, "%.*s.debug/%s", dir_length(real), real, name);
    for (size_t i = 0; debug_dir(self, i); i++) {
        const char *dir = debug_dir(self, i);
        try_path(self, "%s%.*s%s", dir, dir_length(real), real, name);
        try_path(self, "%s/%s", dir, name + dir_length(name));
        if (strncmp(name, SYSTEM_DEBUG_DIR, strlen(SYSTEM_DEBUG_DIR)) == 0)
            try_path(self, "%s%s", dir, name + strlen(SYSTEM_DEBUG_DIR));
    }
}

/* Follows the debug link of `path`, if it has one, and copies its name to `name`. */
static void try_debug_link(search *self, const char *path, char name[PATH_MAX])
{
    if (self->status != HDX_NOT_FOUND)
        return;
    hdx_elf elf;
    const hdx_status status = hdx_elf_open(self->binaries->env, path, &elf, self->err);
    const char *link =
        status == HDX_OK ? dwelf_elf_gnu_debuglink(elf.handle, &self->checksum) : NULL;
    if (status != HDX_OK) {
        self->status = status;
    } else if (link) {
        self->has_checksum = true;
        (void)snprintf(name, PATH_MAX, "%s", link);
        try_link(self, path, link);
    }
    hdx_elf_close(self->binaries->env, &elf);
}

static void describe_miss(const search *self, const char *path, const char *what, const char *name)
{
    if (self->near_miss.status == HDX_OK)
        (void)hdx_fail(self->err, HDX_ERR_SYMBOLS, path, "%s is in %s, which was not found", what,
                       name);
    else
        (void)hdx_fail(self->err, HDX_ERR_SYMBOLS, path, "%s cannot be read: %s", what,
                       self->near_miss.message);
    hdx_error_hint(self->err, "pass the directory that holds this build's debug file, or a "
                              ".build-id tree with it, as --debug-dir");
}

hdx_status hdx_lacks_debug_info(const hdx_binary *binary, hdx_error *err)
{
    (void)hdx_fail(err, HDX_ERR_SYMBOLS, binary->path, "has no debug info");
    hdx_error_hint(err, "build it with -g -fdebug-info-for-profiling; if it was stripped, pass the "
                        "full binary or its debug file with --binary");
    return HDX_NOT_FOUND;
}

static hdx_status find_main(const hdx_binaries *binaries, const hdx_binary *binary, hdx_elf *found,
                            hdx_error *err)
{
    search self = {.binaries = binaries,
                   .build_id = {binary->build_id, binary->build_id_length},
                   .found = found,
                   .status = HDX_NOT_FOUND,
                   .err = err};
    try_path(&self, "%s", binary->path);
    for (size_t i = 0; i < binary->copies.count; i++)
        try_path(&self, "%s", binary->copies.items[i]);
    try_build_id_trees(&self);
    char link[PATH_MAX] = "";
    try_debug_link(&self, binary->path, link);
    for (size_t i = 0; i < binary->copies.count; i++)
        try_debug_link(&self, binary->copies.items[i], link);

    if (self.status != HDX_NOT_FOUND)
        return self.status;
    if (!link[0] && self.near_miss.status == HDX_OK)
        return hdx_lacks_debug_info(binary, err);
    describe_miss(&self, binary->path, "its debug info", link);
    return HDX_NOT_FOUND;
}

/* The section holds a file name, a NUL and that file's build id. */
static hdx_status find_alt(const hdx_binaries *binaries, const hdx_elf *main, Elf_Scn *section,
                           hdx_elf *found, hdx_error *err)
{
    const Elf_Data *link = elf_rawdata(section, NULL);
    if (!link)
        return hdx_elf_fail(main, err);
    const size_t length = strnlen(link->d_buf, link->d_size);
    hdx_scanner in = hdx_scan_bytes((hdx_bytes){link->d_buf, link->d_size}, main->file.name, 0);
    hdx_scan_skip(&in, length + 1);
    HDX_TRY(hdx_scan_check(&in, ".gnu_debugaltlink", err));

    const size_t id_size = hdx_scan_left(&in);
    search self = {.binaries = binaries,
                   .build_id = {hdx_scan_take(&in, id_size), id_size},
                   .is_for_alt = true,
                   .found = found,
                   .status = HDX_NOT_FOUND,
                   .err = err};
    try_link(&self, main->file.name, link->d_buf);
    try_build_id_trees(&self);
    if (self.status == HDX_NOT_FOUND)
        describe_miss(&self, main->file.name, "the debug info that it shares through dwz",
                      link->d_buf);
    return self.status;
}

hdx_status hdx_debug_info_open(const hdx_binaries *binaries, const hdx_binary *binary,
                               hdx_debug_info *info, hdx_error *err)
{
    *info = (hdx_debug_info){.env = binaries->env, .binary = binary};
    HDX_TRY(find_main(binaries, binary, &info->main.elf, err));
    HDX_TRY(hdx_sections_find(&info->main, err));
    Elf_Scn *link = hdx_elf_find_section(&info->main.elf, ".gnu_debugaltlink");
    if (!link)
        return HDX_OK;
    HDX_TRY(find_alt(binaries, &info->main.elf, link, &info->alt.elf, err));
    return hdx_sections_find(&info->alt, err);
}

hdx_status hdx_debug_info_load(hdx_debug_info *info, hdx_error *err)
{
    HDX_TRY(hdx_sections_load(info->env, &info->main, err));
    return hdx_sections_load(info->env, &info->alt, err);
}

void hdx_debug_info_close(hdx_debug_info *info)
{
    hdx_sections_close(info->env, &info->main);
    hdx_sections_close(info->env, &info->alt);
}
