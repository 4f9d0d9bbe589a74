/* How alike two profiles are, and whose share changed. Each side is streamed, and its functions are
   looked up in the other. */
#include "report/functions/print.h"
#include "report/functions/reports.h"

#include <math.h>

enum {
    BEFORE,
    AFTER,
    SIDES
};

static const char *const side_names[SIDES] = {"before", "after"};

typedef enum change_kind {
    ROSE,
    FELL,
    APPEARED,
    VANISHED,
    UNCHANGED,
    CHANGE_KINDS
} change_kind;

static const struct {
    const char *name;
    hdx_ink ink;
} kinds[CHANGE_KINDS] = {{"rose", HDX_INK_RED},
                         {"fell", HDX_INK_BLUE},
                         {"appeared", HDX_INK_RED},
                         {"vanished", HDX_INK_BLUE},
                         {"unchanged", HDX_INK_PLAIN}};

typedef struct change {
    hdx_figures sides[SIDES];
    bool is_paired;
} change;

typedef struct side {
    hdx_function_source *source;
    hdx_function_totals all, passed;
} side;

typedef struct comparison {
    hdx_listing list;
    side sides[SIDES];
    unsigned at; /* the side that is being streamed */
    double similarity;
    uint64_t pairs, counts[CHANGE_KINDS], class_changes, hash_changes;

    /* In text, changes of class and hash have a table of their own, or those of share would crowd
       them out. */
    hdx_rows rows, other_rows;
} comparison;

static double share_in(const comparison *self, const change *each, unsigned at)
{
    const hdx_amount by = self->list.by;
    return hdx_share(each->sides[at].of[by], hdx_whole_of(&self->sides[at].all, by));
}

static double delta_of(const comparison *self, const change *each)
{
    return share_in(self, each, AFTER) - share_in(self, each, BEFORE);
}

/* A sparse profile lacks the functions that did not run, so those count as not being there. */
static change_kind kind_of(const comparison *self, const change *each)
{
    const double delta = delta_of(self, each);
    if (delta > 0)
        return each->sides[BEFORE].of[self->list.by] ? ROSE : APPEARED;
    if (delta < 0)
        return each->sides[AFTER].of[self->list.by] ? FELL : VANISHED;
    return UNCHANGED;
}

static bool changed_class(const change *each)
{
    const hdx_heat was = each->sides[BEFORE].heat, is = each->sides[AFTER].heat;
    return was && is && was != is;
}

static bool changed_hash(const change *each)
{
    return each->is_paired && each->sides[BEFORE].hash != each->sides[AFTER].hash;
}

/* Doubles that are not negative are in the order of their bits. */
static uint64_t rank_of(double amount)
{
    uint64_t bits;
    memcpy(&bits, &amount, sizeof bits);
    return bits;
}

static hdx_status note(comparison *self, hdx_function_name name, const change *each, hdx_error *err)
{
    if (!hdx_name_passes(&self->list.labeller, name))
        return HDX_OK;
    const change_kind kind = kind_of(self, each);
    const bool is_other = changed_class(each) || changed_hash(each);
    const bool is_json = hdx_report_is_json(self->list.report);
    self->counts[kind]++;
    self->class_changes += changed_class(each);
    self->hash_changes += changed_hash(each);
    if (kind != UNCHANGED || (is_other && is_json))
        HDX_TRY(hdx_rows_offer(&self->rows, rank_of(fabs(delta_of(self, each))), name, each,
                               sizeof *each, err));
    if (!is_other || is_json)
        return HDX_OK;
    const double share = fmax(share_in(self, each, BEFORE), share_in(self, each, AFTER));
    return hdx_rows_offer(&self->other_rows, rank_of(share), name, each, sizeof *each, err);
}

/* Finds the function of the other side that has the same hash; or else, if each side has only one
   of that name, that one. Gives HDX_NOT_FOUND if there is neither. */
static hdx_status find_partner(comparison *self, const hdx_counted_function *function,
                               hdx_figures *partner, hdx_error *err)
{
    hdx_function_source *ours = self->sides[self->at].source;
    hdx_function_source *theirs = self->sides[!self->at].source;
    size_t count = 0;
    hdx_status status;
    for (; (status = theirs->kind->find(theirs, function, count, partner, err)) == HDX_OK; count++)
        if (partner->hash == function->figures.hash)
            return HDX_OK;
    if (count != 1 || status != HDX_NOT_FOUND)
        return status;
    status = ours->kind->find(ours, function, 1, &(hdx_figures){0}, err);
    return status == HDX_NOT_FOUND ? HDX_OK : status == HDX_OK ? HDX_NOT_FOUND : status;
}

