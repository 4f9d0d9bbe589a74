/* What all runs of one binary have in common: which function each counter belongs to. Working that
   out takes far longer than adding a run's counters, so it is done once and shared.

   A layout is one thread's until it is bound to the store. From then on it never changes. */
#pragma once

#include "counters/raw_header.h"

/* A function's counters in the section, and their place in the store. */
typedef struct hdx_profraw_span {
    uint64_t offset;
    uint32_t count;
    uint32_t function; /* until the layout is bound, its number in `entries` */
} hdx_profraw_span;

/* A function of a layout that is not bound yet. */
typedef struct hdx_profraw_entry {
    hdx_pgo_key key; /* but for the name */
    uint64_t name_hash;
    size_t name; /* an offset in `names` */
} hdx_profraw_entry;

typedef struct hdx_profraw_valued {
    uint32_t function;
    uint32_t site_counts[HDX_PGO_VALUE_KINDS];
} hdx_profraw_valued;

/* A name by its hash, at an address or at an offset in the counters. */
typedef struct hdx_profraw_mark {
    uint64_t place, name_hash;
} hdx_profraw_mark;

int hdx_profraw_compare_marks(const void *left, const void *right);

/* `(hdx_profraw_layout){.names.env = env}` is an empty one. */
typedef struct hdx_profraw_layout {
    HDX_VEC(hdx_profraw_span) counters, bitmaps;
    HDX_VEC(hdx_profraw_valued) valued;   /* the functions that have value sites */
    HDX_VEC(hdx_profraw_mark) addresses;  /* of functions, from that of the first; ascending */
    HDX_VEC(hdx_profraw_mark) timestamps; /* for temporal traces */

    HDX_VEC(hdx_profraw_entry) entries;
    hdx_buffer names, vtable_names;
    bool is_bound;
} hdx_profraw_layout;

void hdx_profraw_layout_free(const hdx_env *env, hdx_profraw_layout *layout);
size_t hdx_profraw_layout_size(const hdx_profraw_layout *layout);

/* A function as a data record or debug info tells of it. */
typedef struct hdx_profraw_function {
    hdx_profraw_entry entry;         /* with a `counter_count` that includes a timestamp */
    uint64_t counters_at, bitmap_at; /* in their sections */
    uint64_t address;                /* as in the layout's `addresses`, plus 1; or 0 */
} hdx_profraw_function;

/* Fails, naming no file, if it does not fit the sections of `profile`. */
hdx_status hdx_profraw_layout_add(const hdx_env *env, hdx_profraw_layout *layout,
                                  const hdx_profraw_profile *profile, hdx_profraw_function function,
                                  hdx_error *err);

/* Adds the functions of the records and names of `profile`. With `is_absolute`, the pointers in the
   records are addresses, and the deltas those of the sections. The errors name no file. */
hdx_status hdx_profraw_layout_read(const hdx_env *env, hdx_profraw_layout *layout,
                                   const hdx_profraw_profile *profile, bool is_absolute,
                                   hdx_error *err);

/* Adds the functions to the store, and frees what only that needed. */
hdx_status hdx_profraw_layout_bind(hdx_profraw_layout *layout, hdx_pgo_store *store,
                                   hdx_error *err);
