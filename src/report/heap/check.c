/* How much of a profile still matches a newer build. */
#include "heap/symbolize/survey.h"
#include "input/inputs.h"
#include "repair/rules.h"
#include "report/heap/kept_hints.h"
#include "report/heap/print.h"
#include "report/heap/reports.h"

typedef struct function_fate {
    uint32_t frame; /* any of its own */
    uint32_t call_sites, stale_call_sites;
    uint64_t stale_bytes; /* of the contexts whose innermost stale frame is here */
    uint64_t stale_cold_bytes;
    uint64_t rank;
    bool is_in_build;
} function_fate;

typedef struct checking {
    hdx_report *report;
    hdx_view view;
    hdx_catalog build;
    uint8_t *verdicts; /* by frame */
    hdx_kept_hints hints;
    hdx_u32_vec stale_frames;         /* the innermost of each chain, or HDX_NO_ID */
    HDX_VEC(function_fate) functions; /* numbered as the names; in the end, the stale ones */
    hdx_check_summary summary;
} checking;

static bool is_by_cold(const checking *self)
{
    return self->report->options.measure == HDX_MEASURE_COLD_BYTES;
}

/* Frames are sorted, so two that differ only in being inline are neighbours. */
static bool repeats_place(const hdx_catalog *catalog, uint32_t id)
{
    const hdx_frame_key *keys = hdx_set_array(&catalog->frames, hdx_frame_key);
    return id && memcmp(&keys[id - 1], &keys[id], offsetof(hdx_frame_key, is_inline)) == 0;
}

