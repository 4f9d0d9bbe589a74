/* What lets the page's search count the frames that the graph lacks. Only which functions a stack
   has matters to a search, so the stacks with the same set of them are added up. */
#pragma once

#include "report/heap/flame.h"

enum {
    HDX_MAX_INDEX_SIZE = 3000000 /* functions in all sets */
};

/* `(hdx_page_index){.flame = flame}` is an empty one. */
typedef struct hdx_page_index {
    const hdx_flame *flame;

    /* The functions that the page knows. Those with one label and one file are the same to it. */
    hdx_set looks;
    hdx_u32_vec functions; /* for each, a place in the view's names */
    hdx_u32_vec of_name;   /* the other way, plus 1; or 0 */

    bool is_complete; /* else the profile has too many sets, and all that follows is empty */
    hdx_set groups;   /* arrays of functions */
    HDX_VEC(hdx_parted_sums) group_sums;
    hdx_set tails; /* the same: those that were merged into a box */
    hdx_u32_vec tail_of_box;

    hdx_u32_vec set, stamps; /* the set at hand; for each function, the last set that had it */
    uint32_t stamp;
} hdx_page_index;

void hdx_page_index_free(hdx_page_index *index);

/* Call once, after the flame was built. The functions of its boxes come first. */
hdx_status hdx_page_index_build(hdx_page_index *index, hdx_error *err);
