/* Pairs the places where a profile's function calls with those of a function of the build. */
#pragma once

#include "repair/outline.h"

typedef struct hdx_position {
    uint32_t line_offset, column;
} hdx_position;

/* One place of the old function, with all its calls. */
typedef struct hdx_spot {
    hdx_position old, new;
    const hdx_outline_call *calls;
    size_t call_count;
    bool is_found;  /* `new` holds */
    bool is_named;  /* by a call with the same label */
    bool is_pinned; /* by the caller, before aligning */
} hdx_spot;

/* `(hdx_alignment){.profile = ..., .build = ...}` is an empty one. It can be used again. */
typedef struct hdx_alignment {
    const hdx_outline *profile, *build;
    HDX_VEC(hdx_spot) spots;
    HDX_VEC(struct hdx_pairing) pairings;
} hdx_alignment;

void hdx_alignment_free(hdx_alignment *alignment);

/* Lists the spots of `old`, none of them found. */
hdx_status hdx_list_spots(hdx_alignment *self, const hdx_outline_function *old, hdx_error *err);

/* Whether `new` calls at a spot's old position what it cannot have called there. */
bool hdx_is_contradicted(const hdx_alignment *self, const hdx_spot *spot,
                         const hdx_outline_function *new);

/* Finds each spot that has the same partner in all of the best pairings. These keep the order of
   the calls, and are the better for equal labels, equal columns and equal distances. */
hdx_status hdx_align(hdx_alignment *self, const hdx_outline_function *new, hdx_error *err);

static inline hdx_position hdx_position_of(const hdx_outline_call *call)
{
    return (hdx_position){call->line_offset, call->column};
}

static inline int hdx_compare_positions(hdx_position a, hdx_position b)
{
    return a.line_offset != b.line_offset ? HDX_ORDER(a.line_offset, b.line_offset)
                                          : HDX_ORDER(a.column, b.column);
}

/* The calls of `function` at a position; `*count` may be 0. */
const hdx_outline_call *hdx_calls_at(const hdx_outline *outline,
                                     const hdx_outline_function *function, hdx_position position,
                                     size_t *count);
