/* Finds the one folder from which a diff's paths count, among the paths of a program's sources. */
#pragma once

#include "repair/patch.h"

/* What it shows to take a source for a file of the diff: how many more of its functions and calls
   are where the diff puts them than where they were. */
typedef int64_t (*hdx_gain_fn)(const void *context, uint32_t source, const hdx_patched_file *file);

typedef struct hdx_sources {
    const hdx_set *paths; /* tidy, each with its NUL */
    uint32_t profiled;    /* so many of the first are the profile's, and the others the build's */
    hdx_gain_fn gain;
    const void *context;
} hdx_sources;

typedef enum hdx_rooting {
    HDX_ROOT_NONE,
    HDX_ROOT_FOUND,
    HDX_ROOT_AMBIGUOUS
} hdx_rooting;

/* Sets the file of each profiled source whose whole path the diff has, under its root. Where
   several roots fit alike, it does so for all of them. */
hdx_status hdx_find_root(const hdx_patch *patch, const hdx_sources *sources,
                         const hdx_patched_file **files, hdx_rooting *rooting, hdx_error *err);
