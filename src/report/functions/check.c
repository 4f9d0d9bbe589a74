/* How much of a profile still fits a build, and which of its inputs come from another. */
#include "input/inputs.h"
#include "input/plain.h"
#include "port/file.h"
#include "report/functions/print.h"
#include "report/functions/reports.h"

#include <math.h>

static const char *const fate_names[] = {[HDX_FATE_GONE] = "gone", [HDX_FATE_CHANGED] = "changed"};

typedef struct stale_function {
    uint64_t count;
    hdx_fate fate;
    hdx_heat heat;
} stale_function;

typedef struct verdict {
    uint64_t counts, stale_counts;
    uint64_t functions[HDX_FATE_FITS + 1]; /* by their own fate */
} verdict;

typedef struct foreign_input {
    const char *path;
    verdict found;
    bool has_other_ids;
} foreign_input;

typedef struct checking {
    hdx_listing list;
    hdx_build *build;
    verdict whole;
    bool has_stale_inlined;
    hdx_rows rows;
    HDX_VEC(foreign_input) foreign;

    /* Where functions are inlined, one may be stale in many places. */
    hdx_set symbols;
    HDX_VEC(stale_function) stale;
} checking;

/* One pass over a profile. */
typedef struct pass {
    checking *checking;
    verdict *found;
    bool lists_functions;
} pass;

static hdx_status offer(checking *self, const char *symbol, stale_function row, hdx_error *err)
{
    return hdx_rows_offer(&self->rows, row.count, (hdx_function_name){.symbol = symbol}, &row,
                          sizeof row, err);
}

static hdx_status note_stale(checking *self, const char *symbol, stale_function row, hdx_error *err)
{
    if (!self->list.source->kind->has_inlining)
        return offer(self, symbol, row, err);
    const hdx_env *env = self->list.report->env;
    uint32_t id;
    HDX_TRY(hdx_set_add(env, &self->symbols, symbol, strlen(symbol) + 1, &id, err));
    if (id == self->stale.count)
        return hdx_vec_push(env, &self->stale, row, err);
    stale_function *sum = &self->stale.items[id];
    sum->count = hdx_saturating_add(sum->count, row.count);
    sum->heat = HDX_MAX(sum->heat, row.heat);
    return HDX_OK;
}

/* A stale body takes all that was inlined into it along. */
static hdx_status judge_function(void *context, const hdx_counted_function *function,
                                 hdx_error *err)
{
    const pass *it = context;
    checking *self = it->checking;
    uint64_t left = function->figures.of[HDX_AMOUNT_COUNT];
    it->found->counts = hdx_saturating_add(it->found->counts, left);
    for (size_t i = 0; i < function->body_count;) {
        const hdx_body *body = &function->bodies[i++];
        stale_function row = {.count = HDX_MIN(body->total, left), .heat = body->heat};
        HDX_TRY(self->list.source->kind->judge(self->build, function, body, &row.fate, err));
        it->found->functions[row.fate] += body->depth == 0;
        if (row.fate == HDX_FATE_FITS)
            continue;
        for (; i < function->body_count && function->bodies[i].depth > body->depth; i++)
            row.heat = HDX_MAX(row.heat, function->bodies[i].heat);
        left -= row.count;
        self->has_stale_inlined |= body->depth > 0;
        it->found->stale_counts = hdx_saturating_add(it->found->stale_counts, row.count);
        if (it->lists_functions)
            HDX_TRY(note_stale(self, body->symbol, row, err));
    }
    return HDX_OK;
}

static bool shares_an_id(const hdx_function_source *source, const hdx_build *build)
{
    for (size_t i = 0; i < source->build_id_count; i++)
        if (hdx_set_find(&build->ids, source->build_ids[i].bytes, source->build_ids[i].length) !=
            HDX_NO_ID)
            return true;
    return false;
}

/* Functions that are gone may be those of a library that was not named, so build ids come first. */
static hdx_status judge_source(checking *self, hdx_function_source *source, const char *path,
                               hdx_error *err)
{
    foreign_input input = {.path = path};
    HDX_TRY(hdx_each_function(source, judge_function, &(pass){self, &input.found, false}, err));
    const hdx_build *build = self->build;
    const bool has_ids = source->build_id_count && hdx_set_count(&build->ids);
    input.has_other_ids = has_ids && !shares_an_id(source, build);
    const uint64_t *functions = input.found.functions;
    if (input.has_other_ids || functions[HDX_FATE_CHANGED] ||
        (!has_ids && functions[HDX_FATE_GONE]))
        return hdx_vec_push(source->env, &self->foreign, input, err);
    return HDX_OK;
}

