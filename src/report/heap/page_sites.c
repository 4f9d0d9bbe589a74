#include "report/heap/page_sites.h"

/* A row by one measure. */
typedef struct rating {
    double amount;
    uint32_t row;
} rating;

typedef struct chooser {
    hdx_page_sites *sites;
    const hdx_env *env;
    const hdx_names *names;
    rating *ratings;
    uint32_t *site_of_row; /* a place in the list, or HDX_NO_ID */
    hdx_buffer text;
    hdx_likeness likeness;
} chooser;

void hdx_page_sites_free(hdx_page_sites *sites)
{
    const hdx_env *env = sites->all.view->catalog->env;
    hdx_ranking_free(&sites->all);
    hdx_vec_free(env, &sites->of_row);
    hdx_vec_free(env, &sites->list);
    hdx_vec_free(env, &sites->of_frame);
    hdx_set_free(env, &sites->lines);
    hdx_vec_free(env, &sites->through);
}

hdx_status hdx_page_sites_add(hdx_page_sites *sites, const hdx_sample *sample, hdx_error *err)
{
    uint32_t row;
    HDX_TRY(hdx_ranking_add(&sites->all, sample, &row, err));
    if (row == sites->of_row.count)
        HDX_TRY(
            hdx_vec_push(sites->all.view->catalog->env, &sites->of_row, (hdx_parted_sums){0}, err));
    hdx_parted_add(&sites->of_row.items[row], &sample->sums);
    return HDX_OK;
}

static const char *line_of(chooser *self, const hdx_place *place)
{
    self->text.size = 0;
    hdx_put_location(&self->text, place);
    return hdx_buffer_text(&self->text);
}

static hdx_status take_row(chooser *self, uint32_t row, hdx_error *err)
{
    hdx_page_sites *sites = self->sites;
    if (self->site_of_row[row] != HDX_NO_ID)
        return HDX_OK;
    self->site_of_row[row] = (uint32_t)sites->list.count;
    hdx_page_site site = {hdx_row_place(&sites->all, &sites->all.rows.items[row]),
                          sites->of_row.items[row], 0};
    const char *line = line_of(self, &site.place);
    HDX_TRY(hdx_set_add(self->env, &sites->lines, line, strlen(line), &site.line, err));
    if (site.line == sites->through.count)
        HDX_TRY(hdx_vec_push(self->env, &sites->through, (hdx_parted_sums){0}, err));
    HDX_TRY(hdx_likeness_note(&self->likeness, &site.place, err));
    return hdx_vec_push(self->env, &sites->list, site, err);
}

static int compare_ratings(const void *left, const void *right)
{
    const rating *a = left, *b = right;
    const int order = HDX_ORDER(b->amount, a->amount);
    return order ? order : HDX_ORDER(a->row, b->row);
}

/* Rates each row by a weighted sum of its cold part and the rest. */
static hdx_status take_leaders(chooser *self, unsigned measure, double cold_weight,
                               double other_weight, hdx_error *err)
{
    const size_t count = self->sites->of_row.count;
    for (uint32_t row = 0; row < count; row++) {
        const hdx_parted_sums *sums = &self->sites->of_row.items[row];
        const uint64_t cold = sums->cold.of[measure], other = sums->all.of[measure] - cold;
        self->ratings[row] =
            (rating){cold_weight * (double)cold + other_weight * (double)other, row};
    }
    hdx_sort_array(self->ratings, count, sizeof *self->ratings, compare_ratings);
    for (size_t i = 0; i < HDX_MIN(count, (size_t)HDX_MAX_PAGE_SITES); i++)
        HDX_TRY(take_row(self, self->ratings[i].row, err));
    return HDX_OK;
}

