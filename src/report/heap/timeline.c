#include "report/heap/timeline.h"

enum {
    MAX_PROCESSES = 8,
    MAX_SITES = 6,
    LEAST_SHARE = 500, /* a site that never has this part of the peak gets no band */
    TABLE_ROWS = 12,
    BAR_WIDTH = 16
};

/* Some rows of the catalog's timeline: those of a process, or of one of its moments. */
typedef struct span {
    const hdx_heap_sample *first, *end;
    uint64_t peak, peak_time;
} span;

typedef struct site {
    uint32_t frame;
    const hdx_heap_sample *moment; /* the last that had it */
    uint64_t now, most;            /* its bytes then, and at any moment */
} site;

typedef struct history {
    const hdx_view *view;
    const hdx_ranking *ranking;
    bool is_alone; /* the ranking is of this process and no other */
    span process;
    hdx_set keys;
    HDX_VEC(site) sites;

    /* Of the moment that was weighed last. */
    uint64_t unlisted; /* bytes that may be any site's */
    site largest;
} history;

static size_t find_processes(const hdx_catalog *catalog, span highest[MAX_PROCESSES + 1])
{
    const hdx_heap_sample *row = hdx_set_array(&catalog->timeline, hdx_heap_sample);
    size_t count = 0;
    for (size_t left = hdx_set_count(&catalog->timeline); left;) {
        span found = {row, row, 0, row->time};
        for (; left && row->process == found.first->process; left--, row++)
            if (!row->has_chain && row->bytes > found.peak)
                found = (span){found.first, row, row->bytes, row->time};
        found.end = row;
        size_t at = count;
        for (; at > 0 && highest[at - 1].peak < found.peak; at--)
            highest[at] = highest[at - 1];
        highest[at] = found;
        count = HDX_MIN(count + 1, (size_t)MAX_PROCESSES);
    }
    return count;
}

/* Moves to the next moment, from one that is all zeros to the first. Its `peak` is its total. */
static bool next_moment(const span *process, span *moment)
{
    const hdx_heap_sample *row = moment->end ? moment->end : process->first;
    if (row == process->end)
        return false;
    *moment = (span){row, row, 0, row->time};
    for (; row < process->end && row->time == moment->peak_time; row++)
        moment->peak = HDX_MAX(moment->peak, row->bytes);
    moment->end = row;
    return true;
}

static history history_of(const hdx_ranking *sites, span process, size_t process_count)
{
    const hdx_view *view = sites->view;
    const bool is_alone = process_count == 1 && hdx_view_runs(view) == 1 &&
                          !hdx_view_has_trait(view, HDX_TRAIT_PRUNED);
    return (history){.view = view, .ranking = sites, .is_alone = is_alone, .process = process};
}

static void free_history(history *self)
{
    hdx_set_free(self->view->catalog->env, &self->keys);
    hdx_vec_free(self->view->catalog->env, &self->sites);
}

/* Gives the site of a frame, with its bytes so far at `moment`. */
static hdx_status find_site(history *self, const span *moment, uint32_t frame, site **found,
                            hdx_error *err)
{
    const hdx_env *env = self->view->catalog->env;
    const hdx_row_key key = hdx_site_key(&self->view->names, frame);
    uint32_t id;
    HDX_TRY(hdx_set_add(env, &self->keys, &key, sizeof key, &id, err));
    if (id == self->sites.count)
        HDX_TRY(hdx_vec_push(env, &self->sites, (site){.frame = frame}, err));
    site *it = *found = &self->sites.items[id];
    it->now = it->moment == moment->first ? it->now : 0;
    it->moment = moment->first;
    return HDX_OK;
}

static void add_bytes(history *self, site *it, uint64_t bytes)
{
    it->now = hdx_saturating_add(it->now, bytes);
    it->most = HDX_MAX(it->most, it->now);
    if (it->now > self->largest.now)
        self->largest = *it;
}

/* Whether the totals count every byte, under the frames that the timeline has. */
static bool counts_all(const hdx_view *view)
{
    return !view->options->focus && !view->options->ignore && !hdx_view_left_out(view) &&
           !hdx_view_has_trait(view, HDX_TRAIT_PRUNED) && !view->overlay.chain_of_detour.count;
}

