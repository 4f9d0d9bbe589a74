/* Expands a directory into the files below it. What cannot be examined becomes an input as it is:
   it then fails when it is opened, where the failure mode decides what that means. */
#include "input/inputs.h"

#include "base/walk.h"

typedef struct tree {
    hdx_inputs *inputs;
    uint64_t weight;
} tree;

static hdx_status append(void *context, const hdx_tree_entry *entry, hdx_error *err)
{
    const tree *self = context;
    hdx_inputs *inputs = self->inputs;
    /* A directory that the machine failed to open would later pass for one unreadable file. */
    if (entry->problem && !hdx_is_fault_of_file(entry->problem))
        return hdx_fail_system(err, entry->problem, entry->path, "open");
    if (!entry->problem && !entry->is_root && entry->info.type != HDX_REGULAR_FILE) {
        /* A pipe that merely lies in a directory might never be written to. */
        hdx_warn(&inputs->env, entry->path, "name it as an input to read it",
                 "left out, since it is not a regular file");
        return HDX_OK;
    }
    HDX_TRY(hdx_inputs_append(inputs, entry->path, self->weight, (hdx_bytes){0}, err));
    inputs->list.items[inputs->list.count - 1].was_found = !entry->is_root;
    return HDX_OK;
}

hdx_status hdx_inputs_append_tree(hdx_inputs *inputs, const char *path, uint64_t weight,
                                  hdx_error *err)
{
    return hdx_walk_tree(&inputs->env, path, HDX_TREE_THROUGH_LINKS, append,
                         &(tree){inputs, weight}, err);
}
