#include "report/heap/page_sites.h"

typedef struct chooser {
    hdx_page_sites *sites;
    const hdx_env *env;
    const hdx_names *names;
    hdx_u32_vec leaders, site_of_row;
    hdx_buffer text;
    hdx_disambiguator disambiguator;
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

hdx_status hdx_page_sites_add(hdx_page_sites *sites, const hdx_stack_sum *sample, hdx_error *err)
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
    hdx_page_site site = {hdx_row_place(&sites->all, &sites->all.rows.items[row]),
                          sites->of_row.items[row], 0};
    const char *line = line_of(self, &site.place);
    HDX_TRY(hdx_set_add(self->env, &sites->lines, line, strlen(line), &site.line, err));
    if (site.line == sites->through.count)
        HDX_TRY(hdx_vec_push(self->env, &sites->through, (hdx_parted_sums){0}, err));
    HDX_TRY(hdx_disambiguator_note(&self->disambiguator, &site.place, err));
    return hdx_vec_push(self->env, &sites->list, site, err);
}

/* `last_stack` has room for a number for each line. */
static void add_up_lines(hdx_page_sites *sites, const hdx_flame_stacks *stacks,
                         const uint32_t *line_of_frame, uint32_t *last_stack)
{
    for (uint32_t id = 0; id < stacks->list.count; id++) {
        const hdx_flame_stack *stack = &stacks->list.items[id];
        hdx_stack_walk walk = hdx_walk_stack(stacks, stack);
        for (uint32_t frame; (frame = hdx_next_frame(stacks, &walk)) != HDX_NO_ID;) {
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
            row == HDX_NO_ID ? row : self->site_of_row.items[row];
    }
    add_up_lines(sites, stacks, line_of_frame, line_of_frame + frames);
    hdx_free(self->env, line_of_frame);
    return hdx_buffer_check(&self->text, err);
}

static hdx_status choose(chooser *self, const hdx_flame_stacks *stacks, uint64_t runs_before,
                         uint64_t runs_after, hdx_error *err)
{
    hdx_page_sites *sites = self->sites;
    const hdx_page_rows rows = {sites->of_row.items, sites->of_row.count, runs_before, runs_after};
    HDX_TRY(hdx_choose_leaders(stacks, rows, &self->leaders, &self->site_of_row, err));
    HDX_TRY(hdx_disambiguator_number(&self->disambiguator, self->names, err));
    for (size_t i = 0; i < self->leaders.count; i++)
        HDX_TRY(take_row(self, self->leaders.items[i], err));
    for (size_t i = 0; i < sites->list.count; i++)
        hdx_disambiguator_tell_apart(&self->disambiguator, &sites->list.items[i].place);
    return follow_frames(self, stacks, err);
}

hdx_status hdx_page_sites_choose(hdx_page_sites *sites, const hdx_flame_stacks *stacks,
                                 uint64_t runs_before, uint64_t runs_after, hdx_error *err)
{
    const hdx_env *env = stacks->env;
    chooser self = {.sites = sites,
                    .env = env,
                    .names = &sites->all.view->names,
                    .text.env = env,
                    .disambiguator.text.env = env};
    const hdx_status status = choose(&self, stacks, runs_before, runs_after, err);
    hdx_vec_free(env, &self.leaders);
    hdx_vec_free(env, &self.site_of_row);
    hdx_buffer_free(&self.text);
    hdx_disambiguator_free(&self.disambiguator);
    return status;
}
