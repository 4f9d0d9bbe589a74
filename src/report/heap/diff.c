/* What changed between two profiles, per run. */
#include "report/heap/export.h"
#include "report/heap/ranking.h"
#include "report/heap/reports.h"

#include <math.h>

enum {
    BEFORE,
    AFTER,
    SIDES
};

static const char *const side_names[SIDES] = {"before", "after"};

typedef enum change_kind {
    GREW,
    SHRANK,
    APPEARED,
    VANISHED,
    UNCHANGED,
    CHANGE_KINDS
} change_kind;

static const struct {
    const char *name;
    hdx_ink ink;
} kinds[CHANGE_KINDS] = {{"grew", HDX_INK_RED},
                         {"shrank", HDX_INK_GREEN},
                         {"appeared", HDX_INK_RED},
                         {"vanished", HDX_INK_GREEN},
                         {"unchanged", HDX_INK_PLAIN}};

typedef struct side {
    hdx_view view;
    hdx_ranking ranking;
    uint64_t runs;
    bool runs_are_assumed;
} side;

typedef struct change {
    const hdx_row *rows[SIDES]; /* one may be NULL */
    double delta;
    size_t arrival; /* breaks ties */
    change_kind kind;
    bool changed_class;
} change;

typedef struct comparison {
    hdx_report *report;
    hdx_disambiguator disambiguator;
    side sides[SIDES];
    HDX_VEC(change) changes; /* the largest first */
    uint64_t counts[CHANGE_KINDS];
    uint64_t class_changes;
} comparison;

static void choose_runs(side *self, uint64_t given)
{
    const uint64_t stated = hdx_view_runs(&self->view);
    self->runs = given ? given : HDX_MAX(stated, 1);
    self->runs_are_assumed = !given && hdx_view_has_trait(&self->view, HDX_TRAIT_RUNS_GUESSED);
    if (self->runs_are_assumed)
        hdx_warn(self->view.catalog->env, self->view.name,
                 "give the true counts with hdx_report_options.runs_before and "
                 "hdx_report_options.runs_after",
                 "LLVM's formats keep no count of runs; assuming %s",
                 hdx_grouped_text(self->runs).text);
}

/* The two pool their names, since a frame must be blamed alike in both. */
static hdx_status open_sides(comparison *self, const hdx_heap_input *const inputs[SIDES],
                             hdx_error *err)
{
    const hdx_report_options *options = &self->report->options;
    for (unsigned at = 0; at < SIDES; at++) {
        side *each = &self->sides[at];
        each->ranking = (hdx_ranking){.view = &each->view, .grouping = options->grouping};
        hdx_view_open(&each->view, inputs[at], options);
        HDX_TRY(hdx_view_find_names(&each->view, err));
        choose_runs(each, at == BEFORE ? options->runs_before : options->runs_after);
    }
    for (unsigned at = 0; at < SIDES; at++) {
        side *each = &self->sides[at];
        HDX_TRY(hdx_names_share(&each->view.names, &self->sides[!at].view.names, err));
        HDX_TRY(hdx_view_assign_blame(&each->view, err));
    }
    return HDX_OK;
}

static const hdx_sums *sums_of(const hdx_row *row)
{
    static const hdx_sums nothing;
    return row ? &row->sums : &nothing;
}

static double per_run(const comparison *self, unsigned at, const hdx_sums *sums)
{
    return hdx_share(sums->of[self->report->options.measure], self->sides[at].runs);
}

static double total_per_run(const comparison *self, unsigned at)
{
    return per_run(self, at, &self->sides[at].view.totals);
}

static change_kind kind_of(const comparison *self, const hdx_row *before, const hdx_row *after)
{
    if (!before || !after)
        return before ? VANISHED : APPEARED;
    const hdx_measure by = self->report->options.measure;
    const int order =
        hdx_compare_wide(hdx_multiply_wide(after->sums.of[by], self->sides[BEFORE].runs),
                         hdx_multiply_wide(before->sums.of[by], self->sides[AFTER].runs));
    return order == 0 ? UNCHANGED : order > 0 ? GREW : SHRANK;
}

static hdx_status note(comparison *self, const hdx_row *before, const hdx_row *after,
                       hdx_error *err)
{
    const hdx_measure by = self->report->options.measure;
    if (sums_of(before)->of[by] == 0 && sums_of(after)->of[by] == 0)
        return HDX_OK;
    const char *was = hdx_class_name(sums_of(before)), *is = hdx_class_name(sums_of(after));
    const change noted = {.rows = {before, after},
                          .delta = per_run(self, AFTER, sums_of(after)) -
                                   per_run(self, BEFORE, sums_of(before)),
                          .arrival = self->changes.count,
                          .kind = kind_of(self, before, after),
                          .changed_class = was[0] && is[0] && strcmp(was, is) != 0};
    self->counts[noted.kind]++;
    self->class_changes += noted.changed_class;
    if (noted.kind == UNCHANGED && !noted.changed_class)
        return HDX_OK;
    return hdx_vec_push(self->report->env, &self->changes, noted, err);
}