static hdx_status judge_frames(checking *self, hdx_error *err)
{
    const hdx_view *view = &self->view;
    self->verdicts =
        hdx_new_array(self->report->env, uint8_t, hdx_set_count(&view->catalog->frames));
    if (!self->verdicts)
        return hdx_fail_memory(err);
    HDX_TRY(hdx_judge_frames(view->catalog, &self->build, self->verdicts, err));
    for (uint32_t id = 0; id < hdx_set_count(&view->catalog->frames); id++) {
        const bool counts = self->verdicts[id] != HDX_FRAME_IS_UNPLACED;
        const bool is_stale = self->verdicts[id] == HDX_FRAME_IS_STALE;
        const uint32_t function = view->names.of_frame.items[id];
        if (function == self->functions.count)
            HDX_TRY(hdx_vec_push(self->report->env, &self->functions, (function_fate){.frame = id},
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
    const hdx_set *guids = &self->view.names.guids;
    for (uint32_t id = 0; id < hdx_set_count(&self->build.frames); id++) {
        const uint64_t guid = hdx_catalog_frame(&self->build, id).function;
        const uint32_t function = hdx_set_find(guids, &guid, sizeof guid);
        if (function < self->functions.count)
            self->functions.items[function].is_in_build = true;
    }
}

static hdx_status judge_chains(checking *self, hdx_error *err)
{
    const hdx_catalog *catalog = self->view.catalog;
    for (uint32_t id = 0; id < hdx_set_count(&catalog->chains); id++) {
        const hdx_chain chain = hdx_catalog_chain(catalog, id);
        uint32_t stale = HDX_NO_ID;
        for (size_t i = 0; i < chain.length && stale == HDX_NO_ID; i++)
            if (self->verdicts[chain.frames[i]] == HDX_FRAME_IS_STALE)
                stale = chain.frames[i];
        HDX_TRY(hdx_vec_push(self->report->env, &self->stale_frames, stale, err));
    }
    return HDX_OK;
}

static void add_to(uint64_t *sum, uint64_t amount)
{
    *sum = hdx_saturating_add(*sum, amount);
}

/* Gives how many of its chains match, from the inside. */
static uint32_t weigh_sample(checking *self, const hdx_stack_sum *sample)
{
    const uint64_t bytes = sample->sums.of[HDX_MEASURE_BYTES];
    add_to(&self->summary.bytes, bytes);
    for (uint32_t depth = 0; depth <= sample->stack.caller_count; depth++) {
        const uint32_t stale = self->stale_frames.items[hdx_stack_chain(&sample->stack, depth)];
        if (stale != HDX_NO_ID) {
            const uint32_t function = self->view.names.of_frame.items[stale];
            add_to(&self->functions.items[function].stale_bytes, bytes);
            add_to(&self->functions.items[function].stale_cold_bytes,
                   sample->sums.of[HDX_MEASURE_COLD_BYTES]);
            return depth;
        }
        if (depth == 0)
            add_to(&self->summary.matching_site_bytes, bytes);
    }
    add_to(&self->summary.matching_bytes, bytes);
    return sample->stack.caller_count + 1;
}

static int compare_fates(const void *left, const void *right)
{
    const function_fate *a = left, *b = right;
    const int order = a->rank != b->rank ? HDX_ORDER(b->rank, a->rank)
                                         : HDX_ORDER(b->stale_bytes, a->stale_bytes);
    return order ? order : HDX_ORDER(a->frame, b->frame);
}

static void keep_stale_functions(checking *self)
{
    hdx_check_summary *summary = &self->summary;
    size_t kept = 0;
    for (size_t i = 0; i < self->functions.count; i++) {
        function_fate fate = self->functions.items[i];
        fate.rank = is_by_cold(self) ? fate.stale_cold_bytes : 0;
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

static hdx_status judge(checking *self, const hdx_heap_input *input, const hdx_inputs *build,
                        hdx_error *err)
{
    hdx_view *view = &self->view;
    if (build->binaries.count == 0)
        return hdx_fail(err, HDX_ERR_USAGE, NULL, "there is no binary to check against");
    HDX_TRY(hdx_survey(&build->binaries, &build->debug_dirs, &self->build, NULL, err));
    hdx_view_open(view, input, &self->report->options);
    if (is_by_cold(self))
        HDX_TRY(hdx_view_require_measure(view, err));
    view->goes_by_guid = true;
    HDX_TRY(hdx_view_find_names(view, err));
    HDX_TRY(hdx_names_learn(&view->names, &self->build, err));
    HDX_TRY(judge_frames(self, err));
    HDX_TRY(judge_chains(self, err));
    mark_functions_in_build(self);
    hdx_catalog_free(&self->build);
    const hdx_stack_sum *sample;
    hdx_status status;
    while ((status = hdx_view_next(view, &sample, err)) == HDX_OK) {
        const uint32_t matching = weigh_sample(self, sample);
        if (is_by_cold(self))
            HDX_TRY(hdx_kept_hints_add(self->report->env, &self->hints, sample, matching, err));
    }
    self->summary.cold_bytes = is_by_cold(self) ? view->totals.of[HDX_MEASURE_COLD_BYTES] : 0;
    self->summary.hinted_cold_bytes = hdx_kept_hints_total(self->report->env, &self->hints);
    keep_stale_functions(self);
    return hdx_ended(status);
}

typedef struct score {
    const char *key, *label;
    uint64_t matching, total;
    hdx_phrase (*text)(double amount);
} score;

enum {
    SCORES = 5 /* the first only by cold bytes */
};

static void list_scores(const hdx_check_summary *of, score scores[SCORES])
{
    const score all[SCORES] = {
        {"cold_bytes", "cold bytes, still hinted", of->hinted_cold_bytes, of->cold_bytes,
         hdx_size_text},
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
    hdx_json_integer(json, "stale_cold_bytes", fate->stale_cold_bytes);
    hdx_json_integer(json, "call_sites", fate->call_sites);
    hdx_json_integer(json, "stale_call_sites", fate->stale_call_sites);
    hdx_json_place(json, &place);
    hdx_json_end_object(json);
}

static void write_json(checking *self, const score scores[SCORES])
{
    hdx_report *report = self->report;
    hdx_json json;
    hdx_heap_json_begin(&json, report, "check", HDX_JSON_INDENTED);
    hdx_json_profile(&json, &self->view);
    if (!is_by_cold(self))
        hdx_json_null(&json, scores[0].key);
    for (size_t i = !is_by_cold(self); i < SCORES; i++) {
        hdx_json_object(&json, scores[i].key);
        hdx_json_integer(&json, "matching", scores[i].matching);
        hdx_json_integer(&json, "total", scores[i].total);
        hdx_json_real(&json, "share", share_of(&scores[i]));
        hdx_json_end_object(&json);
    }
    hdx_json_integer(&json, "row_count", self->functions.count);
    hdx_json_array(&json, "rows");
    for (size_t i = 0; i < hdx_report_rows(report, self->functions.count); i++)
        json_function(&json, &self->view.names, &self->functions.items[i]);
    hdx_json_end_array(&json);
    hdx_json_end(&json);
}

static hdx_status put_scores(hdx_report *report, const score scores[SCORES], size_t first,
                             hdx_error *err)
{
    hdx_grid grid = {.cells.env = report->env};
    hdx_grid_column(&grid, HDX_COLUMN_WORD, "");
    hdx_grid_column(&grid, HDX_COLUMN_NUMBER, "share");
    hdx_grid_column(&grid, HDX_COLUMN_EXTRA, "matching");
    hdx_grid_column(&grid, HDX_COLUMN_EXTRA, "total");
    for (const score *each = scores + first; each < scores + SCORES; each++) {
        hdx_grid_cell(&grid, HDX_INK_PLAIN, each->label);
        hdx_grid_cell(&grid, each->matching == each->total ? HDX_INK_GREEN : HDX_INK_RED,
                      hdx_match_text(each->matching, each->total).text);
        hdx_grid_phrase(&grid, each->text((double)each->matching));
        hdx_grid_phrase(&grid, each->text((double)each->total));
    }
    return hdx_grid_print(&grid, report, err);
}

static hdx_status put_functions(checking *self, hdx_error *err)
{
    hdx_report *report = self->report;
    hdx_grid grid = {.cells.env = report->env};
    hdx_grid_column(&grid, HDX_COLUMN_NUMBER,
                    is_by_cold(self) ? "stale cold bytes" : "stale bytes");
    hdx_grid_column(&grid, HDX_COLUMN_EXTRA, "call sites");
    hdx_grid_column(&grid, HDX_COLUMN_WORD, "cause");
    hdx_grid_place_columns(&grid);
    for (size_t i = 0; i < hdx_report_rows(report, self->functions.count); i++) {
        const function_fate *fate = &self->functions.items[i];
        const hdx_place place = hdx_place_of_function(&self->view.names, fate->frame);
        hdx_grid_phrase(&grid, hdx_size_text((double)(is_by_cold(self) ? fate->stale_cold_bytes
                                                                       : fate->stale_bytes)));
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
    if (hdx_report_is_json(self->report)) {
        write_json(self, scores);
        return HDX_OK;
    }
    const size_t stale = self->functions.count;
    if (stale)
        hdx_put_paragraph(self->report, "%s function%s went stale.", hdx_grouped_text(stale).text,
                          hdx_plural(stale));
    else if (self->summary.bytes == 0 && self->summary.call_sites == 0)
        hdx_put_paragraph(self->report, "The profile is empty.");
    else
        hdx_put_paragraph(self->report, "The whole profile still matches.");
    hdx_put_left_out(self->report, &self->view, "");
    HDX_TRY(put_scores(self->report, scores, !is_by_cold(self), err));
    if (!stale)
        return HDX_OK;
    HDX_TRY(put_functions(self, err));
    if (self->summary.matching_functions || self->functions.items[0].is_in_build)
        hdx_note(self->report->env, NULL, NULL,
                 "'heapdex repair' follows lines that moved, and functions that were renamed");
    return HDX_OK;
}

hdx_status hdx_heap_check(hdx_report *report, const hdx_heap_input *input, const hdx_inputs *build,
                          hdx_check_summary *summary, hdx_error *err)
{
    const hdx_env *env = report->env;
    checking self = {.report = report, .build.env = env};
    hdx_status status = judge(&self, input, build, err);
    if (status == HDX_OK) {
        *summary = self.summary;
        status = write_verdict(&self, err);
    }
    hdx_catalog_free(&self.build);
    hdx_free(env, self.verdicts);
    hdx_kept_hints_free(env, &self.hints);
    hdx_vec_free(env, &self.stale_frames);
    hdx_vec_free(env, &self.functions);
    hdx_view_close(&self.view);
    return status;
}
