/* A unified diff, as far as it tells where the lines that it leaves alone end up. */
#pragma once

#include "base/file.h"
#include "base/set.h"

/* From old line `line` on, until the next of these. */
typedef struct hdx_stretch {
    uint32_t line;
    uint32_t new_line; /* 0 if they are removed */
} hdx_stretch;

typedef struct hdx_patched_file {
    uint32_t old_path; /* a member of `paths` */
    size_t first_stretch, end_stretch;
} hdx_patched_file;

/* `(hdx_patch){.env = env}` is an empty one. */
typedef struct hdx_patch {
    const hdx_env *env;
    hdx_set paths;
    HDX_VEC(hdx_patched_file) files;
    HDX_VEC(hdx_stretch) stretches;
} hdx_patch;

hdx_status hdx_patch_read(hdx_patch *patch, const hdx_file *file, hdx_error *err);
void hdx_patch_free(hdx_patch *patch);

/* The file whose old path has the longest end in common with `path`; NULL if there is none or if
   several tie. */
const hdx_patched_file *hdx_patch_find(const hdx_patch *patch, const char *path);

/* The new number of a line, or 0 if it was changed. `file` may be NULL, for one that was not. */
uint32_t hdx_patch_line(const hdx_patch *patch, const hdx_patched_file *file, uint32_t line);

/* Whether a line of the new file is an unchanged one of the old. */
bool hdx_patch_kept(const hdx_patch *patch, const hdx_patched_file *file, uint32_t new_line);