static int compare_changes(const void *left, const void *right)
{
    const change *a = left, *b = right;
    const int order = HDX_ORDER(fabs(b->delta), fabs(a->delta));
    return order ? order : HDX_ORDER(a->arrival, b->arrival);
}

static hdx_status find_changes(comparison *self, hdx_error *err)
{
    const hdx_ranking *before = &self->sides[BEFORE].ranking, *after = &self->sides[AFTER].ranking;
    for (unsigned at = 0; at < SIDES; at++)
        HDX_TRY(hdx_ranking_fill(&self->sides[at].ranking, err));
    for (size_t i = 0; i < after->rows.count; i++)
        HDX_TRY(note(self, hdx_ranking_find(before, after, i), &after->rows.items[i], err));
    for (size_t i = 0; i < before->rows.count; i++)
        if (!hdx_ranking_find(after, before, i))
            HDX_TRY(note(self, &before->rows.items[i], NULL, err));
    hdx_vec_sort(&self->changes, compare_changes);
    return HDX_OK;
}

/* The side that says where a row is. */
static unsigned telling_side(const change *each)
{
    return each->rows[AFTER] ? AFTER : BEFORE;
}

static void json_change(hdx_json *json, const comparison *self, const change *each)
{
    hdx_json_object(json, NULL);
    hdx_json_text(json, "change", kinds[each->kind].name);
    hdx_json_bool(json, "changed_class", each->changed_class);
    hdx_json_real(json, "delta", each->delta);
    for (unsigned at = 0; at < SIDES; at++) {
        hdx_json_object(json, side_names[at]);
        hdx_json_real(json, "per_run", per_run(self, at, sums_of(each->rows[at])));
        hdx_json_sums(json, &self->sides[at].view, sums_of(each->rows[at]));
        hdx_json_end_object(json);
    }
    const unsigned at = telling_side(each);
    hdx_json_row_place(json, &self->sides[at].ranking, each->rows[at]);
    hdx_json_end_object(json);
}

static void json_overview(hdx_json *json, const comparison *self)
{
    hdx_json_text(json, "by", hdx_measures[self->report->options.measure].key);
    hdx_json_text(json, "group", hdx_grouping_name(self->report->options.grouping));
    for (unsigned at = 0; at < SIDES; at++) {
        hdx_json_object(json, side_names[at]);
        hdx_json_profile(json, &self->sides[at].view);
        hdx_json_integer(json, "divided_by", self->sides[at].runs);
        hdx_json_bool(json, "runs_assumed", self->sides[at].runs_are_assumed);
        hdx_json_real(json, "per_run", total_per_run(self, at));
        hdx_json_end_object(json);
    }
    const double delta = total_per_run(self, AFTER) - total_per_run(self, BEFORE);
    hdx_json_real(json, "delta", delta);
    if (total_per_run(self, BEFORE) > 0)
        hdx_json_real(json, "growth", delta / total_per_run(self, BEFORE));
    else
        hdx_json_null(json, "growth");
    hdx_json_object(json, "counts");
    for (unsigned kind = 0; kind < CHANGE_KINDS; kind++)
        hdx_json_integer(json, kinds[kind].name, self->counts[kind]);
    hdx_json_integer(json, "changed_class", self->class_changes);
    hdx_json_end_object(json);
}

static hdx_status write_json(comparison *self, hdx_error *err)
{
    hdx_report *report = self->report;
    hdx_json json;
    hdx_heap_json_begin(&json, report, "diff", HDX_JSON_INDENTED);
    json_overview(&json, self);
    hdx_json_integer(&json, "row_count", self->changes.count);
    hdx_json_array(&json, "rows");
    hdx_status status = HDX_OK;
    for (size_t i = 0; i < hdx_report_rows(report, self->changes.count) && status == HDX_OK; i++) {
        json_change(&json, self, &self->changes.items[i]);
        status = hdx_sink_drain(report->sink, err);
    }
    hdx_json_end_array(&json);
    hdx_json_end(&json);
    return status;
}

static hdx_phrase amount_text(const comparison *self, double amount)
{
    return hdx_measures[self->report->options.measure].text(amount);
}

static hdx_phrase delta_text(const comparison *self, double delta)
{
    return hdx_phrase_of("%s%s", delta < 0 ? "-" : "+", amount_text(self, fabs(delta)).text);
}

static hdx_phrase runs_text(const side *self)
{
    return hdx_phrase_of("%s run%s%s", hdx_grouped_text(self->runs).text, hdx_plural(self->runs),
                         self->runs_are_assumed ? ", assumed" : "");
}

