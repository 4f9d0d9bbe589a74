#include "repair/patch.h"

#include "base/text.h"

#include <ctype.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>

enum {
    WINDOW_SIZE = 1 << 16,
    MAX_LINE_NUMBER = 1 << 30
};

typedef struct reading {
    hdx_patch *patch;
    hdx_lines lines;
    const char *name;
    bool has_text, has_header;
    uint32_t old_line, new_line, old_left, new_left; /* of the hunk at hand */
    char room[2 * PATH_MAX];
} reading;

void hdx_patch_free(hdx_patch *patch)
{
    hdx_set_free(patch->env, &patch->paths);
    hdx_vec_free(patch->env, &patch->files);
    hdx_vec_free(patch->env, &patch->stretches);
}

static hdx_status refuse(const reading *self, const char *problem, hdx_error *err)
{
    (void)hdx_fail(err, HDX_ERR_FORMAT, self->name, "line %" PRIu64 ": %s", self->lines.number,
                   problem);
    hdx_error_hint(err, "give the output of git diff or diff -ru, without colours");
    return HDX_ERR_FORMAT;
}

/* A date may follow a tab. git quotes a path with unusual bytes, as C does. */
static void clean_path(char *path)
{
    char *out = path;
    if (*path != '"') {
        size_t length = strcspn(path, "\t");
        while (length && path[length - 1] == ' ')
            length--;
        path[length] = '\0';
        return;
    }
    for (path++; *path && *path != '"'; path++) {
        if (*path == '\\' && strspn(path + 1, "01234567") >= 3) {
            *out++ = (char)((path[1] - '0') << 6 | (path[2] - '0') << 3 | (path[3] - '0'));
            path += 3;
        } else {
            path += *path == '\\' && path[1];
            *out++ = *path;
        }
    }
    *out = '\0';
}

static hdx_status begin_file(reading *self, char *path, hdx_error *err)
{
    hdx_patch *patch = self->patch;
    hdx_patched_file file = {0, patch->stretches.count, patch->stretches.count};
    clean_path(path);
    HDX_TRY(hdx_set_add(patch->env, &patch->paths, path, strlen(path) + 1, &file.old_path, err));
    self->old_line = 0;
    return hdx_vec_push(patch->env, &patch->files, file, err);
}

static hdx_status add_stretch(reading *self, uint32_t new_line, hdx_error *err)
{
    hdx_patch *patch = self->patch;
    hdx_patched_file *file = &patch->files.items[patch->files.count - 1];
    if (file->end_stretch > file->first_stretch &&
        patch->stretches.items[file->end_stretch - 1].line == self->old_line)
        patch->stretches.count = --file->end_stretch;
    const hdx_stretch stretch = {self->old_line, new_line};
    HDX_TRY(hdx_vec_push(patch->env, &patch->stretches, stretch, err));
    file->end_stretch++;
    return HDX_OK;
}

/* " -12,3". An empty range names the line before it. */
static bool scan_range(char **text, char sign, uint32_t *line, uint32_t *count)
{
    if ((*text)[0] != ' ' || (*text)[1] != sign || !isdigit((unsigned char)(*text)[2]))
        return false;
    const unsigned long start = strtoul(*text + 2, text, 10);
    const unsigned long length = **text == ',' ? strtoul(*text + 1, text, 10) : 1;
    *line = (uint32_t)start + (length == 0);
    *count = (uint32_t)length;
    return start < MAX_LINE_NUMBER && length < MAX_LINE_NUMBER && *line;
}

static hdx_status begin_hunk(reading *self, char *text, hdx_error *err)
{
    const uint32_t last_line = self->old_line;
    if (!scan_range(&text, '-', &self->old_line, &self->old_left) ||
        !scan_range(&text, '+', &self->new_line, &self->new_left))
        return refuse(self, "this is not the head of a hunk of a unified diff", err);
    if (self->patch->files.count == 0 || self->old_line < last_line)
        return refuse(self, "this hunk is out of order, or belongs to no file", err);
    return HDX_OK;
}

