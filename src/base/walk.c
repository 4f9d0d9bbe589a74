#include "base/walk.h"

#include "base/buffer.h"
#include "base/set.h"
#include "base/vec.h"

typedef struct pending_entry {
    char *path;
    bool is_link, is_root;
} pending_entry;

typedef struct walker {
    const hdx_env *env;
    hdx_tree_reach reach;
    hdx_tree_fn visit;
    void *context;
    HDX_VEC(pending_entry) pending; /* the next one is last */
    hdx_set entered;                /* the identity of each directory: links may form loops */
    const char *directory;          /* that is being listed */
    const char *pattern;            /* that its names must match, or NULL */
    bool lacks_memory;
} walker;

static int compare_backwards(const void *a, const void *b)
{
    return strcmp(((const pending_entry *)b)->path, ((const pending_entry *)a)->path);
}

static bool push_entry(void *context, const char *name, bool is_link)
{
    walker *self = context;
    if (self->pattern && !hdx_matches_wildcards(self->pattern, name))
        return true;
    hdx_buffer path = {.env = self->env};
    hdx_put_format(&path, "%s%s%s", self->directory, *hdx_base_name(self->directory) ? "/" : "",
                   name);
    const char *text = hdx_buffer_text(&path);
    const pending_entry entry = {path.failed ? NULL : hdx_copy_text(self->env, text),
                                 is_link && !self->pattern, self->pattern};
    hdx_buffer_free(&path);
    const hdx_status status =
        entry.path ? hdx_vec_push(self->env, &self->pending, entry, NULL) : HDX_ERR_MEMORY;
    self->lacks_memory = status != HDX_OK;
    if (self->lacks_memory)
        hdx_free(self->env, entry.path);
    return !self->lacks_memory;
}

static hdx_status push_entries(walker *self, const char *directory, const char *pattern,
                               int *problem, hdx_error *err)
{
    const size_t first = self->pending.count;
    self->directory = directory;
    self->pattern = pattern;
    *problem = hdx_list_directory(directory[0] ? directory : ".", push_entry, self);
    if (self->lacks_memory)
        return hdx_fail_memory(err);
    if (self->pending.count > first)
        hdx_sort_array(self->pending.items + first, self->pending.count - first,
                       sizeof(pending_entry), compare_backwards);
    return HDX_OK;
}

/* Each name that matches is a root, as if a shell had given it. */
static hdx_status expand_wildcards(walker *self, const char *root, hdx_error *err)
{
    const char *name = hdx_base_name(root);
    if (!strpbrk(name, HDX_WILDCARDS) || name - root >= HDX_MAX_PATH)
        return HDX_OK;
    char directory[HDX_MAX_PATH];
    *(char *)hdx_copy_to(directory, root, (size_t)(name - root)) = '\0';
    int problem;
    HDX_TRY(push_entries(self, directory, name, &problem, err));
    return problem && self->pending.count ? hdx_fail_system(err, problem, root, "list") : HDX_OK;
}

static hdx_status enter(walker *self, hdx_tree_entry *entry, hdx_error *err)
{
    const hdx_file_identity *identity = &entry->info.identity;
    if (hdx_set_find(&self->entered, identity, sizeof *identity) != HDX_NO_ID)
        return HDX_OK;
    HDX_TRY(hdx_set_add(self->env, &self->entered, identity, sizeof *identity, NULL, err));
    HDX_TRY(push_entries(self, entry->path, NULL, &entry->problem, err));
    return entry->problem ? self->visit(self->context, entry, err)
                          : hdx_check_cancelled(self->env, err);
}

static hdx_status examine(walker *self, hdx_tree_entry entry, bool is_link, hdx_error *err)
{
    entry.problem = hdx_examine(entry.path, &entry.info);
    if (entry.info.type == HDX_DIRECTORY && (!is_link || self->reach == HDX_TREE_THROUGH_LINKS))
        return enter(self, &entry, err);
    return self->visit(self->context, &entry, err);
}

hdx_status hdx_walk_tree(const hdx_env *env, const char *root, hdx_tree_reach reach,
                         hdx_tree_fn visit, void *context, hdx_error *err)
{
    walker self = {env, reach, visit, .context = context};
    hdx_status status = expand_wildcards(&self, root, err);
    if (status == HDX_OK && self.pending.count == 0)
        status = examine(&self, (hdx_tree_entry){root, .is_root = true}, false, err);
    while (self.pending.count) {
        const pending_entry next = self.pending.items[--self.pending.count];
        if (status == HDX_OK)
            status = examine(&self, (hdx_tree_entry){.path = next.path, .is_root = next.is_root},
                             next.is_link, err);
        hdx_free(env, next.path);
    }
    hdx_vec_free(env, &self.pending);
    hdx_set_free(env, &self.entered);
    return status;
}
