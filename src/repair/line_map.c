#include "repair/line_map.h"

#include <ctype.h>
#include <stdlib.h>

#define ENDLESS UINT32_MAX

/* Lines that were left alone, or one that was put in. The last stretch has no end. */
typedef struct hdx_stretch {
    uint64_t old_line; /* of one that was put in: the line after the last that was left alone */
    uint64_t new_line;
    uint32_t count;
    uint32_t text; /* HDX_NO_ID if they were left alone */
} stretch;

typedef struct editing {
    const hdx_env *env;
    hdx_line_map *map;
    stretch *next; /* of the file before this patch; it is used up from its front */
    uint32_t line; /* at which that begins */
    hdx_stretches made;
} editing;

void hdx_line_map_free(const hdx_env *env, hdx_line_map *map)
{
    hdx_vec_free(env, &map->stretches);
    hdx_vec_free(env, &map->removals);
}

static int compare_edits(const void *first, const void *second)
{
    const hdx_line_edit *a = first, *b = second;
    if (a->line != b->line)
        return HDX_ORDER(a->line, b->line);
    return a->is_removal != b->is_removal ? HDX_ORDER(a->is_removal, b->is_removal)
                                          : HDX_ORDER(a->order, b->order);
}

bool hdx_sort_edits(hdx_line_edits *edits)
{
    hdx_vec_sort(edits, compare_edits);
    for (size_t i = 1; i < edits->count; i++)
        if (edits->items[i - 1].is_removal && edits->items[i - 1].line == edits->items[i].line)
            return false;
    return true;
}

/* Gives at most `most` lines off the front. */
static stretch take(editing *self, uint32_t most)
{
    stretch taken = *self->next;
    taken.count = HDX_MIN(taken.count, most);
    self->line += taken.count;
    self->next->old_line += taken.count;
    if (self->next->count != ENDLESS && (self->next->count -= taken.count) == 0)
        self->next++;
    return taken;
}

static hdx_status apply(editing *self, hdx_line_edit edit, hdx_error *err)
{
    while (self->line < edit.line)
        HDX_TRY(hdx_vec_push(self->env, &self->made, take(self, edit.line - self->line), err));
    if (!edit.is_removal)
        return hdx_vec_push(self->env, &self->made, ((stretch){0, 0, 1, edit.text}), err);
    const stretch gone = take(self, 1);
    edit.line = (uint32_t)gone.old_line;
    return gone.text == HDX_NO_ID && gone.old_line == edit.line
               ? hdx_vec_push(self->env, &self->map->removals, edit, err)
               : HDX_OK;
}

static hdx_status apply_all(editing *self, const hdx_line_edits *edits, hdx_error *err)
{
    for (size_t i = 0; i < edits->count; i++)
        HDX_TRY(apply(self, edits->items[i], err));
    do
        HDX_TRY(hdx_vec_push(self->env, &self->made, *self->next, err));
    while (self->next++->count != ENDLESS);
    return HDX_OK;
}

hdx_status hdx_line_map_edit(const hdx_env *env, hdx_line_map *map, const hdx_line_edits *edits,
                             hdx_error *err)
{
    stretch whole = {1, 1, ENDLESS, HDX_NO_ID};
    editing self = {env, map, map->stretches.count ? map->stretches.items : &whole, 1, {0}};
    const hdx_status status = apply_all(&self, edits, err);
    hdx_vec_free(env, &map->stretches);
    map->stretches = self.made;
    return status;
}

void hdx_line_map_finish(hdx_line_map *map)
{
    uint64_t old_line = 1, new_line = 1;
    for (size_t i = 0; i < map->stretches.count; i++) {
        stretch *each = &map->stretches.items[i];
        if (each->text == HDX_NO_ID)
            old_line = each->old_line + each->count;
        else
            each->old_line = old_line;
        each->new_line = new_line;
        new_line += each->count;
    }
    hdx_vec_sort(&map->removals, compare_edits);
}

/* The last stretch that begins at or before a line, or NULL. */
static const stretch *stretch_at(const hdx_line_map *map, uint32_t line, bool is_new)
{
    const stretch *all = map->stretches.items;
    const size_t count = all ? hdx_count_up_to(is_new ? &all->new_line : &all->old_line,
                                               map->stretches.count, sizeof *all, line)
                             : 0;
    return count ? &all[count - 1] : NULL;
}

uint32_t hdx_line_after(const hdx_line_map *map, uint32_t old_line)
{
    const stretch *at = stretch_at(map, old_line, false);
    if (!map->stretches.count)
        return old_line;
    return at && at->text == HDX_NO_ID && old_line - at->old_line < at->count
               ? (uint32_t)(at->new_line + old_line - at->old_line)
               : 0;
}

static int compare_lines(const void *line, const void *edit)
{
    return HDX_ORDER(*(const uint32_t *)line, ((const hdx_line_edit *)edit)->line);
}

static bool is_in_word(char byte)
{
    return isalnum((unsigned char)byte) || byte == '_' || (byte & 0x80);
}

/* Moves `*text` to its next word, and gives the length: 0 at the end. */
static size_t next_word(const char **text)
{
    size_t length = 0;
    while (**text && !is_in_word(**text))
        ++*text;
    while (is_in_word((*text)[length]))
        length++;
    return length;
}

static bool has_word(const char *line, const char *wanted, size_t length)
{
    for (size_t size; (size = next_word(&line)); line += size)
        if (size == length && memcmp(line, wanted, length) == 0)
            return true;
    return false;
}

/* How many different words of `text` are not in `other`: 0, 1, or 2 for more. */
static int count_missing(const char *text, const char *other)
{
    const char *missing = NULL;
    size_t missing_size = 0;
    for (size_t size; (size = next_word(&text)); text += size) {
        if (has_word(other, text, size))
            continue;
        if (missing && (size != missing_size || memcmp(text, missing, size) != 0))
            return 2;
        missing = text;
        missing_size = size;
    }
    return missing != NULL;
}

static bool are_equal_but_for_blanks(const char *a, const char *b)
{
    for (;; a++, b++) {
        a += strspn(a, " \t\r");
        b += strspn(b, " \t\r");
        if (*a != *b || !*a)
            return *a == *b;
    }
}

hdx_kinship hdx_kinship_of(const hdx_line_map *map, uint32_t old_line, uint32_t new_line)
{
    const stretch *added = stretch_at(map, new_line, true);
    const hdx_line_edit *removed =
        map->removals.count ? bsearch(&old_line, map->removals.items, map->removals.count,
                                      sizeof *removed, compare_lines)
                            : NULL;
    if (!removed || !added || added->text == HDX_NO_ID)
        return HDX_LINES_UNKNOWN;
    const char *old = (const char *)hdx_set_member(map->texts, removed->text).data;
    const char *new = (const char *)hdx_set_member(map->texts, added->text).data;
    if (are_equal_but_for_blanks(old, new))
        return HDX_LINES_EQUAL;
    if (count_missing(old, new) > 1 && count_missing(new, old) > 0)
        return HDX_LINES_DIFFER;
    const stretch *before = stretch_at(map, old_line, false);
    return before && before->text != HDX_NO_ID && before->old_line == added->old_line
               ? HDX_LINES_REWRITTEN
               : HDX_LINES_ALIKE;
}
