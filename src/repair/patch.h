/* A unified diff or a series of them, as what becomes of each file from the first to the last. */
#pragma once

#include "base/file.h"
#include "repair/line_map.h"

/* Its paths are members of `paths`, without the prefixes that tell the two sides apart. */
typedef struct hdx_patched_file {
    uint32_t old_path, new_path;
    bool is_new;       /* it took a path that another file had left */
    uint32_t blobs[2]; /* of git, before and after the last patch; 0 if it does not tell */
    hdx_line_map lines;
} hdx_patched_file;

/* `(hdx_patch){.env = env}` is an empty one. It must not move once it has been read. */
typedef struct hdx_patch {
    const hdx_env *env;
    hdx_set paths, texts; /* each with its NUL */
    HDX_VEC(hdx_patched_file) files;
} hdx_patch;

hdx_status hdx_patch_read(hdx_patch *patch, const hdx_file *file, hdx_error *err);
void hdx_patch_free(hdx_patch *patch);

static inline const char *hdx_patch_path(const hdx_patch *patch, uint32_t path)
{
    return (const char *)hdx_set_member(&patch->paths, path).data;
}

/* Takes out "." and what ".." undoes, and leaves single slashes. */
void hdx_tidy_path(char *path);

/* The length of the whole names with which two paths end. */
size_t hdx_common_end(const char *a, const char *b);
