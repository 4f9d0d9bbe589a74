#include "binary/locate.h"

#include "base/scanner.h"
#include "binary/search.h"
#include "port/path.h"

#include <stdio.h>
#include <stdlib.h>
#include <zlib.h>

/* What tells the file that is wanted from that of another build. */
typedef struct identity {
    hdx_bytes id;
    bool is_supplement; /* then the id is that of .debug_sup, and no build id */
    bool has_checksum;  /* which decides only where there is no id */
    uint32_t checksum;
} identity;

/* A section that names another file. */
typedef struct file_link {
    hdx_buffer section;
    const char *name; /* NULL if there is none */
    hdx_bytes id;
    uint32_t checksum;
} file_link;

typedef enum link_kind {
    DEBUG_LINK,
    ALT_LINK,
    SUPPLEMENT_LINK /* DWARF 5, section 7.3.6. Both files have it, with one id. */
} link_kind;

/* The scanner has all its bytes at hand, so the name stays where it is. */
static const char *scan_name(hdx_scanner *in)
{
    const char *name = (const char *)hdx_scan_take(in, 0);
    hdx_scan_to_nul(in, NULL);
    return hdx_scan_ok(in) ? name : NULL;
}

static hdx_bytes scan_id(hdx_scanner *in, uint64_t size)
{
    const uint8_t *bytes = hdx_scan_take(in, hdx_scan_fits(in, size, 1));
    return hdx_scan_ok(in) ? (hdx_bytes){bytes, (size_t)size} : (hdx_bytes){0};
}

/* After any result, `link->section` is to be freed. */
static hdx_status read_link(const hdx_sections *object, link_kind kind, file_link *link,
                            hdx_error *err)
{
    static const char *const names[] = {".gnu_debuglink", ".gnu_debugaltlink", ".debug_sup"};
    *link = (file_link){.section.env = object->env};
    HDX_TRY(hdx_sections_read(object, hdx_sections_find(object, names[kind]), &link->section, err));
    hdx_scanner in = hdx_scan_bytes(hdx_buffer_bytes(&link->section), NULL, 0);
    hdx_scan_skip(&in, kind == SUPPLEMENT_LINK ? 3 : 0); /* the version, and which of the two */
    const char *name = scan_name(&in);
    if (kind == DEBUG_LINK) {
        hdx_scan_skip(&in, -hdx_scan_offset(&in) % sizeof(uint32_t));
        link->checksum = hdx_scan_u32(&in);
    } else {
        link->id = scan_id(&in, kind == ALT_LINK ? hdx_scan_left(&in) : hdx_scan_varint(&in));
    }
    link->name = hdx_scan_ok(&in) ? name : NULL;
    return HDX_OK;
}

static bool matches_checksum(const hdx_file *file, uint32_t expected)
{
    uint8_t block[16 * HDX_KIB];
    uLong checksum = 0;
    for (uint64_t offset = 0; offset < file->size; offset += sizeof block) {
        const size_t size = (size_t)HDX_MIN(sizeof block, file->size - offset);
        if (hdx_file_read(file, offset, block, size, NULL) != HDX_OK)
            return false;
        checksum = crc32(checksum, block, (uInt)size);
    }
    return checksum == expected;
}

static hdx_status examine_identity(void *context, hdx_dwarf_file *file, hdx_error *err)
{
    const identity *wanted = context;
    const hdx_sections *object = &file->object;
    file_link own = {.id = {object->build_id, object->build_id_length}};
    const hdx_status status =
        wanted->is_supplement ? read_link(object, SUPPLEMENT_LINK, &own, err) : HDX_OK;
    const bool is_same = hdx_bytes_compare(own.id, wanted->id) == 0;
    hdx_buffer_free(&own.section);
    HDX_TRY(status);
    if (!is_same || (!own.id.size && wanted->has_checksum &&
                     !matches_checksum(&object->file, wanted->checksum)))
        return hdx_fail(err, HDX_ERR_SYMBOLS, object->file.name, "belongs to another build");
    return HDX_OK;
}

static hdx_status examine_main(void *context, hdx_dwarf_file *file, hdx_error *err)
{
    if (!hdx_sections_find_stored(&file->object, ".debug_info") &&
        !hdx_sections_find_stored(&file->object, ".zdebug_info"))
        return HDX_NOT_FOUND;
    return examine_identity(context, file, err);
}

/* Follows the debug link of `path`, if it has one, and copies its name to `name`. */
static void try_debug_link(hdx_search *search, const char *path, char name[HDX_MAX_PATH])
{
    if (search->status != HDX_NOT_FOUND)
        return;
    hdx_sections object;
    file_link link = {0};
    hdx_status status = hdx_sections_open(search->binaries->env, path, &object, search->err);
    if (status == HDX_OK)
        status = read_link(&object, DEBUG_LINK, &link, search->err);
    if (status != HDX_OK) {
        search->status = status;
    } else if (link.name) {
        identity *wanted = search->context;
        wanted->checksum = link.checksum;
        wanted->has_checksum = true;
        (void)snprintf(name, HDX_MAX_PATH, "%s", link.name);
        hdx_try_link(search, path, link.name);
    }
    hdx_buffer_free(&link.section);
    hdx_sections_close(&object);
}

static void describe_miss(const hdx_search *search, const char *path, const char *what,
                          const char *name)
{
    if (search->near_miss.status == HDX_OK)
        (void)hdx_fail(search->err, HDX_ERR_SYMBOLS, path, "%s is in %s, which was not found", what,
                       name);
    else
        (void)hdx_fail(search->err, HDX_ERR_SYMBOLS, path, "%s cannot be read: %s", what,
                       search->near_miss.message);
    hdx_error_hint(search->err, "pass the directory that holds this build's debug file, or a "
                                ".build-id tree with it, as hdx_inputs_add_debug_dir()");
}