/* A site has at least what the ranking gives it, less all that the other processes had. */
static hdx_status add_ranked(history *self, const span *moment, hdx_measure measure, hdx_error *err)
{
    const hdx_view *view = self->view;
    const uint64_t total = view->totals.of[measure];
    const uint64_t of_others = self->is_alone ? 0 : total - HDX_MIN(total, moment->peak);
    for (size_t i = 0; i < self->ranking->rows.count; i++) {
        const hdx_row *row = &self->ranking->rows.items[i];
        if (row->frame == HDX_NO_ID || row->sums.of[measure] <= of_others)
            continue;
        site *it;
        HDX_TRY(find_site(self, moment, row->frame, &it, err));
        const uint64_t least = row->sums.of[measure] - of_others;
        const uint64_t more = least - HDX_MIN(least, it->now);
        self->unlisted -= HDX_MIN(self->unlisted, more);
        add_bytes(self, it, more);
    }
    return HDX_OK;
}

static hdx_status add_listed(history *self, const span *moment, hdx_error *err)
{
    const hdx_blame *blame = &self->view->blame;
    self->unlisted = moment->peak;
    for (const hdx_heap_sample *row = moment->first; row < moment->end; row++) {
        const hdx_stack stack = {.site = row->chain};
        if (!row->has_chain)
            continue;
        self->unlisted -= HDX_MIN(self->unlisted, row->bytes);
        const uint32_t frame = hdx_blame_frame(blame, &stack);
        if (frame == HDX_NO_ID || !hdx_blame_admits(blame, &stack))
            continue;
        site *it;
        HDX_TRY(find_site(self, moment, frame, &it, err));
        add_bytes(self, it, row->bytes);
    }
    return HDX_OK;
}

/* Finds the bytes of each site at a moment, which must not be the one that was weighed last. */
static hdx_status weigh(history *self, const span *moment, hdx_error *err)
{
    const bool is_peak = moment->peak_time == self->process.peak_time;
    const bool is_ranked = is_peak || moment->end == self->process.end;
    self->largest = (site){0};
    self->unlisted = 0;
    if (!is_ranked || !self->is_alone)
        HDX_TRY(add_listed(self, moment, err));
    if (!is_ranked || !(self->is_alone || counts_all(self->view)))
        return HDX_OK;
    return add_ranked(self, moment, is_peak ? HDX_MEASURE_PEAK_BYTES : HDX_MEASURE_LEAKED_BYTES,
                      err);
}

/* Gives the site with the most bytes at any moment, of those that were not taken before. */
static uint32_t take_largest(history *self)
{
    uint32_t found = HDX_NO_ID;
    uint64_t most = self->process.peak / LEAST_SHARE;
    for (uint32_t id = 0; id < self->sites.count; id++) {
        if (self->sites.items[id].most > most) {
            found = id;
            most = self->sites.items[id].most;
        }
    }
    if (found != HDX_NO_ID)
        self->sites.items[found].most = 0;
    return found;
}

/* An array with the bytes of one site at each moment, or for HDX_NO_ID the unlisted ones. */
static hdx_status json_bytes(hdx_json *json, const char *key, history *self, uint32_t id,
                             hdx_error *err)
{
    for (size_t i = 0; i < self->sites.count; i++)
        self->sites.items[i].moment = NULL;
    hdx_json_array(json, key);
    for (span moment = {0}; next_moment(&self->process, &moment);) {
        HDX_TRY(weigh(self, &moment, err));
        const site *it = id == HDX_NO_ID ? NULL : &self->sites.items[id];
        hdx_json_integer(json, NULL,
                         !it                          ? self->unlisted
                         : it->moment == moment.first ? it->now
                                                      : 0);
    }
    hdx_json_end_array(json);
    return HDX_OK;
}

static hdx_status json_sites(hdx_json *json, history *self, hdx_error *err)
{
    HDX_TRY(json_bytes(json, "unlisted_bytes", self, HDX_NO_ID, err));
    uint32_t ids[MAX_SITES];
    for (size_t i = 0; i < MAX_SITES; i++)
        ids[i] = take_largest(self);
    hdx_json_array(json, "sites");
    for (size_t i = 0; i < MAX_SITES && ids[i] != HDX_NO_ID; i++) {
        const hdx_place place =
            hdx_place_of_frame(&self->view->names, self->sites.items[ids[i]].frame);
        hdx_json_object(json, NULL);
        hdx_json_place(json, &place);
        HDX_TRY(json_bytes(json, "bytes", self, ids[i], err));
        hdx_json_end_object(json);
    }
    hdx_json_end_array(json);
    return HDX_OK;
}

