/* The hottest functions, and the most lopsided indirect calls. */
#include "report/functions/print.h"
#include "report/functions/reports.h"

typedef struct top {
    hdx_listing list;
    hdx_function_totals all, passed;
    hdx_rows functions, calls;
    hdx_buffer call_names;

    /* Where a function has several contexts that are to be one row. */
    hdx_set symbols;
    HDX_VEC(hdx_figures) sums;
} top;

/* In a call's name, its target and its site take the place of a context. */
typedef struct call_row {
    uint64_t count, target_count, target_guid, target_calls;
} call_row;

/* A call ranks by how far its commonest target leads all others together. */
static hdx_status offer_call(void *context, const hdx_indirect_call *call, hdx_error *err)
{
    top *self = context;
    const uint64_t others = call->count - call->target_calls;
    if (call->target_calls <= others)
        return HDX_OK;
    hdx_buffer *names = &self->call_names;
    names->size = 0;
    hdx_put_bytes(names, call->target, strlen(call->target) + 1);
    hdx_put_bytes(names, call->site.text, strlen(call->site.text) + 1);
    HDX_TRY(hdx_buffer_check(names, err));
    const call_row row = {call->count, call->target_count, call->target_guid, call->target_calls};
    return hdx_rows_offer(&self->calls, call->target_calls - others,
                          (hdx_function_name){call->caller, hdx_buffer_bytes(names)}, &row,
                          sizeof row, err);
}

static hdx_status offer_row(top *self, hdx_function_name name, const hdx_figures *figures,
                            hdx_error *err)
{
    const uint64_t rank = figures->of[self->list.by];
    hdx_function_totals_add(&self->passed, figures);
    return rank ? hdx_rows_offer(&self->functions, rank, name, figures, sizeof *figures, err)
                : HDX_OK;
}

static hdx_status add_context(top *self, const hdx_counted_function *function, hdx_error *err)
{
    const hdx_env *env = self->list.report->env;
    const char *symbol = function->name.symbol;
    uint32_t id;
    HDX_TRY(hdx_set_add(env, &self->symbols, symbol, strlen(symbol) + 1, &id, err));
    if (id == self->sums.count)
        return hdx_vec_push(env, &self->sums, function->figures, err);
    hdx_figures *sum = &self->sums.items[id];
    hdx_amounts_add(sum->of, function->figures.of);
    sum->heat = HDX_MAX(sum->heat, function->figures.heat);
    return HDX_OK;
}

static bool lists_contexts(const top *self)
{
    return self->list.source->has_contexts &&
           self->list.report->options.grouping == HDX_GROUP_BY_CONTEXT;
}

static hdx_status offer_function(void *context, const hdx_counted_function *function,
                                 hdx_error *err)
{
    top *self = context;
    hdx_function_source *source = self->list.source;
    hdx_function_totals_add(&self->all, &function->figures);
    if (!hdx_name_passes(&self->list.labeller, function->name))
        return HDX_OK;
    HDX_TRY(source->has_contexts && !lists_contexts(self)
                ? add_context(self, function, err)
                : offer_row(self, function->name, &function->figures, err));
    return source->kind->visit_calls(source, offer_call, self, err);
}

static double share_of(const top *self, uint64_t amount)
{
    return hdx_share(amount, hdx_whole_of(&self->all, self->list.by));
}

/* Takes the target and the site out of a call's name. An unknown target has an empty label. */
static hdx_status label_target(hdx_listing *list, hdx_function_name *name, const call_row *row,
                               hdx_label *target, const char **site, hdx_error *err)
{
    const char *symbol = "";
    (void)hdx_take_caller(&name->context, &symbol, site);
    const hdx_phrase guid = hdx_guid_text(row->target_guid);
    if (row->target_guid) {
        const hdx_status status =
            list->source->kind->name_target(list->source, row->target_guid, &symbol, err);
        if (hdx_failed(status))
            return status;
        symbol = status == HDX_OK ? symbol : guid.text;
    }
    *target = hdx_label_of(&list->labeller, symbol);
    return HDX_OK;
}

