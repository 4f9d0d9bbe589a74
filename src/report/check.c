/* How much of a profile still matches a newer build. clang finds a frame by its function's GUID,
   its line offset and its column, so these are sought among the build's own. */
#include "input/inputs.h"
#include "report/grid.h"
#include "report/json.h"
#include "symbolize/survey.h"

enum {
    MAX_LINE_OFFSET = 0xffff /* clang keeps no more bits */
};

typedef struct function_fate {
    uint32_t frame; /* any of its own */
    uint32_t call_sites, stale_call_sites;
    uint64_t stale_bytes; /* of the contexts whose innermost stale frame is here */
    bool is_in_build;
} function_fate;

typedef struct checking {
    hdx_report report;
    hdx_catalog build;
    HDX_VEC(bool) frame_is_stale;
    hdx_u32_vec stale_frames;         /* the innermost of each chain, or HDX_NO_ID */
    HDX_VEC(function_fate) functions; /* numbered as the names; in the end, the stale ones */
    hdx_check_summary summary;
} checking;

static bool is_in_build(const hdx_catalog *build, hdx_frame frame)
{
    for (uint64_t is_inline = 0; is_inline <= 1; is_inline++) {
        const hdx_frame_key key = {frame.function, frame.line_offset, frame.column, is_inline};
        if (hdx_set_find(&build->frames, &key, sizeof key) != HDX_NO_ID)
            return true;
    }
    return false;
}

/* A frame without a line never matched any build, so it says nothing about this one. It is a call
   that the optimizer merged with another, a function without debug info, or an annotation. */
static bool can_match(const hdx_place *place)
{
    const bool is_placed =
        !place->symbol[0] || place->line || place->frame.line_offset || place->frame.column;
    return is_placed && place->frame.line_offset <= MAX_LINE_OFFSET;
}

/* Frames are sorted, so two that differ only in being inline are neighbours. */
static bool repeats_place(const hdx_catalog *catalog, uint32_t id)
{
    const hdx_frame_key *keys = hdx_set_array(&catalog->frames, hdx_frame_key);
    return id && memcmp(&keys[id - 1], &keys[id], offsetof(hdx_frame_key, is_inline)) == 0;
}

static hdx_status judge_frames(checking *self, hdx_error *err)
{
    const hdx_view *view = &self->report.view;
    for (uint32_t id = 0; id < hdx_set_count(&view->catalog->frames); id++) {
        const hdx_place place = hdx_place_of_frame(&view->names, id);
        const bool counts = can_match(&place);
        const bool is_stale = counts && !is_in_build(&self->build, place.frame);
        HDX_TRY(hdx_vec_push(self->report.env, &self->frame_is_stale, is_stale, err));
        const uint32_t function = view->names.of_frame.items[id];
        if (function == self->functions.count)
            HDX_TRY(hdx_vec_push(self->report.env, &self->functions, (function_fate){.frame = id},
                                 err));
        if (counts && !repeats_place(view->catalog, id)) {
            self->functions.items[function].call_sites++;
            self->functions.items[function].stale_call_sites += is_stale;
        }
    }
    return HDX_OK;
}

static void mark_functions_in_build(checking *self)
{
    const hdx_set *guids = &self->report.view.names.guids;
    for (uint32_t id = 0; id < hdx_set_count(&self->build.frames); id++) {
        const uint64_t guid = hdx_catalog_frame(&self->build, id).function;
        const uint32_t function = hdx_set_find(guids, &guid, sizeof guid);
        if (function < self->functions.count)
            self->functions.items[function].is_in_build = true;
    }
}

static hdx_status judge_chains(checking *self, hdx_error *err)
{
    const hdx_catalog *catalog = self->report.view.catalog;
    for (uint32_t id = 0; id < hdx_set_count(&catalog->chains); id++) {
        const hdx_chain chain = hdx_catalog_chain(catalog, id);
        uint32_t stale = HDX_NO_ID;
        for (size_t i = 0; i < chain.length && stale == HDX_NO_ID; i++)
            if (self->frame_is_stale.items[chain.frames[i]])
                stale = chain.frames[i];
        HDX_TRY(hdx_vec_push(self->report.env, &self->stale_frames, stale, err));
    }
    return HDX_OK;
}

static void add_to(uint64_t *sum, uint64_t amount)
{
    *sum = hdx_saturating_add(*sum, amount);
}