static bool can_be_read_again(const hdx_input *input)
{
    hdx_file_info info;
    return input->data.data ||
           (!hdx_is_standard_input(input->path) && hdx_examine(input->path, &info) == 0 &&
            info.type == HDX_REGULAR_FILE);
}

static hdx_status judge_input(checking *self, const hdx_inputs *inputs, size_t index,
                              hdx_error *err)
{
    const hdx_function_kind *kind = self->list.source->kind;
    hdx_inputs one = *inputs;
    one.list.items += index;
    one.list.count = 1;
    const char *path = one.list.items->path;
    if (!can_be_read_again(one.list.items)) {
        hdx_note(&one.env, path, "save it as a file first",
                 "can be read only once, so its own build is not told");
        return HDX_OK;
    }
    hdx_reader *reader;
    hdx_function_source *source = NULL;
    HDX_TRY(hdx_inputs_open(&one, NULL, &reader, err));
    hdx_status status = HDX_OK;
    if (hdx_reader_get_info(reader)->kinds & HDX_KIND_BIT(kind->id))
        status =
            hdx_function_source_open(kind, reader, &one, &self->list.report->options, &source, err);
    if (status == HDX_OK && source)
        status = judge_source(self, source, path, err);
    hdx_function_source_close(source);
    hdx_reader_close(reader);
    return status;
}

static hdx_status judge(checking *self, const hdx_inputs *inputs, hdx_error *err)
{
    hdx_function_source *source = self->list.source;
    HDX_TRY(hdx_rows_open(&self->rows, self->list.report, err));
    HDX_TRY(hdx_each_function(source, judge_function, &(pass){self, &self->whole, true}, err));
    for (uint32_t i = 0; i < self->stale.count; i++)
        HDX_TRY(offer(self, (const char *)hdx_set_member(&self->symbols, i).data,
                      self->stale.items[i], err));
    for (size_t i = 0; i < inputs->list.count && inputs->list.count > 1; i++) {
        hdx_progress(source->env, "checking", i, inputs->list.count);
        HDX_TRY(judge_input(self, inputs, i, err));
    }
    return HDX_OK;
}

static uint64_t functions_in(const verdict *found)
{
    const uint64_t *functions = found->functions;
    return functions[HDX_FATE_GONE] + functions[HDX_FATE_CHANGED] + functions[HDX_FATE_FITS];
}

static const char *printable_path(checking *self, const foreign_input *input)
{
    self->list.text.size = 0;
    hdx_put_printable(&self->list.text, input->path, HDX_MAX_SHOWN_LENGTH);
    return hdx_buffer_text(&self->list.text);
}

static void json_score(hdx_json *json, const char *key, uint64_t matching, uint64_t total)
{
    hdx_json_object(json, key);
    hdx_json_integer(json, "matching", matching);
    hdx_json_integer(json, "total", total);
    hdx_json_real(json, "share", total ? hdx_share(matching, total) : (double)NAN);
    hdx_json_end_object(json);
}

static void json_verdict(hdx_json *json, const verdict *found)
{
    json_score(json, "counts", found->counts - found->stale_counts, found->counts);
    json_score(json, "functions", found->functions[HDX_FATE_FITS], functions_in(found));
    for (unsigned fate = 0; fate < HDX_FATE_FITS; fate++)
        hdx_json_integer(json, fate_names[fate], found->functions[fate]);
}

static hdx_status json_function(hdx_listing *list, hdx_function_name name, void *data,
                                hdx_error *err)
{
    (void)err;
    const stale_function *row = data;
    hdx_list_json_name(list, name);
    hdx_json_text(&list->json, "cause", fate_names[row->fate]);
    hdx_json_integer(&list->json, "count", row->count);
    hdx_json_real(&list->json, "share", hdx_share(row->count, ((checking *)list)->whole.counts));
    hdx_json_text(&list->json, "class", hdx_heat_name(row->heat));
    return HDX_OK;
}

static hdx_status write_json(checking *self, hdx_error *err)
{
    hdx_json *json = &self->list.json;
    hdx_list_json_begin(&self->list, "check", HDX_JSON_INDENTED);
    json_verdict(json, &self->whole);
    hdx_json_array(json, "other_builds");
    for (size_t i = 0; i < self->foreign.count; i++) {
        const foreign_input *input = &self->foreign.items[i];
        hdx_json_object(json, NULL);
        hdx_json_text(json, "input", printable_path(self, input));
        hdx_json_bool(json, "other_build_id", input->has_other_ids);
        json_verdict(json, &input->found);
        hdx_json_end_object(json);
    }
    hdx_json_end_array(json);
    hdx_json_integer(json, "row_count", self->rows.count);
    return hdx_list_as_json(&self->list, "rows", &self->rows, json_function, &(stale_function){0},
                            sizeof(stale_function), err);
}

