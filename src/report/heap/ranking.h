/* A view's sums by site, function or context. */
#pragma once

#include "report/heap/disambiguator.h"
#include "report/heap/print.h"

typedef struct hdx_row_key {
    uint64_t high, low;
} hdx_row_key;

/* The same for the frames of one site, whether they are inlined or not, and in any profile. */
hdx_row_key hdx_site_key(const hdx_names *names, uint32_t id);

typedef struct hdx_row {
    hdx_sums sums;
    uint64_t amount; /* by the measure, once the ranking is sorted */
    uint32_t frame;  /* the blamed one, or HDX_NO_ID */
    uint32_t site, caller_count;
    size_t callers_at; /* only a context's row has a stack */
} hdx_row;

/* `(hdx_ranking){.view = view, .grouping = grouping}` is an empty one. */
typedef struct hdx_ranking {
    hdx_view *view;
    hdx_grouping grouping;
    hdx_set keys; /* they depend on contents alone, so they compare across profiles */
    HDX_VEC(hdx_row) rows;
    hdx_u32_vec callers;
    hdx_u64_vec chain_hashes;
} hdx_ranking;

static inline hdx_ranking hdx_ranking_by_site(hdx_view *view)
{
    return (hdx_ranking){.view = view, .grouping = HDX_GROUP_BY_SITE};
}

void hdx_ranking_free(hdx_ranking *ranking);

/* `row` receives the number of the sample's row. */
hdx_status hdx_ranking_add(hdx_ranking *ranking, const hdx_stack_sum *sample, uint32_t *row,
                           hdx_error *err);

/* Adds all samples that the view has left. */
hdx_status hdx_ranking_fill(hdx_ranking *ranking, hdx_error *err);

/* Puts the largest first, and drops the rows that have none of the measure. Rows can be neither
   added nor found afterwards. */
void hdx_ranking_sort(hdx_ranking *ranking);

/* The row here for row number `index` of `other`, or NULL. */
const hdx_row *hdx_ranking_find(const hdx_ranking *ranking, const hdx_ranking *other, size_t index);

/* The number of a frame's row in a ranking by site, or HDX_NO_ID. */
uint32_t hdx_ranking_find_site(const hdx_ranking *ranking, uint32_t frame);

hdx_place hdx_row_place(const hdx_ranking *ranking, const hdx_row *row);

/* Ends a table's row with the row's place. A context's stack follows in rows of its own. */
void hdx_grid_row_place(hdx_grid *grid, const hdx_ranking *ranking, const hdx_row *row,
                        hdx_disambiguator *disambiguator);

/* Notes a row that is to be shown. */
hdx_status hdx_note_row(hdx_disambiguator *disambiguator, const hdx_ranking *ranking,
                        const hdx_row *row, hdx_error *err);

/* The members of the row's place, and for a context "stack". */
void hdx_json_row_place(hdx_json *json, const hdx_ranking *ranking, const hdx_row *row);

/* "site", "function" or "context". */
const char *hdx_grouping_name(hdx_grouping grouping);