static hdx_status json_process(hdx_json *json, history *self, hdx_error *err)
{
    const span *process = &self->process;
    hdx_json_object(json, NULL);
    hdx_json_integer(json, "peak_bytes", process->peak);
    hdx_json_integer(json, "peak_ms", process->peak_time);
    hdx_json_array(json, "times_ms");
    for (span moment = {0}; next_moment(process, &moment);)
        hdx_json_integer(json, NULL, moment.peak_time);
    hdx_json_end_array(json);
    hdx_json_array(json, "bytes");
    for (span moment = {0}; next_moment(process, &moment);)
        hdx_json_integer(json, NULL, moment.peak);
    hdx_json_end_array(json);
    HDX_TRY(json_sites(json, self, err));
    hdx_json_end_object(json);
    return HDX_OK;
}

hdx_status hdx_timeline_json(hdx_json *json, const hdx_ranking *sites, hdx_error *err)
{
    span processes[MAX_PROCESSES + 1];
    const size_t count = find_processes(sites->view->catalog, processes);
    hdx_json_array(json, "timeline");
    for (size_t i = 0; i < count; i++) {
        history self = history_of(sites, processes[i], count);
        const hdx_status status = json_process(json, &self, err);
        free_history(&self);
        HDX_TRY(status);
    }
    hdx_json_end_array(json);
    return HDX_OK;
}

static hdx_status put_row(hdx_grid *grid, history *self, const span *moment, hdx_error *err)
{
    hdx_phrase bar = {""};
    memset(bar.text, '#',
           (size_t)((double)BAR_WIDTH * hdx_share(moment->peak, self->process.peak) + 0.5));
    HDX_TRY(weigh(self, moment, err));
    hdx_grid_phrase(grid, hdx_duration_text((double)moment->peak_time));
    hdx_grid_phrase(grid, hdx_size_text((double)moment->peak));
    hdx_grid_phrase(grid, bar);
    if (self->largest.now == 0) {
        hdx_grid_blanks(grid, 3);
        return HDX_OK;
    }
    const hdx_place place = hdx_place_of_frame(&self->view->names, self->largest.frame);
    const hdx_phrase least = hdx_size_text((double)self->largest.now);
    const hdx_phrase most = hdx_size_text((double)self->largest.now + (double)self->unlisted);
    hdx_grid_phrase(grid,
                    strcmp(least.text, most.text) ? hdx_phrase_of(">= %s", least.text) : least);
    hdx_grid_place(grid, HDX_INK_PLAIN, &place);
    return HDX_OK;
}

/* Each stretch of the time gets the row of its highest moment, and the end has one of its own. */
static hdx_status put_rows(hdx_grid *grid, history *self, hdx_error *err)
{
    const uint64_t stretch = self->process.end[-1].time / TABLE_ROWS + 1;
    span highest = {0};
    for (span moment = {0}; next_moment(&self->process, &moment);) {
        const bool is_apart = moment.peak_time / stretch != highest.peak_time / stretch ||
                              moment.end == self->process.end;
        if (highest.first && is_apart)
            HDX_TRY(put_row(grid, self, &highest, err));
        if (!highest.first || is_apart || moment.peak > highest.peak)
            highest = moment;
    }
    return put_row(grid, self, &highest, err);
}

hdx_status hdx_timeline_print(hdx_report *report, const hdx_ranking *sites, hdx_error *err)
{
    span processes[MAX_PROCESSES + 1];
    const size_t count = find_processes(sites->view->catalog, processes);
    if (count == 0)
        return HDX_OK;
    hdx_put_u8(report->out, '\n');
    hdx_put_paragraph(report, "The heap%s was largest after %s, with %s.",
                      count > 1 ? " of the largest process" : "",
                      hdx_duration_text((double)processes->peak_time).text,
                      hdx_size_text((double)processes->peak).text);
    hdx_grid grid = {.cells.env = report->env};
    hdx_grid_column(&grid, HDX_COLUMN_NUMBER, "time");
    hdx_grid_column(&grid, HDX_COLUMN_NUMBER, "heap");
    hdx_grid_column(&grid, HDX_COLUMN_WORD, "");
    hdx_grid_column(&grid, HDX_COLUMN_EXTRA, "largest site");
    hdx_grid_place_columns(&grid);
    history self = history_of(sites, *processes, count);
    const hdx_status status = put_rows(&grid, &self, err);
    free_history(&self);
    if (status == HDX_OK)
        return hdx_grid_print(&grid, report, err);
    hdx_buffer_free(&grid.cells);
    return status;
}