static hdx_status take_all_leaders(chooser *self, uint64_t runs_before, uint64_t runs_after,
                                   hdx_error *err)
{
    const double before = hdx_share(1, runs_before), after = hdx_share(1, runs_after);
    const double alone[][2] = {{1, 1}};
    const double compared[][2] = {{before, 0}, {0, after}, {-before, after}, {before, -after}};
    const double (*weights)[2] = runs_before ? compared : alone;
    for (unsigned measure = 0; measure < HDX_MEASURE_KINDS; measure++)
        for (size_t i = 0; i < (runs_before ? HDX_COUNT_OF(compared) : HDX_COUNT_OF(alone)); i++)
            if (hdx_has_measure(self->sites->all.view->measures, measure))
                HDX_TRY(take_leaders(self, measure, weights[i][0], weights[i][1], err));
    return HDX_OK;
}

/* `last_stack` has room for a number for each line. */
static void add_up_lines(hdx_page_sites *sites, const hdx_flame_stacks *stacks,
                         const uint32_t *line_of_frame, uint32_t *last_stack)
{
    for (uint32_t id = 0; id < stacks->list.count; id++) {
        const hdx_flame_stack *stack = &stacks->list.items[id];
        hdx_frame_walk walk = hdx_walk_outwards(stacks->view->catalog, stack->walk.stack);
        for (uint32_t frame; (frame = hdx_walk_next(&walk)) != HDX_NO_ID;) {
            const uint32_t line = line_of_frame[frame];
            if (line == HDX_NO_ID || last_stack[line] == id + 1)
                continue;
            last_stack[line] = id + 1;
            hdx_parted_add(&sites->through.items[line], &stack->sums);
        }
    }
}

static hdx_status follow_frames(chooser *self, const hdx_flame_stacks *stacks, hdx_error *err)
{
    hdx_page_sites *sites = self->sites;
    const size_t frames = self->names->of_frame.count;
    HDX_TRY(hdx_vec_reserve(self->env, &sites->of_frame, frames, err));
    uint32_t *line_of_frame = hdx_new_array(self->env, uint32_t, frames + sites->through.count);
    if (!line_of_frame)
        return hdx_fail_memory(err);
    for (uint32_t frame = 0; frame < frames; frame++) {
        const hdx_place place = hdx_place_of_frame(self->names, frame);
        const char *line = line_of(self, &place);
        const uint32_t row = hdx_ranking_find_site(&sites->all, frame);
        line_of_frame[frame] = hdx_set_find(&sites->lines, line, strlen(line));
        sites->of_frame.items[sites->of_frame.count++] =
            row == HDX_NO_ID ? row : self->site_of_row[row];
    }
    add_up_lines(sites, stacks, line_of_frame, line_of_frame + frames);
    hdx_free(self->env, line_of_frame);
    return hdx_buffer_check(&self->text, err);
}

static hdx_status choose(chooser *self, const hdx_flame_stacks *stacks, uint64_t runs_before,
                         uint64_t runs_after, hdx_error *err)
{
    hdx_page_sites *sites = self->sites;
    for (size_t row = 0; row < sites->of_row.count; row++)
        self->site_of_row[row] = HDX_NO_ID;
    HDX_TRY(hdx_likeness_number(&self->likeness, self->names, err));
    HDX_TRY(take_all_leaders(self, runs_before, runs_after, err));
    for (size_t i = 0; i < sites->list.count; i++)
        hdx_likeness_tell_apart(&self->likeness, &sites->list.items[i].place);
    return follow_frames(self, stacks, err);
}

hdx_status hdx_page_sites_choose(hdx_page_sites *sites, const hdx_flame_stacks *stacks,
                                 uint64_t runs_before, uint64_t runs_after, hdx_error *err)
{
    const hdx_env *env = stacks->view->catalog->env;
    chooser self = {.sites = sites,
                    .env = env,
                    .names = &stacks->view->names,
                    .ratings = hdx_new_array(env, rating, sites->of_row.count),
                    .site_of_row = hdx_new_array(env, uint32_t, sites->of_row.count),
                    .text.env = env,
                    .likeness.text.env = env};
    const hdx_status status = self.ratings && self.site_of_row
                                  ? choose(&self, stacks, runs_before, runs_after, err)
                                  : hdx_fail_memory(err);
    hdx_free(env, self.ratings);
    hdx_free(env, self.site_of_row);
    hdx_buffer_free(&self.text);
    hdx_likeness_free(&self.likeness);
    return status;
}