hdx_status hdx_lacks_debug_info(const hdx_binary *binary, hdx_error *err)
{
    (void)hdx_fail(err, HDX_ERR_SYMBOLS, binary->path, "has no debug info");
    hdx_error_hint(err, "build it with -g -fdebug-info-for-profiling; if it was stripped, pass the "
                        "full binary or its debug file with hdx_inputs_add_binary()");
    return HDX_NOT_FOUND;
}

static hdx_status find_main(hdx_debug_info *info, hdx_error *err)
{
    const hdx_binary *binary = info->binary;
    identity wanted = {.id = {binary->build_id, binary->build_id_length}};
    hdx_search search = hdx_search_for(info->binaries, examine_main, &wanted, &info->main, err);
    for (size_t i = 0; hdx_binary_path(binary, i); i++)
        hdx_try_path(&search, "%s", hdx_binary_path(binary, i));
    hdx_try_path(&search, "%s.dSYM/Contents/Resources/DWARF/%s", binary->path,
                 hdx_base_name(binary->path));
    hdx_try_build_id(&search, wanted.id);
    char linked[HDX_MAX_PATH] = "";
    for (size_t i = 0; hdx_binary_path(binary, i); i++)
        try_debug_link(&search, hdx_binary_path(binary, i), linked);

    if (search.status == HDX_OK)
        return hdx_dwarf_file_find_sections(&info->main, false, err);
    if (search.status != HDX_NOT_FOUND)
        return search.status;
    if (!linked[0] && search.near_miss.status == HDX_OK)
        return hdx_lacks_debug_info(binary, err);
    describe_miss(&search, binary->path, "its debug info", linked);
    return HDX_NOT_FOUND;
}

static hdx_status follow_shared_link(hdx_debug_info *info, file_link to, link_kind kind,
                                     hdx_error *err)
{
    const hdx_sections *main = &info->main.object;
    identity wanted = {.id = to.id, .is_supplement = kind == SUPPLEMENT_LINK};
    hdx_search search =
        hdx_search_for(info->binaries, examine_identity, &wanted, &info->shared, err);
    hdx_try_link(&search, main->file.name, to.name);
    hdx_try_build_id(&search, to.id);
    if (search.status == HDX_NOT_FOUND)
        describe_miss(&search, main->file.name, "the debug info that it shares through dwz",
                      to.name);
    HDX_TRY(search.status);
    return hdx_dwarf_file_find_sections(&info->shared, false, err);
}

static hdx_status find_shared(hdx_debug_info *info, hdx_error *err)
{
    const hdx_sections *main = &info->main.object;
    const link_kind kind =
        hdx_sections_find_stored(main, ".gnu_debugaltlink") ? ALT_LINK : SUPPLEMENT_LINK;
    file_link to;
    hdx_status status = read_link(main, kind, &to, err);
    if (status == HDX_OK && to.name)
        status = follow_shared_link(info, to, kind, err);
    hdx_buffer_free(&to.section);
    return status;
}

static hdx_status examine_package(void *context, hdx_dwarf_file *file, hdx_error *err)
{
    (void)context;
    HDX_TRY(hdx_dwarf_file_find_sections(file, true, err));
    if (file->sections[HDX_DEBUG_CU_INDEX].size)
        return HDX_OK;
    return hdx_fail(err, HDX_ERR_SYMBOLS, file->object.file.name, "has no index of its units");
}

/* A package is named after a file, or after what that is a link to. */
static void try_package_of(hdx_search *search, const char *path)
{
    char resolved[HDX_MAX_PATH], name[HDX_MAX_PATH];
    hdx_try_path(search, "%s.dwp", path);
    if (hdx_real_path(path, resolved) == 0)
        hdx_try_path(search, "%s.dwp", resolved);
    (void)snprintf(name, sizeof name, "%s.dwp", hdx_base_name(path));
    hdx_try_link(search, path, name);
}

static hdx_status find_package(hdx_debug_info *info, hdx_error *err)
{
    hdx_search search = hdx_search_for(info->binaries, examine_package, NULL, &info->package, err);
    for (size_t i = 0; hdx_binary_path(info->binary, i); i++)
        try_package_of(&search, hdx_binary_path(info->binary, i));
    try_package_of(&search, info->main.object.file.name);
    info->bad_package = search.near_miss;
    return search.status == HDX_NOT_FOUND ? HDX_OK : search.status;
}

hdx_status hdx_debug_info_open(const hdx_binaries *binaries, const hdx_binary *binary,
                               hdx_debug_info *info, hdx_error *err)
{
    *info = (hdx_debug_info){.binaries = binaries, .binary = binary};
    HDX_TRY(find_main(info, err));
    HDX_TRY(find_shared(info, err));
    return find_package(info, err);
}

hdx_status hdx_debug_info_unpack(hdx_debug_info *info, hdx_error *err)
{
    const hdx_env *env = info->binaries->env;
    HDX_TRY(hdx_dwarf_file_unpack(env, &info->main, err));
    HDX_TRY(hdx_dwarf_file_unpack(env, &info->shared, err));
    return hdx_dwarf_file_unpack(env, &info->package, err);
}

void hdx_debug_info_close(hdx_debug_info *info)
{
    if (!info->binaries)
        return;
    hdx_dwarf_file_close(info->binaries->env, &info->main);
    hdx_dwarf_file_close(info->binaries->env, &info->shared);
    hdx_dwarf_file_close(info->binaries->env, &info->package);
}
