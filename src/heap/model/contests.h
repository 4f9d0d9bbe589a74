/* A frame is contested if the inputs of a merge mean different functions by it. Each input knew
   which it meant, so its contexts can get the Origins that a merge of all runs at once would have
   given them.

   All of this works on a catalog that is not yet sorted. */
#pragma once

#include "heap/model/catalog.h"

/* `(hdx_contests){.catalog = catalog}` is an empty one. */
typedef struct hdx_contests {
    hdx_catalog *catalog;
    hdx_set places;                       /* the contested frames, as if not inline */
    hdx_set guids;                        /* theirs */
    hdx_u32_vec first_places, next_place; /* a list for each of those */
    hdx_u32_vec place_of_frame;           /* or HDX_NO_ID */
    HDX_VEC(struct hdx_meaning) meanings; /* of each place, in the input at hand */

    /* The rows with an Origin, as a list for each. */
    hdx_set origins;
    HDX_VEC(struct hdx_origin) of_origin;
    hdx_u32_vec next_row;
    hdx_set kept_rows;  /* numbers of rows with Origin 0 that still hold for some context */
    hdx_u32_vec frames; /* the contested ones of the context at hand */
} hdx_contests;

/* After any result, `contests` is to be freed. */
hdx_status hdx_contests_find(hdx_contests *contests, hdx_error *err);
void hdx_contests_free(hdx_contests *contests);

static inline bool hdx_has_contests(const hdx_contests *contests)
{
    return hdx_set_count(&contests->places) != 0;
}

/* Turns to the input of which hdx_catalog_take() gave these claims. */
hdx_status hdx_contests_enter(hdx_contests *contests, const hdx_claims *claims, hdx_error *err);

/* Replaces `*origin`, that of a context with these chains. Numbers that are no chain's are passed
   over. */
hdx_status hdx_contests_decide(hdx_contests *contests, const uint32_t *chains, size_t count,
                               uint64_t *origin, hdx_error *err);

/* Drops the rows that are outdated, once all contexts have been decided. */
hdx_status hdx_contests_end(hdx_contests *contests, hdx_error *err);

/* For a merge that keeps no Origins, in place of all that: makes the rows say that it is not known
   what a contested frame means. */
hdx_status hdx_contests_give_up(hdx_contests *contests, hdx_error *err);