/* An editor may have taken the blank off an empty line. */
static hdx_status read_hunk_line(reading *self, char sign, hdx_error *err)
{
    const bool is_old = sign != '+', is_new = sign != '-';
    if (sign == '\\')
        return HDX_OK;
    if ((sign && !strchr(" +-", sign)) || (is_old && !self->old_left) ||
        (is_new && !self->new_left))
        return refuse(self, "a hunk has other lines than its head counts", err);
    if (!is_new)
        HDX_TRY(add_stretch(self, 0, err));
    self->old_line += is_old;
    self->old_left -= is_old;
    self->new_line += is_new;
    self->new_left -= is_new;
    return is_old && is_new ? HDX_OK : add_stretch(self, self->new_line, err);
}

/* Whatever stands between hunks is passed over: a commit's message, modes, binary files. */
static hdx_status read_line(reading *self, char *line, hdx_error *err)
{
    static const char *const headers[] = {"diff ", "Binary files ", "Only in ", "--- "};
    if (self->old_left || self->new_left)
        return read_hunk_line(self, line[0], err);
    self->has_text |= line[strspn(line, " \t")] != '\0';
    for (size_t i = 0; i < HDX_COUNT_OF(headers); i++)
        self->has_header |= hdx_begins_with(line, headers[i]);
    if (hdx_begins_with(line, "***************"))
        return refuse(self, "this is a context diff, and not a unified one", err);
    if (hdx_begins_with(line, "--- "))
        return begin_file(self, line + strlen("--- "), err);
    return hdx_begins_with(line, "@@") ? begin_hunk(self, line + strlen("@@"), err) : HDX_OK;
}

static hdx_status read_lines(reading *self, hdx_error *err)
{
    for (char *line; (line = hdx_next_line(&self->lines, self->room, sizeof self->room));)
        HDX_TRY(read_line(self, line, err));
    HDX_TRY(hdx_scan_check(&self->lines.in, "diff", err));
    if (self->old_left || self->new_left)
        return refuse(self, "the diff ends within a hunk", err);
    return self->has_text && !self->has_header ? refuse(self, "this is no unified diff", err)
                                               : HDX_OK;
}

hdx_status hdx_patch_read(hdx_patch *patch, const hdx_file *file, hdx_error *err)
{
    reading self = {.patch = patch,
                    .lines =
                        hdx_lines_of(hdx_scan_file(patch->env, file, 0, file->size, WINDOW_SIZE)),
                    .name = file->name};
    self.lines.keeps_blanks = true;
    const hdx_status status = read_lines(&self, err);
    hdx_scan_close(&self.lines.in);
    return status;
}

/* The number of whole names with which both end. */
static size_t common_end(const char *a, const char *b)
{
    size_t names = 0;
    for (size_t i = strlen(a), k = strlen(b); i && k && a[i - 1] == b[k - 1];) {
        i--, k--;
        names += a[i] != '/' && (!i || a[i - 1] == '/') && (!k || b[k - 1] == '/');
    }
    return names;
}

const hdx_patched_file *hdx_patch_find(const hdx_patch *patch, const char *path)
{
    const hdx_patched_file *best = NULL;
    size_t longest = 0;
    for (size_t i = 0; i < patch->files.count; i++) {
        const hdx_patched_file *file = &patch->files.items[i];
        const size_t length =
            common_end(path, (const char *)hdx_set_member(&patch->paths, file->old_path).data);
        if (length && length >= longest)
            best = length > longest ? file : NULL;
        longest = HDX_MAX(longest, length);
    }
    return best;
}

uint32_t hdx_patch_line(const hdx_patch *patch, const hdx_patched_file *file, uint32_t line)
{
    size_t low = file ? file->first_stretch : 0;
    for (size_t high = file ? file->end_stretch : 0; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (patch->stretches.items[middle].line <= line)
            low = middle + 1;
        else
            high = middle;
    }
    if (!file || low == file->first_stretch)
        return line;
    const hdx_stretch *stretch = &patch->stretches.items[low - 1];
    return stretch->new_line ? stretch->new_line + (line - stretch->line) : 0;
}

bool hdx_patch_kept(const hdx_patch *patch, const hdx_patched_file *file, uint32_t new_line)
{
    hdx_stretch last = {1, 1};
    for (size_t i = file ? file->first_stretch : 0; file && i < file->end_stretch; i++) {
        const hdx_stretch next = patch->stretches.items[i];
        if (last.new_line && new_line - last.new_line < next.line - last.line)
            return true;
        last = next;
    }
    return last.new_line && new_line >= last.new_line;
}