static hdx_status pair(void *context, const hdx_counted_function *function, hdx_error *err)
{
    comparison *self = context;
    change each;
    memset(&each, 0, sizeof each);
    each.sides[self->at] = function->figures;
    hdx_figures partner;
    const hdx_status status = find_partner(self, function, &partner, err);
    if (hdx_failed(status) || (status == HDX_OK && self->at == BEFORE))
        return status;
    if (status == HDX_OK) {
        each.sides[!self->at] = partner;
        each.is_paired = true;
        self->pairs++;
    }
    return note(self, function->name, &each, err);
}

static hdx_status add_up(void *context, const hdx_counted_function *function, hdx_error *err)
{
    (void)err;
    comparison *self = context;
    hdx_function_totals_add(&self->sides[self->at].all, &function->figures);
    if (hdx_name_passes(&self->list.labeller, function->name))
        hdx_function_totals_add(&self->sides[self->at].passed, &function->figures);
    return HDX_OK;
}

static hdx_status stream(comparison *self, unsigned at, hdx_counted_visitor visit, hdx_error *err)
{
    self->at = at;
    return hdx_each_function(self->sides[at].source, visit, self, err);
}

static hdx_status find_changes(comparison *self, hdx_error *err)
{
    HDX_TRY(hdx_rows_open(&self->rows, self->list.report, err));
    HDX_TRY(hdx_rows_open(&self->other_rows, self->list.report, err));
    HDX_TRY(stream(self, AFTER, pair, err));
    return self->pairs < self->sides[BEFORE].all.functions ? stream(self, BEFORE, pair, err)
                                                           : HDX_OK;
}

static double total_of(const comparison *self, unsigned at)
{
    return (double)hdx_whole_of(&self->sides[at].passed, self->list.by);
}

/* Not a number, or infinite, if there was nothing before. */
static double growth_of(const comparison *self)
{
    const double before = total_of(self, BEFORE);
    return before > 0 ? (total_of(self, AFTER) - before) / before : (double)NAN;
}

static hdx_status json_change(hdx_listing *list, hdx_function_name name, void *data, hdx_error *err)
{
    (void)err;
    const comparison *self = (comparison *)list;
    const change *each = data;
    hdx_json *json = &list->json;
    hdx_list_json_name(list, name);
    hdx_json_text(json, "change", kinds[kind_of(self, each)].name);
    hdx_json_bool(json, "changed_class", changed_class(each));
    hdx_json_bool(json, "changed_hash", changed_hash(each));
    hdx_json_real(json, "delta", delta_of(self, each));
    for (unsigned at = 0; at < SIDES; at++) {
        hdx_json_object(json, side_names[at]);
        hdx_json_figures(json, self->sides[at].source, &each->sides[at]);
        hdx_json_real(json, "share", share_in(self, each, at));
        hdx_json_end_object(json);
    }
    return HDX_OK;
}

static hdx_status write_json(comparison *self, hdx_error *err)
{
    hdx_json *json = &self->list.json;
    hdx_list_json_begin(&self->list, "diff", HDX_JSON_INDENTED);
    hdx_json_real(json, "similarity", self->similarity);
    hdx_json_text(json, "by", hdx_amounts[self->list.by].key);
    for (unsigned at = 0; at < SIDES; at++) {
        hdx_json_object(json, side_names[at]);
        hdx_json_function_totals(json, self->sides[at].source, &self->sides[at].passed);
        hdx_json_heat_thresholds(json, self->sides[at].source);
        hdx_json_end_object(json);
    }
    hdx_json_real(json, "growth", growth_of(self));
    hdx_json_object(json, "counts");
    for (unsigned kind = 0; kind < CHANGE_KINDS; kind++)
        hdx_json_integer(json, kinds[kind].name, self->counts[kind]);
    hdx_json_integer(json, "changed_class", self->class_changes);
    hdx_json_integer(json, "changed_hash", self->hash_changes);
    hdx_json_end_object(json);
    hdx_json_integer(json, "row_count", self->rows.count);
    return hdx_list_as_json(&self->list, "rows", &self->rows, json_change, &(change){0},
                            sizeof(change), err);
}

static hdx_phrase signed_percent(double share)
{
    return hdx_phrase_of("%s%s", share < 0 ? "-" : "+", hdx_percent_text(fabs(share)).text);
}

