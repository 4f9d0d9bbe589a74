/* The profiled programs and libraries, by build id. It holds their paths and a few header facts,
   and keeps no file open. Threads may share it. */
#pragma once

#include "binary/sections.h"

typedef HDX_VEC(char *) hdx_paths;

typedef struct hdx_binary {
    char *path;
    uint8_t build_id[HDX_MAX_BUILD_ID_LENGTH];
    size_t build_id_length; /* 0 if it has none */
    bool was_named;         /* given by its own path, not found in a directory */
    uint64_t entry;         /* the address at which a program begins */
    HDX_VEC(hdx_code_segment) segments;
    hdx_paths copies; /* other files with its build id: one may have the debug info */
} hdx_binary;

/* Its path, then those of its copies, then NULL. */
static inline const char *hdx_binary_path(const hdx_binary *binary, size_t index)
{
    if (index == 0)
        return binary->path;
    return index <= binary->copies.count ? binary->copies.items[index - 1] : NULL;
}

typedef struct hdx_binaries {
    const hdx_env *env;
    HDX_VEC(hdx_binary) list;    /* one for each build id; the order of the paths does not matter */
    const hdx_paths *debug_dirs; /* borrowed */
} hdx_binaries;

/* Examines `paths`: ELF, PE or Mach-O files, or directories to search for them. After any result,
   `binaries` is to be closed. */
hdx_status hdx_binaries_open(const hdx_env *env, const hdx_paths *paths,
                             const hdx_paths *debug_dirs, hdx_binaries *binaries, hdx_error *err);

/* Also takes one that is all zeros. */
void hdx_binaries_close(hdx_binaries *binaries);

/* The binary with this build id, or NULL. A raw profile keeps only an id's first 32 bytes. */
const hdx_binary *hdx_binaries_find(const hdx_binaries *binaries, const uint8_t *build_id,
                                    size_t length);

/* Whether code can lie at an ELF virtual address. In debug info, that of a function which the
   linker discarded cannot. */
bool hdx_binary_has_code_at(const hdx_binary *binary, uint64_t address);
