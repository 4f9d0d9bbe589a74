/* The exports that stream: JSON and CSV by function, folded stacks and pprof by stack. */
#include "report/functions/print.h"
#include "report/functions/reports.h"
#include "report/functions/stacks.h"
#include "report/print/lines.h"
#include "report/print/pprof.h"

typedef struct exporter {
    hdx_listing list;
    hdx_function_totals totals;
    hdx_function_stack stack;
    hdx_pprof *pprof;
    hdx_set locations; /* each is also a function to pprof */
    hdx_u64_vec path;
} exporter;

static hdx_status json_function(void *context, const hdx_counted_function *function, hdx_error *err)
{
    exporter *self = context;
    hdx_listing *list = &self->list;
    if (!hdx_name_passes(&list->labeller, function->name))
        return HDX_OK;
    hdx_function_totals_add(&self->totals, &function->figures);
    hdx_json_object(&list->json, NULL);
    hdx_list_json_name(list, function->name);
    hdx_json_figures(&list->json, list->source, &function->figures);
    list->source->kind->json_details(list->source, &list->json);
    hdx_json_end_object(&list->json);
    return hdx_sink_drain(list->report->sink, err);
}

static hdx_status export_json(exporter *self, hdx_error *err)
{
    hdx_listing *list = &self->list;
    hdx_list_json_begin(list, "export", HDX_JSON_COMPACT);
    hdx_json_heat_thresholds(&list->json, list->source);
    hdx_json_array(&list->json, "functions");
    HDX_TRY(hdx_each_function(list->source, json_function, self, err));
    hdx_json_end_array(&list->json);
    hdx_json_object(&list->json, "totals");
    hdx_json_function_totals(&list->json, list->source, &self->totals);
    hdx_json_end_object(&list->json);
    hdx_json_end(&list->json);
    hdx_put_u8(list->report->out, '\n');
    return HDX_OK;
}

static void put_csv_cell(hdx_buffer *out, const char *text)
{
    hdx_put_u8(out, ',');
    hdx_put_csv_text(out, text);
}

static hdx_status put_csv_row(void *context, const hdx_counted_function *function, hdx_error *err)
{
    hdx_listing *list = context;
    hdx_buffer *out = list->report->out;
    const hdx_figures *figures = &function->figures;
    if (!hdx_name_passes(&list->labeller, function->name))
        return HDX_OK;
    const hdx_label label = hdx_label_of(&list->labeller, function->name.symbol);
    hdx_put_csv_text(out, label.text);
    put_csv_cell(out, label.symbol);
    put_csv_cell(out, label.file);
    list->text.size = 0;
    hdx_put_context(&list->labeller, function->name.context, &list->text);
    put_csv_cell(out, hdx_buffer_text(&list->text));
    for (unsigned amount = 0; amount < HDX_AMOUNT_KINDS; amount++)
        hdx_put_csv_number(out, hdx_has_amount(list->source, amount), figures->of[amount]);
    hdx_put_format(out, ",%s,%s\n", hdx_heat_name(figures->heat),
                   figures->hash ? hdx_guid_text(figures->hash).text : "");
    return hdx_sink_drain(list->report->sink, err);
}

static hdx_status export_csv(exporter *self, hdx_error *err)
{
    hdx_buffer *out = self->list.report->out;
    hdx_put_text(out, "function,symbol,file,context");
    for (unsigned amount = 0; amount < HDX_AMOUNT_KINDS; amount++)
        hdx_put_format(out, ",%s", hdx_amounts[amount].key);
    hdx_put_text(out, ",class,hash\n");
    return hdx_each_function(self->list.source, put_csv_row, &self->list, err);
}

static hdx_status put_folded(void *context, const hdx_function_stack *stack, hdx_error *err)
{
    const hdx_listing *list = context;
    hdx_buffer *out = list->report->out;
    const uint64_t amount = list->by == HDX_AMOUNT_ENTRIES ? stack->entries : stack->count;
    const size_t start = out->size;
    if (amount == 0)
        return HDX_OK;
    for (size_t depth = 0; depth < stack->frames.count; depth++) {
        hdx_put_text(out, depth ? ";" : "");
        hdx_put_folded_frame(out, hdx_stack_label(stack, depth).text +
                                      stack->frames.items[depth].scope_length);
    }
    hdx_end_folded_line(out, start, amount);
    return hdx_sink_drain(list->report->sink, err);
}

