/* What all runs of one binary have in common: which function each counter belongs to. Working that
   out takes far longer than adding a run's counters, so it is done once. Once it is read, a layout
   never changes, and threads may share it. */
#pragma once

#include "binary/binaries.h"
#include "counters/raw/names.h"
#include "spool/spool.h"

/* A function, by its GUID, at an address or at an offset in the counters. */
typedef struct hdx_profraw_mark {
    uint64_t place, guid;
} hdx_profraw_mark;

int hdx_profraw_compare_marks(const void *left, const void *right);

typedef struct hdx_profraw_site_counts {
    uint32_t of[HDX_PGO_VALUE_KINDS];
} hdx_profraw_site_counts;

/* Set the first three members, and zero the rest. */
typedef struct hdx_profraw_layout {
    const hdx_env *env;
    hdx_spool *spool;
    bool is_bare; /* it reads no names, and its records get no sites: memory then stays small */

    hdx_tape entries; /* they are only ever read in order */
    size_t phase;     /* the bytes before the first counter: 7 on Windows, after its marker */

    HDX_VEC(hdx_profraw_site_counts) valued; /* of the functions that have value sites */
    size_t site_count;
    size_t skipped_values;                /* how many such functions a bare layout has */
    HDX_VEC(hdx_profraw_mark) addresses;  /* of functions, from that of the first; ascending */
    HDX_VEC(hdx_profraw_mark) timestamps; /* for temporal traces; ascending */
    hdx_set vtable_names;
} hdx_profraw_layout;

/* Checks the records against the sections, and hands the names to `names`. `binaries` is for a
   profile that leaves its records there. After any result, the layout is to be freed. */
hdx_status hdx_profraw_layout_read(hdx_profraw_layout *layout, const hdx_profraw_profile *profile,
                                   const hdx_binaries *binaries, hdx_profraw_names *names,
                                   hdx_error *err);

void hdx_profraw_layout_free(hdx_profraw_layout *layout);

/* The memory that it holds. */
size_t hdx_profraw_layout_size(const hdx_profraw_layout *layout);

/* A function of a layout. The record has all but its name and its vectors. */
typedef struct hdx_profraw_entry {
    hdx_pgo_record record;
    unsigned flags;
    uint64_t first_counter; /* its number in the section */
    uint64_t bitmap_at;
} hdx_profraw_entry;

typedef hdx_status (*hdx_profraw_entry_fn)(void *context, hdx_profraw_entry *entry, hdx_error *err);

/* In the order of the records. */
hdx_status hdx_profraw_visit_entries(const hdx_profraw_layout *layout, hdx_profraw_entry_fn visit,
                                     void *context, hdx_error *err);
