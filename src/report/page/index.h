/* What lets the page's search count and mark the frames that the graph lacks. Only which functions
   a stack has matters to a sum, so the stacks with the same set of them are added up.

   A term is what can be sought: the number of a site, or that of a function after all of those. */
#pragma once

#include "report/page/flame.h"

enum {
    HDX_MAX_INDEX_SIZE = 3000000 /* terms in all sets */
};

/* All zeros, but for the first three members, is an empty one. */
typedef struct hdx_page_index {
    hdx_flame_stacks *stacks;
    size_t site_count;
    const uint32_t *site_of_frame; /* HDX_NO_ID for a frame that is none */

    /* The functions that the page knows. Those with one label and one file are the same to it. */
    hdx_set looks;
    hdx_u32_vec functions; /* for each, a place in the stacks' functions */
    hdx_u32_vec of_name;   /* the other way, plus 1; or 0 */

    bool is_complete; /* else the profile has too many sets, and all that follows is empty */
    hdx_set groups;   /* arrays of terms: the functions of a stack */
    HDX_VEC(hdx_parted_sums) group_sums;
    hdx_set contents;            /* the same: all that a box stands for, but for its function */
    hdx_u32_vec contents_of_box; /* of one tree after the other */

    hdx_u32_vec set, stamps; /* the set at hand; for each term, the last set that had it */
    uint32_t stamp;
} hdx_page_index;

void hdx_page_index_free(hdx_page_index *index);

/* Call once, after the trees were built and the sites chosen. */
hdx_status hdx_page_index_build(hdx_page_index *index, const hdx_flame *trees, size_t tree_count,
                                hdx_error *err);