static hdx_status json_function(hdx_listing *list, hdx_function_name name, void *data,
                                hdx_error *err)
{
    (void)err;
    const hdx_figures *figures = data;
    hdx_list_json_name(list, name);
    hdx_json_figures(&list->json, list->source, figures);
    hdx_json_real(&list->json, "share", share_of((top *)list, figures->of[list->by]));
    return HDX_OK;
}

static hdx_status json_call(hdx_listing *list, hdx_function_name name, void *data, hdx_error *err)
{
    const call_row *row = data;
    hdx_json *json = &list->json;
    hdx_list_json_name(list, (hdx_function_name){.symbol = name.symbol});
    hdx_label target;
    const char *site = "";
    HDX_TRY(label_target(list, &name, row, &target, &site, err));
    hdx_json_text(json, "site", site);
    hdx_json_integer(json, "count", row->count);
    hdx_json_integer(json, "targets", row->target_count);
    hdx_json_text(json, "target", target.text);
    hdx_json_text(json, "target_symbol", target.symbol);
    hdx_json_integer(json, "target_count", row->target_calls);
    return HDX_OK;
}

static hdx_status write_json(top *self, hdx_error *err)
{
    hdx_listing *list = &self->list;
    hdx_json *json = &list->json;
    hdx_list_json_begin(list, "top", HDX_JSON_INDENTED);
    hdx_json_heat_thresholds(json, list->source);
    hdx_json_object(json, "totals");
    hdx_json_function_totals(json, list->source, &self->passed);
    hdx_json_end_object(json);
    hdx_json_text(json, "by", hdx_amounts[list->by].key);
    hdx_json_integer(json, "row_count", self->functions.count);
    HDX_TRY(hdx_list_as_json(list, "rows", &self->functions, json_function, &(hdx_figures){0},
                             sizeof(hdx_figures), err));
    hdx_json_integer(json, "indirect_call_count", self->calls.count);
    return hdx_list_as_json(list, "indirect_calls", &self->calls, json_call, &(call_row){0},
                            sizeof(call_row), err);
}

static bool is_beside(const hdx_listing *list, unsigned amount)
{
    return amount != list->by && hdx_has_amount(list->source, amount);
}

static hdx_status put_function(hdx_listing *list, hdx_function_name name, void *data,
                               hdx_error *err)
{
    const hdx_figures *figures = data;
    hdx_grid_phrase(&list->grid, hdx_count_text((double)figures->of[list->by]));
    hdx_grid_phrase(&list->grid, hdx_percent_text(share_of((top *)list, figures->of[list->by])));
    for (unsigned amount = 0; amount < HDX_AMOUNT_KINDS; amount++)
        if (is_beside(list, amount))
            hdx_grid_phrase(&list->grid, hdx_count_text((double)figures->of[amount]));
    hdx_list_heat(list, figures->heat);
    return hdx_list_name(list, name, err);
}

static hdx_status put_functions(top *self, hdx_error *err)
{
    hdx_listing *list = &self->list;
    hdx_grid_column(&list->grid, HDX_COLUMN_NUMBER, hdx_amounts[list->by].heading);
    hdx_grid_column(&list->grid, HDX_COLUMN_NUMBER, "share");
    for (unsigned amount = 0; amount < HDX_AMOUNT_KINDS; amount++)
        if (is_beside(list, amount))
            hdx_grid_column(&list->grid, HDX_COLUMN_EXTRA, hdx_amounts[amount].heading);
    hdx_grid_column(&list->grid, HDX_COLUMN_WORD, list->source->has_thresholds ? "class" : "");
    hdx_list_name_columns(list);
    return hdx_list_as_table(list, &self->functions, put_function, &(hdx_figures){0},
                             sizeof(hdx_figures), err);
}

