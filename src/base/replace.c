#include "base/replace.h"

#include "base/file.h"

#include <stdio.h>

enum {
    MAX_NAME_ATTEMPTS = 1000
};

static const char *directory_of_target(const hdx_replacement *r, char directory[HDX_MAX_PATH + 1])
{
    const char *target = (const char *)r->target.data;
    (void)snprintf(directory, HDX_MAX_PATH + 1, "%.*s.", hdx_directory_length(target), target);
    return directory;
}

/* Tries names beside the target until one is free: for the open successor, or else for a new one.
 */
static hdx_status claim_name(hdx_replacement *r, hdx_error *err)
{
    const char *target = (const char *)r->target.data;
    int code = EEXIST;
    for (int attempt = 0; attempt < MAX_NAME_ATTEMPTS && code == EEXIST; attempt++) {
        hdx_put_format(&r->temporary, "%.*s.heapdex-%lu-%d", hdx_directory_length(target), target,
                       hdx_process_id(), attempt);
        const char *name = hdx_buffer_text(&r->temporary);
        HDX_TRY(hdx_buffer_check(&r->temporary, err));
        code = r->fd >= 0 ? hdx_give_name(r->fd, name) : hdx_open(name, HDX_OPEN_NEW, &r->fd);
        if (code == 0)
            return HDX_OK;
        r->temporary.size = 0;
    }
    return hdx_fail_system(err, code, r->name, "create the file");
}

hdx_status hdx_replacement_open(const hdx_env *env, const char *path, hdx_replacement *replacement,
                                hdx_error *err)
{
    hdx_replacement *r = replacement;
    *r = (hdx_replacement){.name = path, .target.env = env, .temporary.env = env, .fd = -1};
    char text[HDX_MAX_PATH + 1];
    hdx_file_info old;
    const int code = hdx_follow_links(path, text, &old);
    if (code)
        return hdx_fail_system(err, code, path, "write");
    if (old.type != HDX_NO_FILE && old.type != HDX_REGULAR_FILE)
        return HDX_NOT_FOUND;
    hdx_put_bytes(&r->target, text, strlen(text) + 1);
    HDX_TRY(hdx_buffer_check(&r->target, err));

    if (hdx_open(directory_of_target(r, text), HDX_OPEN_UNNAMED, &r->fd) != 0)
        HDX_TRY(claim_name(r, err));
    if (old.type == HDX_REGULAR_FILE)
        hdx_set_permissions(r->fd, old.permissions);
    return HDX_OK;
}

hdx_status hdx_replacement_commit(hdx_replacement *replacement, hdx_error *err)
{
    hdx_replacement *r = replacement;
    int code = hdx_sync(r->fd);
    if (code)
        return hdx_fail_system(err, code, r->name, "sync");
    HDX_TRY(hdx_check_cancelled(r->target.env, err));
    if (r->temporary.size == 0)
        HDX_TRY(claim_name(r, err));
    code = hdx_rename((const char *)r->temporary.data, (const char *)r->target.data);
    if (code)
        return hdx_fail_system(err, code, r->name, "move the new file into place");
    r->temporary.size = 0;
    /* Makes the rename last through a power cut. The new file is in place whatever happens here. */
    char directory[HDX_MAX_PATH + 1];
    hdx_sync_directory(directory_of_target(r, directory));
    return HDX_OK;
}

void hdx_replacement_close(hdx_replacement *replacement)
{
    if (replacement->fd >= 0)
        (void)hdx_close(replacement->fd);
    if (replacement->temporary.size && !replacement->temporary.failed)
        (void)hdx_remove((const char *)replacement->temporary.data);
    hdx_buffer_free(&replacement->temporary);
    hdx_buffer_free(&replacement->target);
}
