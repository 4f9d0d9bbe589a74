#include "symbolize/split.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#define FIRST_WITH_PACKAGES "0.191"

/* A file where libdw looks for it. Its size is 0 if it is not there. */
typedef struct candidate {
    char path[2 * PATH_MAX];
    uint64_t size;
} candidate;

static unsigned name_attribute(Dwarf_Die *root)
{
    return dwarf_hasattr(root, DW_AT_dwo_name) ? DW_AT_dwo_name : DW_AT_GNU_dwo_name;
}

bool hdx_is_skeleton(Dwarf_Die *root)
{
    return dwarf_hasattr(root, name_attribute(root));
}

static bool is_there(candidate *file)
{
    struct stat about;
    file->size = stat(file->path, &about) == 0 ? (uint64_t)about.st_size : 0;
    return file->size > 0;
}

/* This also loads the strings that libdw is about to read. */
static void look_for(hdx_dwarf_view *view, Dwarf_Die *skeleton, candidate *dwo, candidate *package)
{
    const char *name = hdx_dwarf_text(view, skeleton, name_attribute(skeleton));
    const char *build_dir = hdx_dwarf_text(view, skeleton, DW_AT_comp_dir);
    char home[PATH_MAX];
    if (!realpath(view->info->main.elf.file.name, home))
        (void)strcpy(home, "/");
    (void)snprintf(package->path, sizeof package->path, "%s.dwp", home);
    (void)is_there(package);

    *strrchr(home, '/') = '\0';
    const bool is_absolute = name[0] == '/';
    (void)snprintf(dwo->path, sizeof dwo->path, "%s%s%s", is_absolute ? "" : home,
                   is_absolute ? "" : "/", name);
    if (is_there(dwo) || is_absolute)
        return;
    const bool is_rooted = build_dir[0] == '/';
    (void)snprintf(dwo->path, sizeof dwo->path, "%s%s%s/%s", is_rooted ? "" : home,
                   is_rooted ? "" : "/", build_dir, name);
    (void)is_there(dwo);
}

static bool reads_packages(void)
{
    return strverscmp(dwfl_version(NULL), FIRST_WITH_PACKAGES) >= 0;
}

uint64_t hdx_split_file_size(hdx_dwarf_view *view, Dwarf_Die *skeleton)
{
    candidate dwo, package;
    look_for(view, skeleton, &dwo, &package);
    return HDX_MAX(dwo.size, reads_packages() ? package.size : 0);
}

static void explain(const char *binary, const candidate *dwo, const candidate *package,
                    hdx_error *err)
{
    if (package->size && !reads_packages()) {
        (void)hdx_fail(err, HDX_ERR_SYMBOLS, binary,
                       "its debug info is in %s, which needs elfutils " FIRST_WITH_PACKAGES
                       " or later; this is %s",
                       package->path, dwfl_version(NULL));
        hdx_error_hint(err, "run heapdex with a newer libdw, or keep the .dwo files of the build");
    } else if (dwo->size || package->size) {
        (void)hdx_fail(err, HDX_ERR_SYMBOLS, binary,
                       "%s does not hold this build's debug info, or cannot be read",
                       dwo->size ? dwo->path : package->path);
        hdx_error_hint(err, "use the file that was built with the binary; if it is compressed "
                            "with zstd, it needs elfutils 0.189 or later");
    } else {
        (void)hdx_fail(err, HDX_ERR_SYMBOLS, binary,
                       "part of its debug info is in %s, which is missing", dwo->path);
        hdx_error_hint(err, "put the .dwo files back or beside the binary, or pack them into %s",
                       package->path);
    }
}

hdx_status hdx_split_root(hdx_dwarf_view *view, Dwarf_Die *skeleton, Dwarf_Die *root,
                          hdx_error *err)
{
    const char *binary = view->info->binary->path;
    candidate dwo, package;
    look_for(view, skeleton, &dwo, &package);
    HDX_TRY(hdx_dwarf_check(view, err));

    uint8_t type = 0;
    (void)dwarf_cu_info(skeleton->cu, NULL, &type, NULL, NULL, NULL, NULL, NULL);
    if (type != DW_UT_skeleton) {
        (void)hdx_fail(err, HDX_ERR_SYMBOLS, binary,
                       "libdw cannot follow split DWARF 4 built with -fsplit-dwarf-inlining");
        hdx_error_hint(err, "build it with -gdwarf-5 or -fno-split-dwarf-inlining");
        return HDX_ERR_SYMBOLS;
    }
    *root = (Dwarf_Die){0};
    (void)dwarf_cu_info(skeleton->cu, NULL, NULL, NULL, root, NULL, NULL, NULL);
    if (!root->addr) {
        explain(binary, &dwo, &package, err);
        return HDX_ERR_SYMBOLS;
    }
    view->split_unit = root->cu;
    view->skeleton = skeleton->cu;
    hdx_dwarf_guard_file(dwarf_cu_getdwarf(root->cu));
    return HDX_OK;
}
