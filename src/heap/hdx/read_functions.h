/* Finds an archive's functions, and parses their records and descriptions. */
#pragma once

#include "heap/hdx/read_pager.h"
#include "heap/model/catalog.h"
#include "table/lookup.h"

enum {
    HDX_DESCRIPTION_CELLS = 4 /* the strings of the build id, the name and the file; the line */
};

/* A range of the section that holds the records. */
typedef struct hdx_span {
    uint64_t offset, size;
} hdx_span;

typedef struct hdx_function_item {
    uint64_t guid;
    bool is_record; /* or else it is only described, or named by a frame */
    hdx_span alloc_sites, call_sites;
    uint64_t first_description; /* a row; in version 1, an offset */
    uint64_t description_count;
} hdx_function_item;

/* Made by hdx_function_table_new(), and read from on first use. It needs no freeing. */
typedef struct hdx_function_table {
    hdx_pager *pager;
    uint64_t next_rank; /* of the walk in GUID order */
    uint64_t last_guid;

    /* The hash table of version 1. */
    hdx_table table;
    uint64_t seed;
    bool is_open;
} hdx_function_table;

static inline hdx_function_table hdx_function_table_new(hdx_pager *pager)
{
    return (hdx_function_table){.pager = pager};
}

hdx_status hdx_function_find(hdx_function_table *functions, uint64_t guid, hdx_function_item *item,
                             hdx_error *err);

/* Gives the items in GUID order, then HDX_END. */
hdx_status hdx_function_next(hdx_function_table *functions, hdx_function_item *item,
                             hdx_error *err);

/* Gives HDX_NOT_FOUND past the last one. */
hdx_status hdx_read_description(hdx_pager *pager, const hdx_function_item *item, uint64_t index,
                                hdx_symbol *symbol, hdx_error *err);

hdx_status hdx_check_description(const hdx_pager *pager, hdx_section_kind kind,
                                 const uint64_t cells[HDX_DESCRIPTION_CELLS], hdx_error *err);

/* The sites of one record, one at a time. `(hdx_record_walk){0}` has none. */
typedef struct hdx_record_walk {
    hdx_buffer bytes;
    hdx_scanner alloc_sites, call_sites;
    uint64_t next_context, next_chain; /* the least that can follow */
    hdx_u64_vec callees;               /* of the last call site */
} hdx_record_walk;

hdx_status hdx_record_walk_begin(hdx_record_walk *walk, hdx_pager *pager,
                                 const hdx_function_item *item, hdx_error *err);

/* Leaves a walk without sites. */
void hdx_record_walk_stop(hdx_record_walk *walk);
void hdx_record_walk_free(hdx_record_walk *walk, const hdx_env *env);

/* These two give HDX_END after the last. */
hdx_status hdx_record_next_range(hdx_record_walk *walk, const hdx_pager *pager, hdx_range *range,
                                 hdx_error *err);
hdx_status hdx_record_next_call_site(hdx_record_walk *walk, const hdx_pager *pager, uint32_t *chain,
                                     hdx_error *err);