static void weigh_sample(checking *self, const hdx_sample *sample)
{
    const uint64_t bytes = sample->sums.of[HDX_MEASURE_BYTES];
    add_to(&self->summary.bytes, bytes);
    for (uint32_t depth = 0; depth <= sample->stack.caller_count; depth++) {
        const uint32_t stale = self->stale_frames.items[hdx_stack_chain(&sample->stack, depth)];
        if (stale != HDX_NO_ID) {
            const uint32_t function = self->report.view.names.of_frame.items[stale];
            add_to(&self->functions.items[function].stale_bytes, bytes);
            return;
        }
        if (depth == 0)
            add_to(&self->summary.matching_site_bytes, bytes);
    }
    add_to(&self->summary.matching_bytes, bytes);
}

static int compare_fates(const void *left, const void *right)
{
    const function_fate *a = left, *b = right;
    const int order = HDX_ORDER(b->stale_bytes, a->stale_bytes);
    return order ? order : HDX_ORDER(a->frame, b->frame);
}

static void keep_stale_functions(checking *self)
{
    hdx_check_summary *summary = &self->summary;
    size_t kept = 0;
    for (size_t i = 0; i < self->functions.count; i++) {
        const function_fate fate = self->functions.items[i];
        summary->call_sites += fate.call_sites;
        summary->matching_call_sites += fate.call_sites - fate.stale_call_sites;
        if (fate.stale_call_sites)
            self->functions.items[kept++] = fate;
    }
    summary->functions = self->functions.count;
    summary->matching_functions = self->functions.count - kept;
    self->functions.count = kept;
    hdx_vec_sort(&self->functions, compare_fates);
}

static hdx_status judge(checking *self, const hdx_inputs *inputs, const hdx_inputs *build,
                        hdx_error *err)
{
    hdx_view *view = &self->report.view;
    if (build->binaries.count == 0)
        return hdx_fail(err, HDX_ERR_USAGE, NULL, "there is no binary to check against");
    HDX_TRY(hdx_survey(&build->binaries, &build->debug_dirs, &self->build, err));
    HDX_TRY(hdx_view_open(view, inputs, &self->report.options, err));
    view->goes_by_guid = true;
    HDX_TRY(hdx_view_find_names(view, err));
    HDX_TRY(hdx_names_learn(&view->names, &self->build, err));
    HDX_TRY(judge_frames(self, err));
    HDX_TRY(judge_chains(self, err));
    mark_functions_in_build(self);
    hdx_catalog_free(&self->build);
    const hdx_sample *sample;
    hdx_status status;
    while ((status = hdx_view_next(view, &sample, err)) == HDX_OK)
        weigh_sample(self, sample);
    keep_stale_functions(self);
    return hdx_ended(status);
}

typedef struct score {
    const char *key, *label;
    uint64_t matching, total;
    hdx_phrase (*text)(double amount);
} score;

enum {
    SCORES = 4
};

static void list_scores(const hdx_check_summary *of, score scores[SCORES])
{
    const score all[SCORES] = {
        {"bytes", "bytes, by whole stack", of->matching_bytes, of->bytes, hdx_size_text},
        {"site_bytes", "bytes, by allocation site", of->matching_site_bytes, of->bytes,
         hdx_size_text},
        {"call_sites", "call sites", of->matching_call_sites, of->call_sites, hdx_count_text},
        {"functions", "functions", of->matching_functions, of->functions, hdx_count_text}};
    memcpy(scores, all, sizeof all);
}

static double share_of(const score *each)
{
    return each->total ? hdx_share(each->matching, each->total) : 1;
}

static const char *cause_of(const function_fate *fate)
{
    return fate->is_in_build ? "changed" : "missing";
}

static void json_function(hdx_json *json, const hdx_names *names, const function_fate *fate)
{
    const hdx_place place = hdx_place_of_function(names, fate->frame);
    hdx_json_object(json, NULL);
    hdx_json_text(json, "cause", cause_of(fate));
    hdx_json_integer(json, "stale_bytes", fate->stale_bytes);
    hdx_json_integer(json, "call_sites", fate->call_sites);
    hdx_json_integer(json, "stale_call_sites", fate->stale_call_sites);
    hdx_json_place(json, &place);
    hdx_json_end_object(json);
}

static void write_json(checking *self, const score scores[SCORES])
{
    hdx_report *report = &self->report;
    hdx_json json;
    hdx_json_begin(&json, report, "check", HDX_JSON_INDENTED);
    hdx_json_profile(&json, &report->view);
    for (size_t i = 0; i < SCORES; i++) {
        hdx_json_object(&json, scores[i].key);
        hdx_json_integer(&json, "matching", scores[i].matching);
        hdx_json_integer(&json, "total", scores[i].total);
        hdx_json_real(&json, "share", share_of(&scores[i]));
        hdx_json_end_object(&json);
    }
    hdx_json_integer(&json, "row_count", self->functions.count);
    hdx_json_array(&json, "rows");
    for (size_t i = 0; i < hdx_report_rows(report, self->functions.count); i++)
        json_function(&json, &report->view.names, &self->functions.items[i]);
    hdx_json_end_array(&json);
    hdx_json_end(&json);
}