static hdx_phrase fit_text(const verdict *found)
{
    return found->counts ? hdx_match_text(found->counts - found->stale_counts, found->counts)
                         : hdx_phrase_of("-");
}

static void put_overview(const checking *self)
{
    const verdict *whole = &self->whole;
    const char *unit = self->list.source->kind->unit;
    const hdx_phrase counts =
        whole->counts ? hdx_phrase_of("%s of the %s still fit.", fit_text(whole).text, unit)
                      : hdx_phrase_of("The profile has no %s above 0.", unit);
    hdx_put_paragraph(self->list.report, "%s Of %s %s%s, %s changed and %s %s gone%s.", counts.text,
                      hdx_grouped_text(functions_in(whole)).text,
                      self->list.source->has_contexts ? "context" : "function",
                      hdx_plural(functions_in(whole)),
                      hdx_grouped_text(whole->functions[HDX_FATE_CHANGED]).text,
                      hdx_grouped_text(whole->functions[HDX_FATE_GONE]).text,
                      whole->functions[HDX_FATE_GONE] == 1 ? "is" : "are",
                      self->has_stale_inlined ? ", not counting inlined calls" : "");
}

static hdx_status put_function(hdx_listing *list, hdx_function_name name, void *data,
                               hdx_error *err)
{
    const stale_function *row = data;
    hdx_grid_phrase(&list->grid, hdx_count_text((double)row->count));
    hdx_list_heat(list, row->heat);
    hdx_grid_cell(&list->grid, HDX_INK_PLAIN, fate_names[row->fate]);
    return hdx_list_name(list, name, err);
}

static hdx_status put_functions(checking *self, hdx_error *err)
{
    hdx_listing *list = &self->list;
    hdx_grid_column(&list->grid, HDX_COLUMN_NUMBER, "stale");
    hdx_grid_column(&list->grid, HDX_COLUMN_WORD, list->source->has_thresholds ? "class" : "");
    hdx_grid_column(&list->grid, HDX_COLUMN_WORD, "cause");
    hdx_list_name_columns(list);
    return hdx_list_as_table(list, &self->rows, put_function, &(stale_function){0},
                             sizeof(stale_function), err);
}

static hdx_status put_foreign_inputs(checking *self, hdx_error *err)
{
    hdx_report *report = self->list.report;
    hdx_grid *grid = &self->list.grid;
    hdx_grid_column(grid, HDX_COLUMN_NUMBER, "fits");
    hdx_grid_column(grid, HDX_COLUMN_EXTRA, "changed");
    hdx_grid_column(grid, HDX_COLUMN_EXTRA, "gone");
    hdx_grid_column(grid, HDX_COLUMN_NAME, "input from another build");
    for (size_t i = 0; i < hdx_report_rows(report, self->foreign.count); i++) {
        const foreign_input *input = &self->foreign.items[i];
        hdx_grid_phrase(grid, fit_text(&input->found));
        hdx_grid_phrase(grid, hdx_grouped_text(input->found.functions[HDX_FATE_CHANGED]));
        hdx_grid_phrase(grid, hdx_grouped_text(input->found.functions[HDX_FATE_GONE]));
        hdx_grid_cell(grid, HDX_INK_PLAIN, printable_path(self, input));
    }
    HDX_TRY(hdx_grid_print(grid, report, err));
    hdx_report_put_rest(report, self->foreign.count);
    return HDX_OK;
}

static hdx_status write_text(checking *self, hdx_error *err)
{
    put_overview(self);
    HDX_TRY(put_functions(self, err));
    return self->foreign.count ? put_foreign_inputs(self, err) : HDX_OK;
}

hdx_status hdx_functions_check(hdx_report *report, hdx_function_source *source,
                               const hdx_inputs *inputs, hdx_build *build,
                               hdx_check_summary *summary, hdx_error *err)
{
    checking self = {.build = build};
    hdx_status status = hdx_listing_open(&self.list, report, source, err);
    if (status == HDX_OK)
        status = judge(&self, inputs, err);
    if (status == HDX_OK)
        status = hdx_report_is_json(report) ? write_json(&self, err) : write_text(&self, err);
    summary->counts = self.whole.counts;
    summary->matching_counts = self.whole.counts - self.whole.stale_counts;
    summary->foreign_inputs = self.foreign.count;
    hdx_rows_close(&self.rows);
    hdx_vec_free(report->env, &self.foreign);
    hdx_set_free(report->env, &self.symbols);
    hdx_vec_free(report->env, &self.stale);
    return hdx_listing_close(&self.list, status, err);
}