static void put_overview(comparison *self)
{
    hdx_report *report = self->list.report;
    hdx_phrase growth = {""};
    if (isfinite(growth_of(self)))
        growth = hdx_phrase_of(" (%s)", signed_percent(growth_of(self)).text);
    hdx_put_paragraph(report, "Similarity: %s. Total %s%s: from %s to %s%s.",
                      hdx_fine_percent_text(self->similarity).text,
                      hdx_unit_of(self->list.source, self->list.by),
                      hdx_is_filtering(&self->list.labeller) ? " after filtering" : "",
                      hdx_count_text(total_of(self, BEFORE)).text,
                      hdx_count_text(total_of(self, AFTER)).text, growth.text);
    hdx_put_paragraph(
        report,
        "By share: %s rose, %s fell, %s appeared, %s vanished; %s changed class, %s changed hash.",
        hdx_grouped_text(self->counts[ROSE]).text, hdx_grouped_text(self->counts[FELL]).text,
        hdx_grouped_text(self->counts[APPEARED]).text,
        hdx_grouped_text(self->counts[VANISHED]).text, hdx_grouped_text(self->class_changes).text,
        hdx_grouped_text(self->hash_changes).text);
}

static hdx_status put_shares(comparison *self, hdx_function_name name, const change *each,
                             hdx_error *err)
{
    for (unsigned at = 0; at < SIDES; at++)
        hdx_grid_phrase(&self->list.grid, hdx_percent_text(share_in(self, each, at)));
    return hdx_list_name(&self->list, name, err);
}

static hdx_status put_change(hdx_listing *list, hdx_function_name name, void *data, hdx_error *err)
{
    comparison *self = (comparison *)list;
    const change_kind kind = kind_of(self, data);
    hdx_grid_cell(&list->grid, kinds[kind].ink, signed_percent(delta_of(self, data)).text);
    hdx_grid_cell(&list->grid, kinds[kind].ink, kinds[kind].name);
    return put_shares(self, name, data, err);
}

static hdx_status put_other_change(hdx_listing *list, hdx_function_name name, void *data,
                                   hdx_error *err)
{
    const change *each = data;
    for (unsigned at = 0; at < SIDES; at++)
        hdx_list_heat(list, each->sides[at].heat);
    hdx_grid_cell(&list->grid, HDX_INK_MAGENTA, changed_hash(each) ? "changed" : "");
    return put_shares((comparison *)list, name, each, err);
}

static hdx_status put_table(comparison *self, hdx_rows *rows, hdx_row_printer print, hdx_error *err)
{
    for (unsigned at = 0; at < SIDES; at++)
        hdx_grid_column(&self->list.grid, HDX_COLUMN_EXTRA, side_names[at]);
    hdx_list_name_columns(&self->list);
    return hdx_list_as_table(&self->list, rows, print, &(change){0}, sizeof(change), err);
}

static hdx_status write_text(comparison *self, hdx_error *err)
{
    hdx_grid *grid = &self->list.grid;
    put_overview(self);
    hdx_grid_column(grid, HDX_COLUMN_NUMBER, "share");
    hdx_grid_column(grid, HDX_COLUMN_WORD, "change");
    HDX_TRY(put_table(self, &self->rows, put_change, err));
    hdx_grid_column(grid, HDX_COLUMN_WORD, "was");
    hdx_grid_column(grid, HDX_COLUMN_WORD, "is now");
    hdx_grid_column(grid, HDX_COLUMN_WORD, self->hash_changes ? "hash" : "");
    return put_table(self, &self->other_rows, put_other_change, err);
}

static hdx_status compare(comparison *self, hdx_error *err)
{
    hdx_report *report = self->list.report;
    hdx_function_source *before = self->sides[BEFORE].source, *after = self->sides[AFTER].source;
    HDX_TRY(hdx_choose_amount(before, report->options.measure, &self->list.by, err));
    for (unsigned at = 0; at < SIDES; at++)
        HDX_TRY(stream(self, at, add_up, err));
    HDX_TRY(after->kind->similarity(before, after, &self->similarity, err));
    if (report->options.format == HDX_REPORT_HTML)
        return hdx_functions_page(report, before, after, self->similarity, err);
    HDX_TRY(find_changes(self, err));
    return hdx_report_is_json(report) ? write_json(self, err) : write_text(self, err);
}

hdx_status hdx_functions_diff(hdx_report *report, hdx_function_source *before,
                              hdx_function_source *after, hdx_diff_summary *summary, hdx_error *err)
{
    comparison self = {.sides = {{.source = before}, {.source = after}}};
    hdx_status status = hdx_listing_open(&self.list, report, after, err);
    if (status == HDX_OK)
        status = compare(&self, err);
    summary->similarity = self.similarity;
    summary->counts_before = total_of(&self, BEFORE);
    summary->counts_after = total_of(&self, AFTER);
    hdx_rows_close(&self.rows);
    hdx_rows_close(&self.other_rows);
    return hdx_listing_close(&self.list, status, err);
}
