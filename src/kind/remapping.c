#include "kind/remapping.h"

#include "base/guid.h"
#include "base/limits.h"
#include "base/text.h"

#include <inttypes.h>

#define BLANKS " \t"

enum {
    WINDOW_SIZE = 64 * HDX_KIB,
    MAX_LINE_SIZE = 2 * HDX_MAX_NAME_LENGTH
};

static hdx_status add_renaming(const hdx_env *env, hdx_remapping *self, const hdx_lines *lines,
                               char *old, hdx_error *err)
{
    char *gap = old + strcspn(old, BLANKS), *new = gap + strspn(gap, BLANKS);
    if (lines->was_cut || lines->has_nul || !*new || new[strcspn(new, BLANKS)])
        return hdx_fail(err, HDX_ERR_CORRUPT, lines->in.name,
                        "line %" PRIu64 ": expected an old name, a space and a new name",
                        lines->number);
    *gap = '\0';
    uint32_t from, to;
    HDX_TRY(hdx_set_add(env, &self->new_names, new, strlen(new) + 1, &to, err));
    if (to == self->new_guids.count)
        HDX_TRY(hdx_vec_push(env, &self->new_guids, hdx_hash_text(new), err));
    const uint64_t guid = hdx_hash_text(old);
    HDX_TRY(hdx_set_add(env, &self->old_guids, &guid, sizeof guid, &from, err));
    if (from == self->successors.count)
        return hdx_vec_push(env, &self->successors, to, err);
    if (self->successors.items[from] == to)
        return HDX_OK;
    return hdx_fail(err, HDX_ERR_CORRUPT, lines->in.name,
                    "line %" PRIu64 ": %.200s already has another new name", lines->number, old);
}

static hdx_status read_renamings(const hdx_env *env, hdx_remapping *self, const hdx_file *file,
                                 hdx_error *err)
{
    char *room = hdx_alloc(env, MAX_LINE_SIZE);
    if (!room)
        return hdx_fail_memory(err);
    hdx_lines lines = hdx_lines_of(hdx_scan_file(env, file, 0, file->size, WINDOW_SIZE));
    hdx_status status = HDX_OK;
    for (char *line; status == HDX_OK && (line = hdx_next_line(&lines, room, MAX_LINE_SIZE));)
        if (line[0] && line[0] != '#')
            status = add_renaming(env, self, &lines, line, err);
    hdx_scan_close(&lines.in);
    hdx_free(env, room);
    return status == HDX_OK ? hdx_scan_check(&lines.in, NULL, err) : status;
}

hdx_status hdx_remapping_read(const hdx_env *env, const char *path, hdx_remapping *remapping,
                              hdx_error *err)
{
    *remapping = (hdx_remapping){0};
    if (!path || !path[0])
        return HDX_OK;
    hdx_file file;
    HDX_TRY(hdx_file_open(env, path, &file, err));
    const hdx_status status = read_renamings(env, remapping, &file, err);
    hdx_file_close(env, &file);
    return status;
}

void hdx_remapping_free(const hdx_env *env, hdx_remapping *remapping)
{
    hdx_set_free(env, &remapping->old_guids);
    hdx_set_free(env, &remapping->new_names);
    hdx_vec_free(env, &remapping->new_guids);
    hdx_vec_free(env, &remapping->successors);
}

const char *hdx_remap_name(const hdx_remapping *remapping, uint64_t *guid)
{
    const uint32_t old = hdx_set_find(&remapping->old_guids, guid, sizeof *guid);
    if (old == HDX_NO_ID)
        return NULL;
    const uint32_t successor = remapping->successors.items[old];
    *guid = remapping->new_guids.items[successor];
    return (const char *)hdx_set_member(&remapping->new_names, successor).data;
}