static hdx_status put_call(hdx_listing *list, hdx_function_name name, void *data, hdx_error *err)
{
    const call_row *row = data;
    hdx_grid *grid = &list->grid;
    hdx_label target;
    const char *site = "";
    HDX_TRY(label_target(list, &name, row, &target, &site, err));
    hdx_grid_phrase(grid, hdx_count_text((double)row->count));
    hdx_grid_phrase(grid, hdx_grouped_text(row->target_count));
    hdx_grid_phrase(grid, hdx_percent_text(hdx_share(row->target_calls, row->count)));
    hdx_grid_cell(grid, HDX_INK_PLAIN, target.text[0] ? target.text : "(not instrumented)");
    hdx_grid_cell(grid, HDX_INK_PLAIN, hdx_label_of(&list->labeller, name.symbol).text);
    hdx_grid_cell(grid, HDX_INK_FAINT, site);
    return HDX_OK;
}

static hdx_status put_calls(top *self, hdx_error *err)
{
    hdx_grid *grid = &self->list.grid;
    hdx_grid_column(grid, HDX_COLUMN_NUMBER, "indirect calls");
    hdx_grid_column(grid, HDX_COLUMN_EXTRA, "targets");
    hdx_grid_column(grid, HDX_COLUMN_NUMBER, "share");
    hdx_grid_column(grid, HDX_COLUMN_NAME, "goes to");
    hdx_grid_column(grid, HDX_COLUMN_NAME, "from");
    hdx_grid_column(grid, HDX_COLUMN_EXTRA, "site");
    return hdx_list_as_table(&self->list, &self->calls, put_call, &(call_row){0}, sizeof(call_row),
                             err);
}

static hdx_status write_text(top *self, hdx_error *err)
{
    hdx_listing *list = &self->list;
    const uint64_t total = hdx_whole_of(&self->passed, list->by);
    hdx_phrase filtered = {""};
    if (hdx_is_filtering(&list->labeller))
        filtered = hdx_phrase_of(" after filtering: %s of all",
                                 hdx_percent_text(share_of(self, total)).text);
    hdx_put_paragraph(
        list->report, "Total %s%s: %s, in %s of %s %s%s%s.", hdx_unit_of(list->source, list->by),
        list->by == HDX_AMOUNT_SELF ? " outside inlined calls" : "",
        hdx_count_text((double)total).text, hdx_grouped_text(self->functions.count).text,
        hdx_grouped_text(self->passed.functions).text,
        lists_contexts(self) ? "context" : "function", hdx_plural(self->passed.functions),
        filtered.text);
    HDX_TRY(put_functions(self, err));
    return put_calls(self, err);
}

static hdx_status write_top(top *self, hdx_error *err)
{
    hdx_report *report = self->list.report;
    HDX_TRY(hdx_rows_open(&self->functions, report, err));
    HDX_TRY(hdx_rows_open(&self->calls, report, err));
    HDX_TRY(hdx_each_function(self->list.source, offer_function, self, err));
    for (uint32_t i = 0; i < self->sums.count; i++) {
        const hdx_function_name name = {.symbol =
                                            (const char *)hdx_set_member(&self->symbols, i).data};
        HDX_TRY(offer_row(self, name, &self->sums.items[i], err));
    }
    return hdx_report_is_json(report) ? write_json(self, err) : write_text(self, err);
}

hdx_status hdx_functions_top(hdx_report *report, hdx_function_source *source, hdx_error *err)
{
    top self = {.call_names.env = report->env};
    hdx_status status = hdx_listing_open(&self.list, report, source, err);
    if (status == HDX_OK)
        status = write_top(&self, err);
    hdx_rows_close(&self.functions);
    hdx_rows_close(&self.calls);
    hdx_buffer_free(&self.call_names);
    hdx_set_free(report->env, &self.symbols);
    hdx_vec_free(report->env, &self.sums);
    return hdx_listing_close(&self.list, status, err);
}
