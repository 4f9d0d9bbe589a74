#include "report/page/leaders.h"

#include "report/print/text.h"

/* A row by one measure. */
typedef struct rating {
    double amount;
    uint32_t row;
} rating;

typedef struct chooser {
    const hdx_env *env;
    hdx_page_rows rows;
    rating *ratings;
    hdx_u32_vec *leaders;
    uint32_t *site_of_row;
} chooser;

static int compare_ratings(const void *left, const void *right)
{
    const rating *a = left, *b = right;
    const int order = HDX_ORDER(b->amount, a->amount);
    return order ? order : HDX_ORDER(a->row, b->row);
}

/* Rates each row by a weighted sum of its part and the rest. */
static hdx_status take_leaders(chooser *self, unsigned measure, const double weights[2],
                               hdx_error *err)
{
    const size_t count = self->rows.count;
    for (uint32_t row = 0; row < count; row++) {
        const hdx_parted_sums *sums = &self->rows.sums[row];
        const uint64_t part = sums->part.of[measure], rest = sums->all.of[measure] - part;
        self->ratings[row] = (rating){weights[0] * (double)part + weights[1] * (double)rest, row};
    }
    hdx_sort_array(self->ratings, count, sizeof *self->ratings, compare_ratings);
    for (size_t i = 0; i < HDX_MIN(count, (size_t)HDX_MAX_PAGE_SITES); i++) {
        const uint32_t row = self->ratings[i].row;
        if (self->site_of_row[row] != HDX_NO_ID || self->rows.sums[row].all.contexts == 0)
            continue;
        self->site_of_row[row] = (uint32_t)self->leaders->count;
        HDX_TRY(hdx_vec_push(self->env, self->leaders, row, err));
    }
    return HDX_OK;
}

static hdx_status take_all_leaders(chooser *self, uint32_t measures, hdx_error *err)
{
    const bool is_comparison = self->rows.scale_before != 0;
    const double before = hdx_share(1, self->rows.scale_before);
    const double after = hdx_share(1, self->rows.scale_after);
    const double alone[][2] = {{1, 1}};
    const double compared[][2] = {{before, 0}, {0, after}, {-before, after}, {before, -after}};
    const double (*weights)[2] = is_comparison ? compared : alone;
    for (unsigned measure = 0; measure < HDX_MAX_MEASURES; measure++)
        for (size_t i = 0; i < (is_comparison ? HDX_COUNT_OF(compared) : HDX_COUNT_OF(alone)); i++)
            if (hdx_has_measure(measures, measure))
                HDX_TRY(take_leaders(self, measure, weights[i], err));
    return HDX_OK;
}

hdx_status hdx_choose_leaders(const hdx_flame_stacks *stacks, hdx_page_rows rows,
                              hdx_u32_vec *leaders, hdx_u32_vec *site_of_row, hdx_error *err)
{
    const hdx_env *env = stacks->env;
    while (site_of_row->count < rows.count)
        HDX_TRY(hdx_vec_push(env, site_of_row, HDX_NO_ID, err));
    chooser self = {env, rows, hdx_new_array(env, rating, rows.count), leaders, site_of_row->items};
    if (!self.ratings)
        return hdx_fail_memory(err);
    const hdx_status status = take_all_leaders(&self, stacks->measures, err);
    hdx_free(env, self.ratings);
    return status;
}
