#include "report/functions/print.h"

hdx_status hdx_listing_open(hdx_listing *self, hdx_report *report, hdx_function_source *source,
                            hdx_error *err)
{
    *self = (hdx_listing){
        .report = report, .source = source, .text.env = report->env, .grid.cells.env = report->env};
    HDX_TRY(hdx_labeller_open(&self->labeller, report, err));
    return hdx_choose_amount(source, report->options.measure, &self->by, err);
}

static void forget_table(hdx_listing *self)
{
    hdx_buffer_free(&self->grid.cells);
    self->grid.column_count = 0;
    hdx_set_free(self->report->env, &self->looks);
    hdx_vec_free(self->report->env, &self->look_counts);
}

hdx_status hdx_listing_close(hdx_listing *self, hdx_status status, hdx_error *err)
{
    if (self->json.generator)
        hdx_json_end(&self->json);
    if (status == HDX_OK)
        status = hdx_buffer_check(&self->text, err);
    forget_table(self);
    hdx_buffer_free(&self->text);
    return hdx_labeller_close(&self->labeller, status, err);
}

hdx_status hdx_list_as_table(hdx_listing *self, hdx_rows *rows, hdx_row_printer print, void *room,
                             size_t size, hdx_error *err)
{
    hdx_function_name name;
    hdx_status status;
    while ((status = hdx_rows_next(rows, &name, room, size, err)) == HDX_OK)
        HDX_TRY(print(self, name, room, err));
    HDX_TRY(hdx_ended(status));
    HDX_TRY(hdx_buffer_check(&self->grid.cells, err));
    if (rows->count)
        HDX_TRY(hdx_grid_print(&self->grid, self->report, err));
    hdx_report_put_rest(self->report, (size_t)rows->count);
    forget_table(self);
    return HDX_OK;
}

hdx_status hdx_list_as_json(hdx_listing *self, const char *key, hdx_rows *rows,
                            hdx_row_printer print, void *room, size_t size, hdx_error *err)
{
    hdx_json_array(&self->json, key);
    hdx_function_name name;
    hdx_status status;
    while ((status = hdx_rows_next(rows, &name, room, size, err)) == HDX_OK) {
        hdx_json_object(&self->json, NULL);
        HDX_TRY(print(self, name, room, err));
        hdx_json_end_object(&self->json);
        HDX_TRY(hdx_sink_drain(self->report->sink, err));
    }
    hdx_json_end_array(&self->json);
    return hdx_ended(status);
}

void hdx_list_name_columns(hdx_listing *self)
{
    hdx_grid_column(&self->grid, HDX_COLUMN_NAME, "function");
    hdx_grid_column(&self->grid, HDX_COLUMN_NAME, "");
}

static hdx_status count_look(hdx_listing *self, uint32_t *count, hdx_error *err)
{
    const hdx_env *env = self->report->env;
    uint32_t id;
    HDX_TRY(hdx_buffer_check(&self->text, err));
    HDX_TRY(hdx_set_add(env, &self->looks, self->text.data, self->text.size, &id, err));
    if (id == self->look_counts.count)
        HDX_TRY(hdx_vec_push(env, &self->look_counts, 0, err));
    *count = ++self->look_counts.items[id];
    return HDX_OK;
}

hdx_status hdx_list_name(hdx_listing *self, hdx_function_name name, hdx_error *err)
{
    hdx_buffer *text = &self->text;
    text->size = 0;
    hdx_put_context(&self->labeller, name.context, text);
    const hdx_label label = hdx_label_of(&self->labeller, name.symbol);
    hdx_put_bytes(text, label.file, strlen(label.file) + 1);
    const size_t label_at = text->size;
    hdx_put_text(text, label.text);
    uint32_t count;
    HDX_TRY(count_look(self, &count, err));
    if (count > 1)
        hdx_put_format(text, " #%u", count);
    const char *place = hdx_buffer_text(text);
    HDX_TRY(hdx_buffer_check(text, err));
    hdx_grid_cell(&self->grid, HDX_INK_PLAIN, place + label_at);
    hdx_grid_cell(&self->grid, HDX_INK_FAINT, place);
    return HDX_OK;
}

void hdx_list_heat(hdx_listing *self, hdx_heat heat)
{
    static const hdx_ink inks[] = {[HDX_HEAT_COLD] = HDX_INK_BLUE, [HDX_HEAT_HOT] = HDX_INK_RED};
    hdx_grid_cell(&self->grid, inks[heat], hdx_heat_name(heat));
}

void hdx_list_json_begin(hdx_listing *self, const char *name, hdx_json_style style)
{
    hdx_json_begin(&self->json, self->report, name, style);
    hdx_json_text(&self->json, "kind", self->source->kind->name);
}

void hdx_list_json_name(hdx_listing *self, hdx_function_name name)
{
    const hdx_label label = hdx_label_of(&self->labeller, name.symbol);
    hdx_json_text(&self->json, "function", label.text);
    hdx_json_text(&self->json, "symbol", label.symbol);
    hdx_json_text(&self->json, "file", label.file);
    self->text.size = 0;
    hdx_put_context(&self->labeller, name.context, &self->text);
    hdx_json_text(&self->json, "context", hdx_buffer_text(&self->text));
}

static void json_amounts(hdx_json *json, const hdx_function_source *source, const uint64_t *of)
{
    for (unsigned amount = 0; amount < HDX_AMOUNT_KINDS; amount++)
        hdx_json_integer_or_null(json, hdx_amounts[amount].key, hdx_has_amount(source, amount),
                                 of[amount]);
}

void hdx_json_figures(hdx_json *json, const hdx_function_source *source, const hdx_figures *figures)
{
    json_amounts(json, source, figures->of);
    hdx_json_text(json, "class", hdx_heat_name(figures->heat));
    hdx_json_text(json, "hash", figures->hash ? hdx_guid_text(figures->hash).text : "");
}

void hdx_json_function_totals(hdx_json *json, const hdx_function_source *source,
                              const hdx_function_totals *totals)
{
    json_amounts(json, source, totals->of);
    hdx_json_integer(json, "functions", totals->functions);
    hdx_json_integer(json, "functions_run", totals->functions_run);
}

void hdx_json_heat_thresholds(hdx_json *json, const hdx_function_source *source)
{
    hdx_json_integer_or_null(json, "hot_threshold", source->has_thresholds, source->hot_threshold);
    hdx_json_integer_or_null(json, "cold_threshold", source->has_thresholds,
                             source->cold_threshold);
}

const char *hdx_unit_of(const hdx_function_source *source, hdx_amount amount)
{
    return amount == HDX_AMOUNT_ENTRIES ? "entries" : source->kind->unit;
}
