/* Pairs the places where a profile's function calls with those of a function of the build. */
#pragma once

#include "repair/line_map.h"
#include "repair/outline.h"

typedef struct hdx_position {
    uint32_t line_offset, column;
} hdx_position;

/* The calls of a function at one position. */
typedef struct hdx_calls {
    const hdx_outline_call *items;
    size_t count;
    uint64_t size; /* that all of them allocate, or 0 */
} hdx_calls;

/* What a call has in common with one of the build. A greater sum is the better evidence. */
enum {
    HDX_SAME_COLUMN = 1,
    HDX_SAME_CALLEE = 2,
    HDX_SAME_SIZE = 4,
    HDX_SAME_TEXT = 8,
    HDX_SAME_LINE = 16 /* the diff leaves it alone */
};

/* One place of the old function, with all its calls. */
typedef struct hdx_spot {
    hdx_position old, new;
    hdx_calls calls;
    uint8_t evidence; /* for `new`; 0 if it is not found */
    uint8_t classes;  /* as in repair/classes.h */
    bool is_pinned;   /* to `new` by the caller, whether or not the build calls there */
} hdx_spot;

/* A position that a spot may have gone to. */
typedef struct hdx_pairing {
    uint32_t spot;
    hdx_position new;
    uint8_t evidence;
    int64_t before, after; /* the best scores of those that end, or begin, with it */
} hdx_pairing;

/* `(hdx_alignment){.profile = ..., .build = ...}` is an empty one. It can be used again. */
typedef struct hdx_alignment {
    const hdx_outline *profile, *build;
    const hdx_outline_function *old, *new;
    const hdx_line_map *lines; /* of the file that has both, if a diff tells of it */
    bool is_in_place;          /* by `lines`, the new function is where the old one was */
    HDX_VEC(hdx_spot) spots;
    HDX_VEC(hdx_pairing) pairings;
    bool has_too_many; /* pairings to list */
} hdx_alignment;

void hdx_alignment_free(hdx_alignment *alignment);

/* Lists the spots of `old`, none of them found. */
hdx_status hdx_list_spots(hdx_alignment *self, const hdx_outline_function *old,
                          const hdx_outline_function *new, hdx_error *err);

/* Whether the build calls another function at a spot's old position. */
bool hdx_is_displaced(const hdx_alignment *self, const hdx_spot *spot);

/* Whether the build or the diff shows that a spot is no longer at its old position. */
bool hdx_is_contradicted(const hdx_alignment *self, const hdx_spot *spot);

hdx_status hdx_list_pairings(hdx_alignment *self, hdx_error *err);

/* These two find spots, once the pairings are listed. The first takes them to be where they were.
   The second finds each that has better evidence than any rival, or the same partner in all of the
   best alignments. These keep the order of the calls, and are the better for equal distances. */
void hdx_keep_spots(hdx_alignment *self);
void hdx_align(hdx_alignment *self);

/* Whether a pairing is for the spot or for its new position, with evidence as good. */
bool hdx_could_replace(const hdx_alignment *self, const hdx_pairing *pair, const hdx_spot *spot);

/* Whether only its order or its position tells a spot that was found from a call of another class,
   or from one that the profile has not seen; or whether a cold hint would rest on a line that is
   merely alike. */
bool hdx_is_doubtful(const hdx_alignment *self, const hdx_spot *spot);

static inline hdx_position hdx_position_of(const hdx_outline_call *call)
{
    return (hdx_position){call->line_offset, call->column};
}

static inline int hdx_compare_positions(hdx_position a, hdx_position b)
{
    return a.line_offset != b.line_offset ? HDX_ORDER(a.line_offset, b.line_offset)
                                          : HDX_ORDER(a.column, b.column);
}

/* There may be none. */
hdx_calls hdx_calls_at(const hdx_outline *outline, const hdx_outline_function *function,
                       hdx_position position);
