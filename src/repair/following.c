#include "repair/following.h"

typedef struct hdx_followed_file {
    const hdx_patched_file *patched;

    /* Of its functions that the build has, those that begin where the diff puts them, and where
       they began. */
    uint32_t functions, as_patched, as_before;
} followed_file;

void hdx_following_free(hdx_following *self)
{
    if (!self->facts)
        return;
    hdx_set_free(self->facts->profile_outline->env, &self->paths);
    hdx_vec_free(self->facts->profile_outline->env, &self->files);
}

static bool is_placed(const hdx_outline_function *function)
{
    return function->symbol.line && !function->has_other_line && !function->has_namesakes;
}

static hdx_status weigh(hdx_following *self, const hdx_outline_function *old, hdx_error *err)
{
    const hdx_repair_facts *facts = self->facts;
    const hdx_env *env = facts->profile_outline->env;
    const char *path = hdx_file_of(old);
    uint32_t id;
    HDX_TRY(hdx_set_add(env, &self->paths, path, strlen(path), &id, err));
    if (id == self->files.count)
        HDX_TRY(hdx_vec_push(env, &self->files,
                             (followed_file){.patched = hdx_patch_find(facts->patch, path)}, err));
    followed_file *file = &self->files.items[id];
    const hdx_outline_function *new = hdx_outline_find(facts->build_outline, old->guid);
    const uint32_t line = hdx_patch_line(facts->patch, file->patched, old->symbol.line);
    if (new && is_placed(new) && line) {
        file->functions++;
        file->as_patched += line == new->symbol.line;
        file->as_before += old->symbol.line == new->symbol.line;
    }
    return HDX_OK;
}

static bool fits(const followed_file *file)
{
    return 2 * file->as_patched >= file->functions && file->as_patched >= file->as_before;
}

hdx_status hdx_following_open(hdx_following *self, const hdx_repair_facts *facts, hdx_error *err)
{
    const hdx_outline *profile = facts->profile_outline;
    *self = (hdx_following){.facts = facts};
    for (size_t i = 0; facts->patch && i < profile->functions.count; i++)
        if (is_placed(&profile->functions.items[i]))
            HDX_TRY(weigh(self, &profile->functions.items[i], err));
    uint32_t patched = 0, misfits = 0, example = 0;
    for (uint32_t i = 0; i < self->files.count; i++) {
        patched += self->files.items[i].patched != NULL;
        if (self->files.items[i].patched && !fits(&self->files.items[i]) && misfits++ == 0)
            example = i;
    }
    static const char hint[] = "it must lead from the profiled source to that of the new build";
    self->is_wrong = 2 * misfits >= patched;
    if (misfits) {
        const hdx_bytes path = hdx_set_member(&self->paths, example);
        hdx_warn(profile->env, facts->patch_name, hint,
                 "does not fit %u of the %u files that it shares with the profile, such as %.*s; "
                 "%s it is not followed",
                 misfits, patched, (int)path.size, (const char *)path.data,
                 self->is_wrong ? "so" : "there");
    } else if (facts->patch && facts->patch->files.count && !patched) {
        hdx_warn(profile->env, facts->patch_name, hint, "%s",
                 self->files.count
                     ? "does not fit: it changes no file of the profile"
                     : "cannot be followed, since the profile has no files and lines");
    }
    return HDX_OK;
}

bool hdx_is_followed(const hdx_following *self, const hdx_outline_function *function,
                     const hdx_patched_file **file)
{
    const char *path = hdx_file_of(function);
    const uint32_t id =
        is_placed(function) ? hdx_set_find(&self->paths, path, strlen(path)) : HDX_NO_ID;
    *file = id == HDX_NO_ID ? NULL : self->files.items[id].patched;
    return *file && !self->is_wrong && fits(&self->files.items[id]);
}