static hdx_status put_scores(hdx_report *report, const score scores[SCORES], hdx_error *err)
{
    hdx_grid grid = {.cells.env = report->env};
    hdx_grid_column(&grid, HDX_COLUMN_WORD, "");
    hdx_grid_column(&grid, HDX_COLUMN_NUMBER, "share");
    hdx_grid_column(&grid, HDX_COLUMN_EXTRA, "matching");
    hdx_grid_column(&grid, HDX_COLUMN_EXTRA, "total");
    for (const score *each = scores; each < scores + SCORES; each++) {
        /* Rounded down, so that 100% means all. */
        const double share = (double)(uint64_t)(share_of(each) * 1000 + 1e-9) / 1000;
        hdx_grid_cell(&grid, HDX_INK_PLAIN, each->label);
        hdx_grid_cell(&grid, each->matching == each->total ? HDX_INK_GREEN : HDX_INK_RED,
                      hdx_percent_text(share).text);
        hdx_grid_phrase(&grid, each->text((double)each->matching));
        hdx_grid_phrase(&grid, each->text((double)each->total));
    }
    return hdx_grid_print(&grid, report, err);
}

static hdx_status put_functions(checking *self, hdx_error *err)
{
    hdx_report *report = &self->report;
    hdx_grid grid = {.cells.env = report->env};
    hdx_grid_column(&grid, HDX_COLUMN_NUMBER, "stale bytes");
    hdx_grid_column(&grid, HDX_COLUMN_EXTRA, "call sites");
    hdx_grid_column(&grid, HDX_COLUMN_WORD, "cause");
    hdx_grid_place_columns(&grid);
    for (size_t i = 0; i < hdx_report_rows(report, self->functions.count); i++) {
        const function_fate *fate = &self->functions.items[i];
        const hdx_place place = hdx_place_of_function(&report->view.names, fate->frame);
        hdx_grid_phrase(&grid, hdx_size_text((double)fate->stale_bytes));
        hdx_grid_phrase(&grid, hdx_phrase_of("%u of %u", fate->stale_call_sites, fate->call_sites));
        hdx_grid_cell(&grid, HDX_INK_PLAIN, cause_of(fate));
        hdx_grid_place(&grid, HDX_INK_PLAIN, &place);
    }
    HDX_TRY(hdx_grid_print(&grid, report, err));
    hdx_report_put_rest(report, self->functions.count);
    return HDX_OK;
}

static hdx_status write_verdict(checking *self, hdx_error *err)
{
    score scores[SCORES];
    list_scores(&self->summary, scores);
    if (hdx_report_is_json(&self->report)) {
        write_json(self, scores);
        return HDX_OK;
    }
    const size_t stale = self->functions.count;
    if (stale)
        hdx_put_paragraph(&self->report, "%s function%s went stale.", hdx_grouped_text(stale).text,
                          hdx_plural(stale));
    else if (self->summary.bytes == 0 && self->summary.call_sites == 0)
        hdx_put_paragraph(&self->report, "The profile is empty.");
    else
        hdx_put_paragraph(&self->report, "The whole profile still matches.");
    hdx_put_left_out(&self->report, &self->report.view, "");
    HDX_TRY(put_scores(&self->report, scores, err));
    return stale ? put_functions(self, err) : HDX_OK;
}

hdx_status hdx_report_check(const hdx_inputs *inputs, const hdx_inputs *build,
                            const hdx_destination *destination, const hdx_report_options *options,
                            hdx_check_summary *summary, hdx_error *err)
{
    const hdx_env *env = &inputs->env;
    checking self = {.build.env = env};
    hdx_status status =
        hdx_report_open(&self.report, inputs, destination, options, HDX_FORMATS_TO_READ, err);
    if (status == HDX_OK)
        status = judge(&self, inputs, build, err);
    if (status == HDX_OK) {
        hdx_results_copy(summary, &self.summary, sizeof self.summary);
        status = write_verdict(&self, err);
    }
    hdx_catalog_free(&self.build);
    hdx_vec_free(env, &self.frame_is_stale);
    hdx_vec_free(env, &self.stale_frames);
    hdx_vec_free(env, &self.functions);
    return hdx_report_close(&self.report, status, err);
}
