#include "binary/split.h"

#include "binary/search.h"
#include "port/path.h"

typedef struct wanted_unit {
    hdx_dwarf_reader *reader;
    const hdx_dwarf_unit *skeleton;
    hdx_dwarf_unit **found;
} wanted_unit;

static hdx_status fail_stale(const hdx_dwarf_file *file, hdx_error *err)
{
    return hdx_fail(err, HDX_ERR_SYMBOLS, NULL, "%s does not hold this build's debug info",
                    file->object.file.name);
}

static hdx_status examine_sections(void *context, hdx_dwarf_file *file, hdx_error *err)
{
    (void)context;
    return hdx_dwarf_file_find_sections(file, true, err);
}

static hdx_status examine_units(void *context, hdx_dwarf_file *file, hdx_error *err)
{
    const wanted_unit *wanted = context;
    HDX_TRY(examine_sections(NULL, file, err));
    HDX_TRY(hdx_dwarf_file_unpack(wanted->reader->env, file, err));
    const hdx_status status =
        hdx_dwarf_open_split_unit(wanted->reader, wanted->skeleton, file, wanted->found, err);
    return status == HDX_NOT_FOUND ? fail_stale(file, err) : status;
}

static void try_beside(hdx_search *search, const char *referrer, const char *name,
                       const char *built)
{
    hdx_try_link(search, referrer, name);
    hdx_try_link(search, referrer, built);
    hdx_try_link(search, referrer, hdx_base_name(name));
}

/* `built` receives the path that the compiler wrote to. It is relative if the build is meant to be
   moved, and then LLVM takes it from the current directory. */
static hdx_status look_for_file(hdx_search *search, const hdx_debug_info *info,
                                const hdx_dwarf_unit *skeleton, hdx_buffer *built)
{
    hdx_buffer name = {.env = built->env};
    hdx_status status =
        hdx_dwarf_text(skeleton, &skeleton->root, HDX_AT_DWO_NAME, &name, search->err);
    if (status == HDX_OK && name.data[0] != '/')
        status = hdx_dwarf_text(skeleton, &skeleton->root, HDX_AT_COMP_DIR, built, search->err);
    hdx_put_format(built, "%s%s", built->size ? "/" : "", hdx_buffer_text(&name));
    const char *path = hdx_buffer_text(built);
    if (status == HDX_OK)
        status = hdx_buffer_check(built, search->err);
    if (status == HDX_OK) {
        hdx_try_path(search, "%s", path);
        try_beside(search, info->main.object.file.name, hdx_buffer_text(&name), path);
        for (size_t i = 0; hdx_binary_path(info->binary, i); i++)
            try_beside(search, hdx_binary_path(info->binary, i), hdx_buffer_text(&name), path);
        status = search->status;
    }
    hdx_buffer_free(&name);
    return status;
}

static void describe_miss(const hdx_debug_info *info, const hdx_error *near_miss, const char *built,
                          hdx_error *err)
{
    const char *binary = info->binary->path;
    if (near_miss->status != HDX_OK) {
        (void)hdx_fail(err, HDX_ERR_SYMBOLS, binary, "part of its debug info cannot be read: %s",
                       near_miss->message);
        hdx_error_hint(err, "use the file that was built with the binary");
    } else {
        (void)hdx_fail(err, HDX_ERR_SYMBOLS, binary,
                       "part of its debug info is in %s, which is missing", built);
        hdx_error_hint(
            err, "put the .dwo files back or beside the binary, or pack them into %s.dwp", binary);
    }
}

hdx_status hdx_find_split_unit(const hdx_debug_info *info, hdx_dwarf_reader *reader,
                               const hdx_dwarf_unit *skeleton, hdx_dwarf_file *file,
                               hdx_dwarf_unit **unit, hdx_error *err)
{
    wanted_unit wanted = {reader, skeleton, unit};
    hdx_search search = hdx_search_for(info->binaries, examine_units, &wanted, file, err);
    search.near_miss = info->bad_package;
    if (info->package.object.env) {
        const hdx_status status =
            hdx_dwarf_open_split_unit(reader, skeleton, &info->package, unit, err);
        if (status != HDX_NOT_FOUND)
            return status;
        (void)fail_stale(&info->package, &search.near_miss);
    }
    hdx_buffer built = {.env = reader->env};
    const hdx_status status = look_for_file(&search, info, skeleton, &built);
    if (status == HDX_NOT_FOUND)
        describe_miss(info, &search.near_miss, hdx_buffer_text(&built), err);
    hdx_buffer_free(&built);
    return status;
}

hdx_status hdx_split_file_memory(const hdx_debug_info *info, const hdx_dwarf_unit *skeleton,
                                 uint64_t *memory, hdx_error *err)
{
    const hdx_env *env = info->binaries->env;
    hdx_dwarf_file file = {0};
    hdx_buffer built = {.env = env};
    hdx_search search = hdx_search_for(info->binaries, examine_sections, NULL, &file, err);
    const hdx_status status = look_for_file(&search, info, skeleton, &built);
    *memory = hdx_dwarf_file_memory(&file);
    hdx_dwarf_file_close(env, &file);
    hdx_buffer_free(&built);
    return status == HDX_NOT_FOUND ? HDX_OK : status;
}
