/* What edits have made of the lines of one file. Lines count from 1. */
#pragma once

#include "base/set.h"

/* One line that is taken out, or put in before `line`. */
typedef struct hdx_line_edit {
    uint32_t line;
    uint32_t is_removal;
    uint32_t order; /* among the edits of a patch */
    uint32_t text;  /* a member of the map's `texts`, with its NUL */
} hdx_line_edit;

typedef HDX_VEC(hdx_line_edit) hdx_line_edits;
typedef HDX_VEC(struct hdx_stretch) hdx_stretches;

/* `(hdx_line_map){.texts = ...}` is one without edits. */
typedef struct hdx_line_map {
    const hdx_set *texts;
    hdx_stretches stretches; /* they make up the new file */
    hdx_line_edits removals; /* of the old file's lines */
} hdx_line_map;

void hdx_line_map_free(const hdx_env *env, hdx_line_map *map);

/* Sorts the edits of one patch, and tells whether it takes no line out twice. */
bool hdx_sort_edits(hdx_line_edits *edits);

/* Applies sorted edits to the file as the earlier ones have left it. */
hdx_status hdx_line_map_edit(const hdx_env *env, hdx_line_map *map, const hdx_line_edits *edits,
                             hdx_error *err);

/* After the last edit, and before what follows. */
void hdx_line_map_finish(hdx_line_map *map);

/* The new number of a line, or 0 if it was taken out. */
uint32_t hdx_line_after(const hdx_line_map *map, uint32_t old_line);

typedef enum hdx_kinship {
    HDX_LINES_UNKNOWN, /* one of them was left alone, so its text is not known */
    HDX_LINES_DIFFER,
    HDX_LINES_ALIKE,     /* the new one lacks at most one word, or has no other words */
    HDX_LINES_REWRITTEN, /* they are alike, and between the same lines that were left alone */
    HDX_LINES_EQUAL      /* but for blanks */
} hdx_kinship;

/* Compares a line that was taken out with one that was put in. */
hdx_kinship hdx_kinship_of(const hdx_line_map *map, uint32_t old_line, uint32_t new_line);
