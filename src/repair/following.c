#include "repair/following.h"

#include "port/path.h"
#include "repair/root.h"
#include "repair/rules.h"

#include <stdio.h>

/* How many of some lines the build has where a diff puts them, and where they were. */
typedef struct fit {
    int64_t lines, as_patched, as_before;
} fit;

void hdx_following_free(hdx_following *self)
{
    if (!self->facts)
        return;
    const hdx_env *env = self->facts->profile_outline->env;
    hdx_set_free(env, &self->paths);
    hdx_vec_free(env, &self->first_functions);
    hdx_free(env, self->next_functions);
    hdx_free(env, (void *)self->files);
    hdx_free(env, self->fits);
}

/* Gives the size with the NUL. */
static size_t copy_tidy(const char *path, char room[HDX_MAX_PATH])
{
    const size_t length = HDX_MIN(strlen(path), (size_t)HDX_MAX_PATH - 1);
    memcpy(room, path, length);
    room[length] = '\0';
    hdx_tidy_path(room);
    return strlen(room) + 1;
}

static hdx_status add_source(hdx_following *self, const char *path, uint32_t *id, hdx_error *err)
{
    char room[HDX_MAX_PATH];
    const size_t size = copy_tidy(path, room);
    return hdx_set_add(self->facts->profile_outline->env, &self->paths, room, size, id, err);
}

static hdx_status add_profiled_source(hdx_following *self, const char *path, uint32_t *id,
                                      hdx_error *err)
{
    HDX_TRY(add_source(self, path, id, err));
    return *id < self->first_functions.count ? HDX_OK
                                             : hdx_vec_push(self->facts->profile_outline->env,
                                                            &self->first_functions, HDX_NO_ID, err);
}

static bool is_placed(const hdx_outline_function *function)
{
    return function->symbol.line && !function->has_other_line && !function->has_namesakes;
}

static hdx_status list_profiled_sources(hdx_following *self, hdx_error *err)
{
    const hdx_outline *profile = self->facts->profile_outline;
    const hdx_catalog *catalog = self->facts->profile;
    uint32_t id;
    for (uint32_t i = 0; i < profile->functions.count; i++) {
        if (!is_placed(&profile->functions.items[i]))
            continue;
        HDX_TRY(add_profiled_source(self, hdx_file_of(&profile->functions.items[i]), &id, err));
        self->next_functions[i] = self->first_functions.items[id];
        self->first_functions.items[id] = i;
    }
    for (uint32_t i = 0; i < hdx_set_count(&catalog->symbols); i++)
        if (hdx_catalog_symbol(catalog, i)->line)
            HDX_TRY(add_profiled_source(
                self, hdx_catalog_string(catalog, hdx_catalog_symbol(catalog, i)->file), &id, err));
    return HDX_OK;
}

/* The folders of the profiled checkout and of the build's, as the starts of two paths. They are
   what is left of a function's two paths without their common end. */
static void find_checkouts(const hdx_repair_facts *facts, hdx_bytes *old_top, hdx_bytes *new_top)
{
    for (size_t i = 0; i < facts->profile_outline->functions.count; i++) {
        const hdx_outline_function *old = &facts->profile_outline->functions.items[i];
        const hdx_outline_function *new = hdx_outline_find(facts->build_outline, old->guid);
        const char *was = hdx_file_of(old), *is = new ? hdx_file_of(new) : "";
        const size_t common = hdx_common_end(was, is);
        if (common && strcmp(was, is) != 0 &&
            (!old_top->data || strlen(was) - common < old_top->size)) {
            *old_top = (hdx_bytes){(const uint8_t *)was, strlen(was) - common};
            *new_top = (hdx_bytes){(const uint8_t *)is, strlen(is) - common};
        }
    }
}

/* As they would be named in the profiled checkout. */
static hdx_status list_built_sources(hdx_following *self, hdx_error *err)
{
    const hdx_outline *build = self->facts->build_outline;
    hdx_bytes old_top = {0}, new_top = {0};
    find_checkouts(self->facts, &old_top, &new_top);
    for (size_t i = 0; i < build->functions.count; i++) {
        const char *path = hdx_file_of(&build->functions.items[i]);
        char room[HDX_MAX_PATH];
        if (new_top.data && strncmp(path, (const char *)new_top.data, new_top.size) == 0 &&
            snprintf(room, sizeof room, "%.*s%s", (int)old_top.size, (const char *)old_top.data,
                     path + new_top.size) > 0)
            path = room;
        HDX_TRY(add_source(self, path, NULL, err));
    }
    return HDX_OK;
}

static void fit_calls(const hdx_repair_facts *facts, const hdx_outline_function *old,
                      const hdx_outline_function *new, const hdx_line_map *lines, fit *calls)
{
    for (uint32_t id = old->first_frame; id < hdx_end_of_frames(facts, old); id++) {
        const hdx_frame frame = hdx_catalog_frame(facts->profile, id);
        const uint32_t line = hdx_line_after(lines, old->symbol.line + frame.line_offset);
        if (!line || !frame.column || frame.line_offset > HDX_MAX_LINE_OFFSET)
            continue;
        calls->as_patched +=
            hdx_build_has(facts->build, new->guid, line - new->symbol.line, frame.column);
        calls->as_before += facts->verdicts[id] == HDX_FRAME_MATCHES;
    }
}

