#include "repair/patch.h"

#include "base/text.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum {
    WINDOW_SIZE = 1 << 16,
    LINE_ROOM = 1 << 13,
    MAX_TEXT_LENGTH = 400, /* comparing two lines takes the square */
    MAX_LINE_NUMBER = 1 << 30,
    BLOB_DIGITS = 7
};

/* The part of a patch that is about one file. */
typedef struct section {
    uint32_t file; /* or HDX_NO_ID, before its paths are known */
    bool is_named; /* by git, as renamed or copied */
    uint32_t blobs[2];
} section;

typedef struct reading {
    hdx_patch *patch;
    hdx_lines lines;
    const char *name;
    bool has_text, has_header, is_context_diff, is_in_git_header;
    bool follows_old_path, is_after_hunk; /* about the line before */
    hdx_u32_vec holders;                  /* the file that has each path by now, or HDX_NO_ID */
    section section;
    hdx_line_edits edits;                  /* of the section */
    uint32_t old_line, old_left, new_left; /* of the hunk at hand */
    char room[LINE_ROOM], old_path[LINE_ROOM];
} reading;

void hdx_patch_free(hdx_patch *patch)
{
    for (size_t i = 0; i < patch->files.count; i++)
        hdx_line_map_free(patch->env, &patch->files.items[i].lines);
    hdx_set_free(patch->env, &patch->paths);
    hdx_set_free(patch->env, &patch->texts);
    hdx_vec_free(patch->env, &patch->files);
}

static hdx_status refuse(const reading *self, const char *problem, hdx_error *err)
{
    (void)hdx_fail(err, HDX_ERR_FORMAT, self->name, "line %" PRIu64 ": %s", self->lines.number,
                   problem);
    hdx_error_hint(err,
                   "give the output of git diff, git format-patch or diff -ru, without colours");
    return HDX_ERR_FORMAT;
}

void hdx_tidy_path(char *path)
{
    char *const start = path + (*path == '/'), *out = start;
    for (const char *name = start; *name; name += strspn(name, "/")) {
        const size_t length = strcspn(name, "/");
        if (length == 2 && hdx_begins_with(name, "..")) {
            while (out > start && out[-1] != '/')
                out--;
            out -= out > start;
        } else if (length > 1 || (length && *name != '.')) {
            if (out > start)
                *out++ = '/';
            memmove(out, name, length);
            out += length;
        }
        name += length;
    }
    *out = '\0';
}

size_t hdx_common_end(const char *a, const char *b)
{
    size_t common = 0;
    for (size_t i = strlen(a), k = strlen(b), length = 1; i && k && a[i - 1] == b[k - 1];
         i--, k--, length++)
        if ((i == 1 || a[i - 2] == '/') && (k == 1 || b[k - 2] == '/'))
            common = length;
    return common;
}

/* git quotes a path with unusual bytes, as C does. */
static void unquote(char *path)
{
    static const char letters[] = "abtnvfr";
    char *out = path;
    for (path++; *path && *path != '"'; path++) {
        const bool is_escape = *path == '\\' && path[1];
        path += is_escape;
        const char *letter = is_escape ? strchr(letters, *path) : NULL;
        if (is_escape && strspn(path, "01234567") >= 3) {
            *out++ = (char)((path[0] - '0') << 6 | (path[1] - '0') << 3 | (path[2] - '0'));
            path += 2;
        } else {
            *out++ = letter ? (char)('\a' + (letter - letters)) : *path;
        }
    }
    *out = '\0';
}

/* A date may follow a tab. */
static char *clean_path(char *path)
{
    path[strcspn(path, "\t")] = '\0';
    path = hdx_trim(path);
    if (*path == '"')
        unquote(path);
    hdx_tidy_path(path);
    return path;
}

/* Of a file that is new or gone, git's one-letter prefix is cut. Otherwise the path is the whole
   names with which both end, or the shorter one if there are none, as of "a.c.orig" and "a.c". */
static const char *path_of_both(const char *old, const char *new)
{
    const bool is_new = strcmp(old, "/dev/null") == 0;
    if (is_new || strcmp(new, "/dev/null") == 0) {
        const char *only = is_new ? new : old;
        return only[0] && only[1] == '/' ? only + 2 : only;
    }
    const size_t common = hdx_common_end(old, new);
    if (common)
        return old + strlen(old) - common;
    return strlen(old) < strlen(new) ? old : new;
}