static hdx_status export_folded(exporter *self, hdx_error *err)
{
    HDX_TRY(hdx_require_stack_amount(self->list.by, err));
    return hdx_each_stack(self->list.source, &self->stack, put_folded, &self->list, err);
}

static hdx_status find_location(exporter *self, hdx_label label, uint64_t *location, hdx_error *err)
{
    const char *key = label.symbol[0] ? label.symbol : label.text;
    const uint32_t known = hdx_set_count(&self->locations);
    uint32_t id;
    HDX_TRY(hdx_set_add(self->list.report->env, &self->locations, key,
                        strlen(key) + (key == label.symbol), &id, err));
    *location = (uint64_t)id + 1;
    if (id < known)
        return HDX_OK;
    const hdx_pprof_function function = {label.text, label.symbol, label.file, 0};
    HDX_TRY(hdx_pprof_add_function(self->pprof, *location, &function, err));
    HDX_TRY(hdx_pprof_add_line(self->pprof, *location, 0, 0, err));
    return hdx_pprof_end_location(self->pprof, *location, err);
}

static hdx_status add_sample(void *context, const hdx_function_stack *stack, hdx_error *err)
{
    exporter *self = context;
    const size_t depth = stack->frames.count;
    HDX_TRY(hdx_vec_reserve(self->list.report->env, &self->path, depth, err));
    for (size_t i = 0; i < depth; i++)
        HDX_TRY(
            find_location(self, hdx_stack_label(stack, i), &self->path.items[depth - 1 - i], err));
    const hdx_pprof_sample sample = {.locations = self->path.items,
                                     .depth = depth,
                                     .values = {stack->count, stack->entries},
                                     .value_count =
                                         1U + hdx_has_amount(self->list.source, HDX_AMOUNT_ENTRIES),
                                     .class_name = hdx_heat_name(stack->heat)};
    return hdx_pprof_add_sample(self->pprof, &sample, err);
}

static hdx_status export_pprof(exporter *self, hdx_error *err)
{
    static const hdx_amount types[] = {HDX_AMOUNT_COUNT, HDX_AMOUNT_ENTRIES};
    hdx_listing *list = &self->list;
    HDX_TRY(hdx_require_stack_amount(list->by, err));
    HDX_TRY(hdx_pprof_open(list->report, &self->pprof, err));
    for (size_t i = 0; i < HDX_COUNT_OF(types); i++)
        if (hdx_has_amount(list->source, types[i]))
            HDX_TRY(hdx_pprof_add_type(self->pprof, hdx_unit_of(list->source, types[i]), "count",
                                       types[i] == list->by, err));
    return hdx_each_stack(list->source, &self->stack, add_sample, self, err);
}

hdx_status hdx_functions_export(hdx_report *report, hdx_function_source *source, hdx_error *err)
{
    static hdx_status (*const writers[])(exporter *,
                                         hdx_error *) = {[HDX_REPORT_JSON] = export_json,
                                                         [HDX_REPORT_CSV] = export_csv,
                                                         [HDX_REPORT_FOLDED] = export_folded,
                                                         [HDX_REPORT_PPROF] = export_pprof};
    if (report->options.format == HDX_REPORT_HTML)
        return hdx_functions_page(report, NULL, source, 0, err);
    exporter self = {.stack = {.labeller = &self.list.labeller, .text.env = report->env}};
    hdx_status status = hdx_listing_open(&self.list, report, source, err);
    if (status == HDX_OK)
        status = writers[report->options.format](&self, err);
    status = hdx_pprof_close(self.pprof, status, err);
    hdx_function_stack_free(&self.stack);
    hdx_set_free(report->env, &self.locations);
    hdx_vec_free(report->env, &self.path);
    return hdx_listing_close(&self.list, status, err);
}
