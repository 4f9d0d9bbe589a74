#include "report/heap/timeline.h"

enum {
    MAX_PROCESSES = 8,
    MAX_SITES = 6,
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
    uint64_t time, now; /* the last moment that had it, and its bytes then */
    uint64_t most;
} site;

typedef struct history {
    const hdx_view *view;
    span process;
    hdx_set frames;
    HDX_VEC(site) sites;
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

/* The blamed frame, or HDX_NO_ID for a total and for a stack that the filters leave out. */
static uint32_t site_of(const hdx_view *view, const hdx_heap_sample *row)
{
    const hdx_stack stack = {.site = row->chain};
    return row->has_chain && hdx_blame_admits(&view->blame, &stack)
               ? hdx_blame_frame(&view->blame, &stack)
               : HDX_NO_ID;
}

static uint64_t bytes_of(const hdx_view *view, const span *moment, uint32_t frame)
{
    uint64_t bytes = 0;
    for (const hdx_heap_sample *row = moment->first; row < moment->end; row++)
        if (site_of(view, row) == frame)
            bytes = hdx_saturating_add(bytes, row->bytes);
    return bytes;
}

static int compare_sites(const void *left, const void *right)
{
    const site *a = left, *b = right;
    return a->most != b->most ? HDX_ORDER(b->most, a->most) : HDX_ORDER(a->frame, b->frame);
}

/* Lists the sites of some rows, by their most bytes at one moment. */
static hdx_status rank_sites(history *self, const span *within, hdx_error *err)
{
    const hdx_env *env = self->view->catalog->env;
    hdx_set_free(env, &self->frames);
    self->sites.count = 0;
    for (const hdx_heap_sample *row = within->first; row < within->end; row++) {
        const uint32_t frame = site_of(self->view, row);
        uint32_t id;
        if (frame == HDX_NO_ID)
            continue;
        HDX_TRY(hdx_set_add(env, &self->frames, &frame, sizeof frame, &id, err));
        if (id == self->sites.count)
            HDX_TRY(hdx_vec_push(env, &self->sites, (site){.frame = frame}, err));
        site *each = &self->sites.items[id];
        each->now = hdx_saturating_add(each->time == row->time ? each->now : 0, row->bytes);
        each->time = row->time;
        each->most = HDX_MAX(each->most, each->now);
    }
    hdx_vec_sort(&self->sites, compare_sites);
    return HDX_OK;
}

static void free_history(history *self)
{
    hdx_set_free(self->view->catalog->env, &self->frames);
    hdx_vec_free(self->view->catalog->env, &self->sites);
}

static void json_process(hdx_json *json, const history *self)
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
    hdx_json_array(json, "sites");
    for (size_t i = 0; i < HDX_MIN(self->sites.count, (size_t)MAX_SITES); i++) {
        const hdx_place place = hdx_place_of_frame(&self->view->names, self->sites.items[i].frame);
        hdx_json_object(json, NULL);
        hdx_json_place(json, &place);
        hdx_json_array(json, "bytes");
        for (span moment = {0}; next_moment(process, &moment);)
            hdx_json_integer(json, NULL, bytes_of(self->view, &moment, self->sites.items[i].frame));
        hdx_json_end_array(json);
        hdx_json_end_object(json);
    }
    hdx_json_end_array(json);
    hdx_json_end_object(json);
}

hdx_status hdx_timeline_json(hdx_json *json, const hdx_view *view, hdx_error *err)
{
    span processes[MAX_PROCESSES + 1];
    const size_t count = find_processes(view->catalog, processes);
    history self = {.view = view};
    hdx_status status = HDX_OK;
    hdx_json_array(json, "timeline");
    for (size_t i = 0; i < count && status == HDX_OK; i++) {
        self.process = processes[i];
        status = rank_sites(&self, &self.process, err);
        json_process(json, &self);
    }
    hdx_json_end_array(json);
    free_history(&self);
    return status;
}

static hdx_status put_row(hdx_grid *grid, history *self, const span *moment, hdx_error *err)
{
    hdx_phrase bar = {""};
    memset(bar.text, '#',
           (size_t)((double)BAR_WIDTH * hdx_share(moment->peak, self->process.peak) + 0.5));
    HDX_TRY(rank_sites(self, moment, err));
    hdx_grid_phrase(grid, hdx_duration_text((double)moment->peak_time));
    hdx_grid_phrase(grid, hdx_size_text((double)moment->peak));
    hdx_grid_phrase(grid, bar);
    if (self->sites.count == 0) {
        hdx_grid_blanks(grid, 3);
        return HDX_OK;
    }
    const hdx_place place = hdx_place_of_frame(&self->view->names, self->sites.items[0].frame);
    hdx_grid_phrase(grid, hdx_size_text((double)self->sites.items[0].most));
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

hdx_status hdx_timeline_print(hdx_report *report, const hdx_view *view, hdx_error *err)
{
    span processes[MAX_PROCESSES + 1];
    const size_t count = find_processes(view->catalog, processes);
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
    history self = {.view = view, .process = *processes};
    const hdx_status status = put_rows(&grid, &self, err);
    free_history(&self);
    if (status == HDX_OK)
        return hdx_grid_print(&grid, report, err);
    hdx_buffer_free(&grid.cells);
    return status;
}