static hdx_status add_path(reading *self, const char *path, uint32_t *id, hdx_error *err)
{
    hdx_patch *patch = self->patch;
    HDX_TRY(hdx_set_add(patch->env, &patch->paths, path, strlen(path) + 1, id, err));
    return *id < self->holders.count ? HDX_OK
                                     : hdx_vec_push(patch->env, &self->holders, HDX_NO_ID, err);
}

/* The section is about the file that has `from` by now, which then has `to`. */
static hdx_status find_file(reading *self, const char *from, const char *to, hdx_error *err)
{
    hdx_patch *patch = self->patch;
    const uint32_t known_paths = hdx_set_count(&patch->paths);
    uint32_t old, new;
    HDX_TRY(add_path(self, from, &old, err));
    HDX_TRY(add_path(self, to, &new, err));
    uint32_t *file = &self->section.file, *holders = self->holders.items;
    *file = holders[old];
    if (*file == HDX_NO_ID) {
        const hdx_patched_file first = {
            .old_path = old, .is_new = old < known_paths, .lines.texts = &patch->texts};
        *file = (uint32_t)patch->files.count;
        HDX_TRY(hdx_vec_push(patch->env, &patch->files, first, err));
    }
    holders[old] = HDX_NO_ID;
    holders[new] = *file;
    patch->files.items[*file].new_path = new;
    return HDX_OK;
}

static hdx_status end_section(reading *self, hdx_error *err)
{
    const section ended = self->section;
    self->section = (section){.file = HDX_NO_ID};
    if (ended.file == HDX_NO_ID)
        return HDX_OK;
    hdx_patched_file *file = &self->patch->files.items[ended.file];
    if (ended.blobs[1] && ended.blobs[1] == file->blobs[0] && ended.blobs[0] != file->blobs[1])
        return refuse(self, "the patches before this line come newest first, as in git log", err);
    memcpy(file->blobs, ended.blobs, sizeof file->blobs);
    if (!hdx_sort_edits(&self->edits))
        return refuse(self, "two hunks before this line take out the same line", err);
    const hdx_status status = hdx_line_map_edit(self->patch->env, &file->lines, &self->edits, err);
    self->edits.count = 0;
    return status;
}

