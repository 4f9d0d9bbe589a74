/* The rows of the page's table: those that lead by some measure, or by its change. */
#pragma once

#include "report/page/stacks.h"

enum {
    HDX_MAX_PAGE_SITES = 1000 /* by each measure */
};

/* The candidates. One without a stack is never taken. */
typedef struct hdx_page_rows {
    const hdx_parted_sums *sums;
    size_t count;
    uint64_t scale_before, scale_after; /* what a comparison divides by, or else 0 */
} hdx_page_rows;

/* Fills `leaders` with the numbers of rows, and `site_of_row` with the place of each row among
   those, or HDX_NO_ID. */
hdx_status hdx_choose_leaders(const hdx_flame_stacks *stacks, hdx_page_rows rows,
                              hdx_u32_vec *leaders, hdx_u32_vec *site_of_row, hdx_error *err);
