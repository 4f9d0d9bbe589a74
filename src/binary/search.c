#include "binary/search.h"

#include "port/path.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#define SYSTEM_DEBUG_DIR "/usr/lib/debug"

void hdx_try_path(hdx_search *search, const char *format, ...)
{
    char path[HDX_MAX_PATH];
    va_list arguments;
    va_start(arguments, format);
    const int length = vsnprintf(path, sizeof path, format, arguments);
    va_end(arguments);
    if (search->status != HDX_NOT_FOUND || length >= HDX_MAX_PATH || !hdx_exists(path))
        return;

    const hdx_env *env = search->binaries->env;
    hdx_error problem;
    hdx_status status = hdx_sections_open(env, path, &search->found->object, &problem);
    if (status == HDX_OK)
        status = search->examine(search->context, search->found, &problem);
    if (status == HDX_OK) {
        search->status = HDX_OK;
        return;
    }
    hdx_dwarf_file_close(env, search->found);
    if (hdx_failed(status) && !hdx_is_fault_of_input(env, &problem))
        search->status = hdx_error_copy(search->err, &problem);
    else if (hdx_failed(status) && search->near_miss.status == HDX_OK)
        search->near_miss = problem;
}

/* The caller's debug directories, then the system's, then NULL. */
static const char *debug_dir(const hdx_search *search, size_t index)
{
    const hdx_paths *dirs = search->binaries->debug_dirs;
    const size_t count = dirs ? dirs->count : 0;
    if (index < count)
        return dirs->items[index];
    return index == count ? SYSTEM_DEBUG_DIR : NULL;
}

void hdx_try_build_id(hdx_search *search, hdx_bytes build_id)
{
    char id[2 * HDX_MAX_BUILD_ID_LENGTH + 1];
    (void)hdx_hex(id, sizeof id, build_id);
    for (size_t i = 0; build_id.size && debug_dir(search, i); i++)
        hdx_try_path(search, "%s/.build-id/%.2s/%s.debug", debug_dir(search, i), id, id + 2);
}

void hdx_try_link(hdx_search *search, const char *referrer, const char *name)
{
    if (name[0] == '/')
        hdx_try_path(search, "%s", name);
    hdx_try_path(search, "%.*s%s", hdx_directory_length(referrer), referrer, name);
    if (search->status != HDX_NOT_FOUND)
        return;
    char resolved[HDX_MAX_PATH];
    const char *real = hdx_real_path(referrer, resolved) == 0 ? resolved : referrer;
    hdx_try_path(search, "%.*s%s", hdx_directory_length(real), real, name);
    hdx_try_path(search, "%.*s.debug/%s", hdx_directory_length(real), real, name);
    for (size_t i = 0; debug_dir(search, i); i++) {
        const char *dir = debug_dir(search, i);
        hdx_try_path(search, "%s%.*s%s", dir, hdx_directory_length(real), real, name);
        hdx_try_path(search, "%s/%s", dir, name);
        hdx_try_path(search, "%s/%s", dir, hdx_base_name(name));
        if (strncmp(name, SYSTEM_DEBUG_DIR, strlen(SYSTEM_DEBUG_DIR)) == 0)
            hdx_try_path(search, "%s%s", dir, name + strlen(SYSTEM_DEBUG_DIR));
    }
}
