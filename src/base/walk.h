/* Visits the files below a directory, in the order of their names. */
#pragma once

#include "base/env.h"
#include "port/file.h"

typedef enum hdx_tree_reach {
    HDX_TREE_WITHIN, /* a link to a directory is followed only where the walk begins */
    HDX_TREE_THROUGH_LINKS
} hdx_tree_reach;

/* Anything but a directory that could be listed. */
typedef struct hdx_tree_entry {
    const char *path;
    bool is_root;
    int problem; /* the errno value if it could not be examined or listed */
    hdx_file_info info;
} hdx_tree_entry;

typedef hdx_status (*hdx_tree_fn)(void *context, const hdx_tree_entry *entry, hdx_error *err);

/* A `root` that is no directory is the only entry. Each directory is entered once. On Windows,
   the last part of `root` may have wildcards. */
hdx_status hdx_walk_tree(const hdx_env *env, const char *root, hdx_tree_reach reach,
                         hdx_tree_fn visit, void *context, hdx_error *err);