/* Gives the fit of the first lines of a source's functions. */
static fit fit_source(const hdx_following *self, uint32_t source, const hdx_patched_file *file,
                      fit *calls)
{
    const hdx_repair_facts *facts = self->facts;
    fit starts = *calls = (fit){0};
    for (uint32_t i = self->first_functions.items[source]; i != HDX_NO_ID;
         i = self->next_functions[i]) {
        const hdx_outline_function *old = &facts->profile_outline->functions.items[i];
        const hdx_outline_function *new = hdx_outline_find(facts->build_outline, old->guid);
        const uint32_t line = hdx_line_after(&file->lines, old->symbol.line);
        if (!new || !is_placed(new) || !line)
            continue;
        starts.lines++;
        starts.as_patched += line == new->symbol.line;
        starts.as_before += old->symbol.line == new->symbol.line;
        fit_calls(facts, old, new, &file->lines, calls);
    }
    return starts;
}

static int64_t gain_of(const void *self, uint32_t source, const hdx_patched_file *file)
{
    fit calls;
    const fit starts = fit_source(self, source, file, &calls);
    return starts.as_patched - starts.as_before + calls.as_patched - calls.as_before;
}

static bool fits(const hdx_following *self, uint32_t source)
{
    fit calls;
    const fit starts = fit_source(self, source, self->files[source], &calls);
    return 2 * starts.as_patched >= starts.lines && starts.as_patched >= starts.as_before &&
           starts.as_patched + calls.as_patched >= starts.as_before + calls.as_before;
}

static void judge(hdx_following *self, hdx_rooting rooting)
{
    static const char hint[] = "it must lead from the profiled source to that of the new build";
    const hdx_repair_facts *facts = self->facts;
    const hdx_env *env = facts->profile_outline->env;
    const size_t count = self->first_functions.count;
    uint32_t patched = 0, misfits = 0;
    const char *example = NULL;
    for (uint32_t i = 0; i < count; i++) {
        if (!self->files[i])
            continue;
        patched++;
        self->fits[i] = rooting == HDX_ROOT_FOUND && fits(self, i);
        if (!self->fits[i] && misfits++ == 0)
            example = (const char *)hdx_set_member(&self->paths, i).data;
    }
    const bool is_wrong = 2 * misfits >= patched;
    if (is_wrong)
        memset(self->fits, 0, count * sizeof *self->fits);
    if (rooting == HDX_ROOT_AMBIGUOUS)
        hdx_warn(env, facts->patch_name, "make it at the top of the tree, with whole paths",
                 "its paths fit the files of several folders, such as %s; so it is not followed",
                 example);
    else if (misfits)
        hdx_warn(env, facts->patch_name, hint,
                 "does not fit %u of the %u files that it shares with the profile, such as %s; "
                 "%s it is not followed",
                 misfits, patched, example, is_wrong ? "so" : "there");
    else if (facts->patch->files.count && !count)
        hdx_warn(env, facts->patch_name, "give the profiled program with hdx_inputs_add_binary()",
                 "cannot be followed, since the profile has no files and lines");
    else if (facts->patch->files.count && rooting == HDX_ROOT_NONE)
        hdx_warn(env, facts->patch_name, hint, "does not fit: it changes no file of the program");
}

hdx_status hdx_following_open(hdx_following *self, const hdx_repair_facts *facts, hdx_error *err)
{
    const hdx_env *env = facts->profile_outline->env;
    *self = (hdx_following){.facts = facts};
    if (!facts->patch)
        return HDX_OK;
    self->next_functions = hdx_new_array(env, uint32_t, facts->profile_outline->functions.count);
    if (!self->next_functions)
        return hdx_fail_memory(err);
    HDX_TRY(list_profiled_sources(self, err));
    HDX_TRY(list_built_sources(self, err));
    const hdx_sources sources = {&self->paths, (uint32_t)self->first_functions.count, gain_of,
                                 self};
    self->files = hdx_new_array(env, const hdx_patched_file *, hdx_set_count(&self->paths));
    self->fits = hdx_new_array(env, bool, hdx_set_count(&self->paths));
    if (!self->files || !self->fits)
        return hdx_fail_memory(err);
    hdx_rooting rooting;
    HDX_TRY(hdx_find_root(facts->patch, &sources, self->files, &rooting, err));
    judge(self, rooting);
    return HDX_OK;
}

const hdx_patched_file *hdx_patched_source(const hdx_following *self, const char *path,
                                           bool *is_followed)
{
    char room[HDX_MAX_PATH];
    const uint32_t id =
        self->files ? hdx_set_find(&self->paths, room, copy_tidy(path, room)) : HDX_NO_ID;
    *is_followed = id != HDX_NO_ID && self->fits[id];
    return id == HDX_NO_ID ? NULL : self->files[id];
}

const hdx_line_map *hdx_lines_between(const hdx_following *self, const hdx_outline_function *old,
                                      const hdx_outline_function *new)
{
    bool is_followed;
    const hdx_patched_file *file = hdx_patched_source(self, hdx_file_of(old), &is_followed);
    return is_followed && is_placed(old) && new->symbol.line &&
                   strcmp(hdx_base_name(hdx_patch_path(self->facts->patch, file->new_path)),
                          hdx_base_name(hdx_file_of(new))) == 0
               ? &file->lines
               : NULL;
}
