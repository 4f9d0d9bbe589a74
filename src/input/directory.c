/* Expands a directory into the files below it. What cannot be examined becomes an input as it is:
   it then fails when it is opened, where the failure mode decides what that means. */
#include "input/inputs.h"

#include "base/buffer.h"
#include "base/set.h"

#include <dirent.h>
#include <errno.h>
#include <sys/stat.h>

typedef struct tree_walk {
    hdx_inputs *inputs;
    uint64_t weight;
    hdx_paths pending; /* the next one is last */
    hdx_set entered;   /* the device and inode of each directory: links may form loops */
} tree_walk;

static int compare_backwards(const void *a, const void *b)
{
    return strcmp(*(char *const *)b, *(char *const *)a);
}

static hdx_status push_entry(tree_walk *walk, const char *parent, const char *name, hdx_error *err)
{
    if (strcmp(name, ".") == 0 || strcmp(name, "..") == 0)
        return HDX_OK;
    hdx_buffer path = {.env = &walk->inputs->env};
    hdx_put_format(&path, "%s%s%s", parent, parent[strlen(parent) - 1] == '/' ? "" : "/", name);
    const char *text = hdx_buffer_text(&path);
    hdx_status status = hdx_buffer_check(&path, err);
    if (status == HDX_OK)
        status = hdx_input_paths_add(path.env, &walk->pending, text, err);
    hdx_buffer_free(&path);
    return status;
}

static hdx_status push_entries(tree_walk *walk, const char *path, DIR *directory, hdx_error *err)
{
    const size_t first = walk->pending.count;
    for (const struct dirent *entry; errno = 0, (entry = readdir(directory));)
        HDX_TRY(push_entry(walk, path, entry->d_name, err));
    if (errno)
        return hdx_fail_system(err, errno, path, "read the directory");
    if (walk->pending.count > first)
        hdx_sort_array((void *)(walk->pending.items + first), walk->pending.count - first,
                       sizeof(char *), compare_backwards);
    return hdx_check_cancelled(&walk->inputs->env, err);
}

static hdx_status append(tree_walk *walk, const char *path, hdx_error *err)
{
    return hdx_inputs_append(walk->inputs, path, walk->weight, (hdx_bytes){0}, err);
}

/* A directory that the machine failed to open would later pass for one unreadable file. */
static hdx_status defer(tree_walk *walk, const char *path, int code, hdx_error *err)
{
    return hdx_is_fault_of_file(code) ? append(walk, path, err)
                                      : hdx_fail_system(err, code, path, "open");
}

static hdx_status enter(tree_walk *walk, const char *path, const struct stat *about, hdx_error *err)
{
    const uint64_t identity[] = {about->st_dev, about->st_ino};
    if (hdx_set_find(&walk->entered, identity, sizeof identity) != HDX_NO_ID)
        return HDX_OK;
    HDX_TRY(hdx_set_add(&walk->inputs->env, &walk->entered, identity, sizeof identity, NULL, err));
    DIR *directory = opendir(path);
    if (!directory)
        return defer(walk, path, errno, err);
    const hdx_status status = push_entries(walk, path, directory, err);
    (void)closedir(directory);
    return status;
}

static hdx_status visit(tree_walk *walk, const char *path, bool was_named, hdx_error *err)
{
    struct stat about;
    if (stat(path, &about) != 0)
        return defer(walk, path, errno, err);
    if (S_ISDIR(about.st_mode))
        return enter(walk, path, &about, err);
    if (was_named || S_ISREG(about.st_mode))
        return append(walk, path, err);
    /* A pipe that merely lies in a directory might never be written to. */
    hdx_warn(&walk->inputs->env, path, "name it as an input to read it",
             "left out, since it is not a regular file");
    return HDX_OK;
}

hdx_status hdx_inputs_append_tree(hdx_inputs *inputs, const char *path, uint64_t weight,
                                  hdx_error *err)
{
    tree_walk walk = {.inputs = inputs, .weight = weight};
    hdx_status status = visit(&walk, path, true, err);
    while (status == HDX_OK && walk.pending.count) {
        char *next = walk.pending.items[--walk.pending.count];
        status = visit(&walk, next, false, err);
        hdx_free(&inputs->env, next);
    }
    hdx_input_paths_free(&inputs->env, &walk.pending);
    hdx_set_free(&inputs->env, &walk.entered);
    return status;
}
