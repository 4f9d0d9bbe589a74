/* The allocation sites of the page's table. */
#pragma once

#include "report/heap/ranking.h"
#include "report/page/leaders.h"

typedef struct hdx_page_site {
    hdx_place place;
    hdx_parted_sums own;
    uint32_t line; /* a member of `lines` */
} hdx_page_site;

/* `(hdx_page_sites){.all = hdx_ranking_by_site(view)}` is an empty one. */
typedef struct hdx_page_sites {
    hdx_ranking all;
    HDX_VEC(hdx_parted_sums) of_row;

    /* Once they are chosen. */
    HDX_VEC(hdx_page_site) list;
    hdx_u32_vec of_frame;             /* a place in `list`, or HDX_NO_ID */
    hdx_set lines;                    /* their locations, without columns */
    HDX_VEC(hdx_parted_sums) through; /* the stacks that pass through each line */
} hdx_page_sites;

void hdx_page_sites_free(hdx_page_sites *sites);

hdx_status hdx_page_sites_add(hdx_page_sites *sites, const hdx_stack_sum *sample, hdx_error *err);

/* Call once, after all samples. The runs are those of a comparison, or else 0. */
hdx_status hdx_page_sites_choose(hdx_page_sites *sites, const hdx_flame_stacks *stacks,
                                 uint64_t runs_before, uint64_t runs_after, hdx_error *err);