/* After a "rename to" the file is known already. */
static hdx_status read_new_path(reading *self, char *text, hdx_error *err)
{
    self->has_header = self->is_after_hunk = true;
    if (self->edits.count)
        HDX_TRY(end_section(self, err));
    else if (self->section.is_named)
        return HDX_OK;
    const char *path = path_of_both(clean_path(self->old_path), clean_path(text));
    return find_file(self, path, path, err);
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

/* Away from the hunks, "@@" may begin a line of a commit's message. */
static hdx_status begin_hunk(reading *self, char *text, bool is_expected, hdx_error *err)
{
    uint32_t new_line;
    if (scan_range(&text, '-', &self->old_line, &self->old_left) &&
        scan_range(&text, '+', &new_line, &self->new_left)) {
        self->is_after_hunk = true;
        return self->section.file == HDX_NO_ID ? refuse(self, "this hunk belongs to no file", err)
                                               : HDX_OK;
    }
    self->old_left = self->new_left = 0;
    return is_expected ? refuse(self, "this is not the head of a hunk of a unified diff", err)
                       : HDX_OK;
}

/* An editor may have taken the blank off an empty line. */
static hdx_status read_hunk_line(reading *self, char *line, hdx_error *err)
{
    const char sign = line[0];
    const bool is_old = sign != '+', is_new = sign != '-';
    if (sign == '\\')
        return HDX_OK;
    if ((sign && !strchr(" +-", sign)) || (is_old && !self->old_left) ||
        (is_new && !self->new_left))
        return refuse(self, "a hunk has other lines than its head counts", err);
    hdx_line_edit edit = {self->old_line, is_old, (uint32_t)self->edits.count, 0};
    self->old_line += is_old;
    self->old_left -= is_old;
    self->new_left -= is_new;
    if (is_old && is_new)
        return HDX_OK;
    hdx_patch *patch = self->patch;
    char *text = line + 1 + strspn(line + 1, " \t");
    const size_t length = HDX_MIN(strlen(text), (size_t)MAX_TEXT_LENGTH);
    text[length] = '\0';
    HDX_TRY(hdx_set_add(patch->env, &patch->texts, text, length + 1, &edit.text, err));
    return hdx_vec_push(patch->env, &self->edits, edit, err);
}

/* Gives what follows `prefix`, or NULL. */
static char *after(char *line, const char *prefix)
{
    return hdx_begins_with(line, prefix) ? line + strlen(prefix) : NULL;
}

/* "1a2b3c4..5d6e7f8 100644" */
static void read_blobs(section *into, char *text)
{
    char *const ids[] = {text, strstr(text, "..")};
    for (size_t i = 0; ids[1] && i < HDX_COUNT_OF(ids); i++) {
        char digits[BLOB_DIGITS + 1] = "";
        strncat(digits, ids[i] + 2 * i, BLOB_DIGITS);
        into->blobs[i] = (uint32_t)strtoul(digits, NULL, 16);
    }
}

/* What git tells of a file between "diff --git" and its paths. A copy is a file of its own. */
static hdx_status read_git_header(reading *self, char *line, hdx_error *err)
{
    char *text;
    if ((text = after(line, "index ")))
        read_blobs(&self->section, text);
    if ((text = after(line, "rename from ")))
        memcpy(self->old_path, text, strlen(text) + 1);
    const bool is_renamed = (text = after(line, "rename to ")) != NULL;
    if (!is_renamed && !(text = after(line, "copy to ")))
        return HDX_OK;
    text = clean_path(text);
    self->section.is_named = true;
    return find_file(self, is_renamed ? clean_path(self->old_path) : text, text, err);
}

/* Whatever else stands between hunks is passed over: a commit's message, modes, binary files. */
static hdx_status read_line(reading *self, char *line, hdx_error *err)
{
    static const char *const headers[] = {"diff ", "Binary files ", "Only in "};
    if (self->old_left || self->new_left)
        return read_hunk_line(self, line, err);
    line += hdx_begins_with(line, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
    const bool follows_old_path = self->follows_old_path, is_after_hunk = self->is_after_hunk;
    char *text = after(line, "--- ");
    self->follows_old_path = text != NULL;
    self->is_after_hunk = false;
    self->has_text |= line[strspn(line, " \t")] != '\0';
    self->is_context_diff |= strcmp(line, "***************") == 0;
    for (size_t i = 0; i < HDX_COUNT_OF(headers); i++)
        self->has_header |= hdx_begins_with(line, headers[i]);
    if (text)
        memcpy(self->old_path, text, strlen(text) + 1);
    if (follows_old_path && (text = after(line, "+++ ")))
        return read_new_path(self, text, err);
    if ((text = after(line, "@@")))
        return begin_hunk(self, text, is_after_hunk, err);
    if (hdx_begins_with(line, "diff "))
        HDX_TRY(end_section(self, err));
    self->is_in_git_header =
        hdx_begins_with(line, "diff --git ") || (self->is_in_git_header && line[0]);
    return self->is_in_git_header ? read_git_header(self, line, err) : HDX_OK;
}

static hdx_status read_lines(reading *self, hdx_error *err)
{
    for (char *line; (line = hdx_next_line(&self->lines, self->room, sizeof self->room));)
        HDX_TRY(read_line(self, line, err));
    HDX_TRY(hdx_scan_check(&self->lines.in, "diff", err));
    if (self->old_left || self->new_left)
        return refuse(self, "the diff ends within a hunk", err);
    if (self->is_context_diff && !self->patch->files.count)
        return refuse(self, "this is a context diff, and not a unified one", err);
    if (self->has_text && !self->has_header)
        return refuse(self, "this is no unified diff", err);
    return end_section(self, err);
}

/* As for git, a CR within a line is text. Only in a diff without any LF does it end the lines. */
static void choose_line_ends(reading *self)
{
    hdx_lines *lines = &self->lines;
    lines->keeps_blanks = lines->keeps_returns = true;
    (void)hdx_next_line(lines, self->room, sizeof self->room);
    lines->keeps_returns = lines->was_ended;
    lines->number = 0;
    hdx_scan_seek(&lines->in, lines->in.first);
}

hdx_status hdx_patch_read(hdx_patch *patch, const hdx_file *file, hdx_error *err)
{
    reading self = {.patch = patch,
                    .lines =
                        hdx_lines_of(hdx_scan_file(patch->env, file, 0, file->size, WINDOW_SIZE)),
                    .name = file->name,
                    .section.file = HDX_NO_ID};
    choose_line_ends(&self);
    const hdx_status status = read_lines(&self, err);
    for (size_t i = 0; i < patch->files.count && status == HDX_OK; i++)
        hdx_line_map_finish(&patch->files.items[i].lines);
    hdx_vec_free(patch->env, &self.holders);
    hdx_vec_free(patch->env, &self.edits);
    hdx_scan_close(&self.lines.in);
    return status;
}
