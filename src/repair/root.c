/* A source that ends as a path of the diff does votes for a root: the folder before that end, and
   what the diff's path has before it. The latter is mostly empty. It is not if the sources were
   built from a copy of one folder, or are named from there. */
#include "repair/root.h"

#include "base/buffer.h"
#include "base/text.h"

/* An end of a path of the diff, in a list of the equal ones. */
typedef struct ending {
    uint32_t file, start, next;
} ending;

typedef struct vote {
    uint32_t root, source, file;
} vote;

typedef struct root {
    int64_t gain;
    uint32_t votes;
} root;

typedef struct election {
    const hdx_patch *patch;
    const hdx_sources *sources;
    hdx_set ends;
    hdx_u32_vec first_endings; /* by end */
    HDX_VEC(ending) endings;
    hdx_set keys; /* of the roots: the folder, a NUL, and what is cut off the diff's paths */
    HDX_VEC(root) roots;
    HDX_VEC(vote) votes;
    hdx_buffer key;
} election;

/* What follows the next slash, or NULL. */
static const char *shorter(const char *end)
{
    const char *slash = strchr(end, '/');
    return slash ? slash + 1 : NULL;
}

static const char *path_of(const election *self, uint32_t file)
{
    return hdx_patch_path(self->patch, self->patch->files.items[file].old_path);
}

static hdx_status list_endings(election *self, uint32_t file, hdx_error *err)
{
    const hdx_env *env = self->patch->env;
    const char *path = path_of(self, file);
    for (const char *end = path; end; end = shorter(end)) {
        uint32_t id;
        HDX_TRY(hdx_set_add(env, &self->ends, end, strlen(end), &id, err));
        if (id == self->first_endings.count)
            HDX_TRY(hdx_vec_push(env, &self->first_endings, HDX_NO_ID, err));
        const ending new = {file, (uint32_t)(end - path), self->first_endings.items[id]};
        self->first_endings.items[id] = (uint32_t)self->endings.count;
        HDX_TRY(hdx_vec_push(env, &self->endings, new, err));
    }
    return HDX_OK;
}

static hdx_status add_vote(election *self, uint32_t source, hdx_bytes folder, ending match,
                           hdx_error *err)
{
    const hdx_env *env = self->patch->env;
    vote new = {0, source, match.file};
    self->key.size = 0;
    hdx_put_bytes(&self->key, folder.data, folder.size);
    hdx_put_u8(&self->key, 0);
    hdx_put_bytes(&self->key, path_of(self, match.file), match.start);
    HDX_TRY(hdx_buffer_check(&self->key, err));
    HDX_TRY(hdx_set_add(env, &self->keys, self->key.data, self->key.size, &new.root, err));
    if (new.root == self->roots.count)
        HDX_TRY(hdx_vec_push(env, &self->roots, (root){0}, err));
    root *chosen = &self->roots.items[new.root];
    chosen->votes++;
    if (source >= self->sources->profiled)
        return HDX_OK;
    chosen->gain +=
        self->sources->gain(self->sources->context, source, &self->patch->files.items[match.file]);
    return hdx_vec_push(env, &self->votes, new, err);
}

static hdx_status add_votes(election *self, uint32_t source, hdx_error *err)
{
    const char *path = (const char *)hdx_set_member(self->sources->paths, source).data;
    for (const char *end = path; end; end = shorter(end)) {
        const hdx_bytes folder = {(const uint8_t *)path, (size_t)(end - path)};
        const uint32_t id = hdx_set_find(&self->ends, end, strlen(end));
        for (uint32_t at = id == HDX_NO_ID ? id : self->first_endings.items[id]; at != HDX_NO_ID;
             at = self->endings.items[at].next)
            HDX_TRY(add_vote(self, source, folder, self->endings.items[at], err));
    }
    return HDX_OK;
}

static const char *folder_of(const election *self, uint32_t id)
{
    return (const char *)hdx_set_member(&self->keys, id).data;
}

/* To cut names off both paths is to take one file for its namesake, unless the build bears it
   out. */
static bool is_eligible(const election *self, uint32_t id)
{
    const size_t length = strlen(folder_of(self, id));
    return !length || length + 1 == hdx_set_member(&self->keys, id).size ||
           self->roots.items[id].gain > 0;
}

/* Positive if `a` is the better one. A diff is mostly made at the top of its tree. */
static int compare_roots(const election *self, uint32_t a, uint32_t b)
{
    const root *first = &self->roots.items[a], *second = &self->roots.items[b];
    const char *one = folder_of(self, a), *other = folder_of(self, b);
    if (HDX_MAX(first->gain, 0) != HDX_MAX(second->gain, 0))
        return HDX_ORDER(first->gain, second->gain);
    if (first->votes != second->votes)
        return HDX_ORDER(first->votes, second->votes);
    return hdx_begins_with(other, one) - hdx_begins_with(one, other);
}

static bool is_as_good(const election *self, uint32_t id, uint32_t best)
{
    return is_eligible(self, id) && compare_roots(self, id, best) >= 0;
}

static hdx_rooting decide(const election *self, const hdx_patched_file **files)
{
    uint32_t best = HDX_NO_ID;
    for (uint32_t id = 0; id < self->roots.count; id++)
        if (is_eligible(self, id) && (best == HDX_NO_ID || compare_roots(self, id, best) > 0))
            best = id;
    if (best == HDX_NO_ID)
        return HDX_ROOT_NONE;
    bool is_tied = false, bears_on_profile = false;
    for (uint32_t id = 0; id < self->roots.count; id++)
        is_tied |= id != best && is_as_good(self, id, best);
    for (size_t i = 0; i < self->votes.count; i++) {
        const vote *each = &self->votes.items[i];
        if (!is_as_good(self, each->root, best))
            continue;
        files[each->source] = &self->patch->files.items[each->file];
        bears_on_profile = true;
    }
    return is_tied && bears_on_profile ? HDX_ROOT_AMBIGUOUS : HDX_ROOT_FOUND;
}

static hdx_status collect_votes(election *self, hdx_error *err)
{
    for (uint32_t i = 0; i < self->patch->files.count; i++)
        if (!self->patch->files.items[i].is_new)
            HDX_TRY(list_endings(self, i, err));
    for (uint32_t i = 0; i < hdx_set_count(self->sources->paths); i++)
        HDX_TRY(add_votes(self, i, err));
    return HDX_OK;
}

hdx_status hdx_find_root(const hdx_patch *patch, const hdx_sources *sources,
                         const hdx_patched_file **files, hdx_rooting *rooting, hdx_error *err)
{
    const hdx_env *env = patch->env;
    election self = {.patch = patch, .sources = sources, .key.env = env};
    const hdx_status status = collect_votes(&self, err);
    *rooting = status == HDX_OK ? decide(&self, files) : HDX_ROOT_NONE;
    hdx_set_free(env, &self.ends);
    hdx_vec_free(env, &self.first_endings);
    hdx_vec_free(env, &self.endings);
    hdx_set_free(env, &self.keys);
    hdx_vec_free(env, &self.roots);
    hdx_vec_free(env, &self.votes);
    hdx_buffer_free(&self.key);
    return status;
}