static void put_overview(comparison *self)
{
    const double before = total_per_run(self, BEFORE), after = total_per_run(self, AFTER);
    hdx_phrase growth = {""};
    if (before > 0)
        growth = hdx_phrase_of(" (%s%s)", after < before ? "" : "+",
                               hdx_percent_text((after - before) / before).text);
    hdx_put_paragraph(self->report, "Total %s per run: %s%s, from %s (%s) to %s (%s).",
                      hdx_measures[self->report->options.measure].heading,
                      delta_text(self, after - before).text, growth.text,
                      amount_text(self, before).text, runs_text(&self->sides[BEFORE]).text,
                      amount_text(self, after).text, runs_text(&self->sides[AFTER]).text);
    hdx_put_left_out(self->report, &self->sides[BEFORE].view, " before");
    hdx_put_left_out(self->report, &self->sides[AFTER].view, " after");
    hdx_put_paragraph(
        self->report, "By %s: %s grew, %s shrank, %s appeared, %s vanished, %s changed class.",
        hdx_grouping_name(self->report->options.grouping),
        hdx_grouped_text(self->counts[GREW]).text, hdx_grouped_text(self->counts[SHRANK]).text,
        hdx_grouped_text(self->counts[APPEARED]).text,
        hdx_grouped_text(self->counts[VANISHED]).text, hdx_grouped_text(self->class_changes).text);
}

static void put_change(hdx_grid *grid, comparison *self, const change *each, bool of_class)
{
    if (of_class) {
        for (unsigned at = 0; at < SIDES; at++)
            hdx_grid_class(grid, &each->rows[at]->sums);
    } else {
        hdx_grid_cell(grid, kinds[each->kind].ink, delta_text(self, each->delta).text);
        hdx_grid_cell(grid, kinds[each->kind].ink, kinds[each->kind].name);
    }
    for (unsigned at = 0; at < SIDES; at++)
        hdx_grid_phrase(grid, amount_text(self, per_run(self, at, sums_of(each->rows[at]))));
    const unsigned at = telling_side(each);
    hdx_grid_row_place(grid, &self->sides[at].ranking, each->rows[at], &self->disambiguator);
}

/* Changes of class have a table of their own, or changes of size would crowd them out. */
static hdx_status put_table(comparison *self, bool of_class, hdx_error *err)
{
    hdx_grid grid = {.cells.env = self->report->env};
    hdx_grid_column(&grid, of_class ? HDX_COLUMN_WORD : HDX_COLUMN_NUMBER,
                    of_class ? "was" : "per run");
    hdx_grid_column(&grid, HDX_COLUMN_WORD, of_class ? "is now" : "change");
    for (unsigned at = 0; at < SIDES; at++)
        hdx_grid_column(&grid, HDX_COLUMN_EXTRA, side_names[at]);
    hdx_grid_place_columns(&grid);
    size_t count = 0;
    for (size_t i = 0; i < self->changes.count; i++) {
        const change *each = &self->changes.items[i];
        const bool belongs = of_class ? each->changed_class : each->kind != UNCHANGED;
        if (belongs && count++ < self->report->options.limit)
            put_change(&grid, self, each, of_class);
    }
    HDX_TRY(hdx_grid_print(&grid, self->report, err));
    hdx_report_put_rest(self->report, count);
    return HDX_OK;
}

static hdx_status write_text(comparison *self, hdx_error *err)
{
    const uint64_t *counts = self->counts;
    put_overview(self);
    HDX_TRY(hdx_disambiguator_number(&self->disambiguator, &self->sides[AFTER].view.names, err));
    HDX_TRY(hdx_disambiguator_number(&self->disambiguator, &self->sides[BEFORE].view.names, err));
    for (size_t i = 0; i < self->changes.count; i++) {
        const unsigned at = telling_side(&self->changes.items[i]);
        HDX_TRY(hdx_note_row(&self->disambiguator, &self->sides[at].ranking,
                             self->changes.items[i].rows[at], err));
    }
    if (counts[GREW] || counts[SHRANK] || counts[APPEARED] || counts[VANISHED])
        HDX_TRY(put_table(self, false, err));
    return self->class_changes ? put_table(self, true, err) : HDX_OK;
}

static hdx_status write_comparison(comparison *self, hdx_error *err)
{
    side *before = &self->sides[BEFORE], *after = &self->sides[AFTER];
    const hdx_page_sides sides = {&before->view, &after->view, before->runs, after->runs};
    if (self->report->options.format == HDX_REPORT_HTML)
        return hdx_compare_on_page(self->report, &sides, err);
    HDX_TRY(find_changes(self, err));
    return hdx_report_is_json(self->report) ? write_json(self, err) : write_text(self, err);
}

static hdx_status compare(comparison *self, const hdx_heap_input *const inputs[SIDES],
                          hdx_diff_summary *summary, hdx_error *err)
{
    HDX_TRY(open_sides(self, inputs, err));
    HDX_TRY(write_comparison(self, err));
    summary->before = total_per_run(self, BEFORE);
    summary->after = total_per_run(self, AFTER);
    return HDX_OK;
}

hdx_status hdx_heap_diff(hdx_report *report, const hdx_heap_input *before,
                         const hdx_heap_input *after, hdx_diff_summary *summary, hdx_error *err)
{
    comparison self = {.report = report, .disambiguator.text.env = report->env};
    const hdx_status status =
        compare(&self, (const hdx_heap_input *[]){before, after}, summary, err);
    hdx_disambiguator_free(&self.disambiguator);
    hdx_vec_free(report->env, &self.changes);
    for (unsigned at = 0; at < SIDES && self.sides[at].ranking.view; at++) {
        hdx_ranking_free(&self.sides[at].ranking);
        hdx_view_close(&self.sides[at].view);
    }
    return status;
}
