/* A repair, and its account of what it moved, renamed and left. */
#include "repair/repair.h"

#include "binary/demangle.h"
#include "report/heap/print.h"
#include "report/heap/reports.h"

#include <stdlib.h>

enum {
    OUTCOMES = HDX_REPAIR_FITTED + 1,
    MAX_NAME_LENGTH = 16384,
    MAX_NAME_LENGTH_IN_TEXT = 200
};

static const char *const outcome_names[OUTCOMES] = {"left", "renamed", "moved", "fitted"};

typedef struct account {
    hdx_report *report;
    const hdx_repairing *repair;
    hdx_u32_vec rows; /* the functions that did not simply fit, the largest first */
    hdx_buffer name, shown;
} account;

static int compare_rows(const void *left, const void *right, void *functions)
{
    const uint32_t i = *(const uint32_t *)left, k = *(const uint32_t *)right;
    const hdx_function_outcome *a = (hdx_function_outcome *)functions + i,
                               *b = (hdx_function_outcome *)functions + k;
    return a->bytes != b->bytes ? HDX_ORDER(b->bytes, a->bytes) : HDX_ORDER(i, k);
}

static hdx_status list_rows(account *self, hdx_error *err)
{
    for (uint32_t i = 0; i < self->repair->profile_outline.functions.count; i++) {
        const uint64_t *frames = self->repair->functions[i].frames;
        if (frames[HDX_REPAIR_LEFT] || frames[HDX_REPAIR_RENAMED] || frames[HDX_REPAIR_MOVED])
            HDX_TRY(hdx_vec_push(self->report->env, &self->rows, i, err));
    }
    if (self->rows.count)
        hdx_sort_array_with(self->rows.items, self->rows.count, sizeof(uint32_t), compare_rows,
                            self->repair->functions);
    return HDX_OK;
}

/* Valid until the next call. Empty for NULL. Parameters are shown, since they may be what changed.
 */
static const char *name_of(account *self, const hdx_outline_function *function)
{
    self->name.size = self->shown.size = 0;
    if (function && function->described_in)
        hdx_demangle_full(&self->name,
                          hdx_catalog_string(function->described_in, function->symbol.name));
    else if (function)
        hdx_put_text(&self->name, hdx_guid_text(function->guid).text);
    hdx_put_printable(&self->shown, hdx_buffer_text(&self->name),
                      hdx_report_is_json(self->report) ? MAX_NAME_LENGTH : MAX_NAME_LENGTH_IN_TEXT);
    return hdx_buffer_text(&self->shown);
}

static const char *old_name(account *self, uint32_t row)
{
    const hdx_outline_function *old = &self->repair->profile_outline.functions.items[row];
    const hdx_outline_function *new = self->repair->successors[row];
    return name_of(self, !old->described_in && new && new->guid == old->guid ? new : old);
}

static const char *new_name(account *self, uint32_t row)
{
    const bool is_renamed = self->repair->functions[row].frames[HDX_REPAIR_RENAMED] != 0;
    return name_of(self, is_renamed ? self->repair->successors[row] : NULL);
}

static void write_json(account *self)
{
    const hdx_repair_summary *summary = &self->repair->summary;
    hdx_json json;
    hdx_heap_json_begin(&json, self->report, "repair", HDX_JSON_INDENTED);
    for (size_t i = 0; i < OUTCOMES; i++) {
        hdx_json_object(&json, outcome_names[i]);
        hdx_json_integer(&json, "frames", summary->frames[i]);
        hdx_json_integer(&json, "bytes", summary->bytes[i]);
        hdx_json_integer(&json, "cold_bytes", summary->cold_bytes[i]);
        hdx_json_end_object(&json);
    }
    hdx_json_integer(&json, "row_count", self->rows.count);
    hdx_json_array(&json, "rows");
    for (size_t i = 0; i < hdx_report_rows(self->report, self->rows.count); i++) {
        const hdx_function_outcome *function = &self->repair->functions[self->rows.items[i]];
        hdx_json_object(&json, NULL);
        hdx_json_text(&json, "function", old_name(self, self->rows.items[i]));
        hdx_json_text(&json, "renamed_to", new_name(self, self->rows.items[i]));
        hdx_json_integer(&json, "bytes", function->bytes);
        hdx_json_integer(&json, "cold_bytes", function->cold_bytes);
        for (size_t k = 0; k < OUTCOMES; k++)
            hdx_json_integer(&json, outcome_names[k], function->frames[k]);
        hdx_json_end_object(&json);
    }
    hdx_json_end_array(&json);
    hdx_json_end(&json);
}

static hdx_status put_totals(account *self, hdx_error *err)
{
    const hdx_repair_summary *summary = &self->repair->summary;
    uint64_t total = 0;
    for (size_t i = 0; i < OUTCOMES; i++)
        total = hdx_saturating_add(total, summary->bytes[i]);
    hdx_put_paragraph(
        self->report, "%s of the bytes fitted, and %s do now.",
        hdx_percent_text(hdx_share(summary->bytes[HDX_REPAIR_FITTED], total)).text,
        hdx_percent_text(hdx_share(total - summary->bytes[HDX_REPAIR_LEFT], total)).text);
    hdx_grid grid = {.cells.env = self->report->env};
    hdx_grid_column(&grid, HDX_COLUMN_WORD, "");
    hdx_grid_column(&grid, HDX_COLUMN_NUMBER, "bytes");
    hdx_grid_column(&grid, HDX_COLUMN_NUMBER, "cold bytes");
    hdx_grid_column(&grid, HDX_COLUMN_NUMBER, "frames");
    for (size_t i = OUTCOMES; i-- > 0;) {
        hdx_grid_cell(&grid, HDX_INK_PLAIN, outcome_names[i]);
        hdx_grid_phrase(&grid, hdx_size_text((double)summary->bytes[i]));
        hdx_grid_phrase(&grid, hdx_size_text((double)summary->cold_bytes[i]));
        hdx_grid_phrase(&grid, hdx_grouped_text(summary->frames[i]));
    }
    return hdx_grid_print(&grid, self->report, err);
}

static hdx_status put_functions(account *self, hdx_error *err)
{
    hdx_grid grid = {.cells.env = self->report->env};
    hdx_grid_column(&grid, HDX_COLUMN_NUMBER, "bytes");
    hdx_grid_column(&grid, HDX_COLUMN_EXTRA, "cold bytes");
    hdx_grid_column(&grid, HDX_COLUMN_NUMBER, "moved");
    hdx_grid_column(&grid, HDX_COLUMN_NUMBER, "left");
    hdx_grid_column(&grid, HDX_COLUMN_NAME, "function");
    for (size_t i = 0; i < hdx_report_rows(self->report, self->rows.count); i++) {
        const hdx_function_outcome *function = &self->repair->functions[self->rows.items[i]];
        const uint64_t *frames = function->frames;
        hdx_grid_phrase(&grid, hdx_size_text((double)function->bytes));
        hdx_grid_phrase(&grid, hdx_size_text((double)function->cold_bytes));
        hdx_grid_phrase(&grid,
                        hdx_grouped_text(frames[HDX_REPAIR_MOVED] + frames[HDX_REPAIR_RENAMED]));
        hdx_grid_phrase(&grid, hdx_grouped_text(frames[HDX_REPAIR_LEFT]));
        hdx_grid_cell(&grid, HDX_INK_PLAIN, old_name(self, self->rows.items[i]));
        if (!frames[HDX_REPAIR_RENAMED])
            continue;
        hdx_grid_blanks(&grid, grid.column_count - 2);
        hdx_grid_cell(&grid, HDX_INK_FAINT, "now");
        hdx_grid_cell(&grid, HDX_INK_GREEN, new_name(self, self->rows.items[i]));
    }
    HDX_TRY(hdx_grid_print(&grid, self->report, err));
    hdx_report_put_rest(self->report, self->rows.count);
    return HDX_OK;
}

static hdx_status write_account(account *self, hdx_error *err)
{
    self->report->thresholds = *self->repair->context.options.thresholds;
    HDX_TRY(list_rows(self, err));
    if (hdx_report_is_json(self->report))
        write_json(self);
    else
        HDX_TRY(put_totals(self, err));
    if (!hdx_report_is_json(self->report) && self->rows.count)
        HDX_TRY(put_functions(self, err));
    return self->name.failed || self->shown.failed ? hdx_fail_memory(err) : HDX_OK;
}

static hdx_status repair(account *self, const hdx_inputs *inputs, const hdx_inputs *build,
                         const hdx_destination *to, const hdx_repair_options *options,
                         hdx_repair_summary *summary, hdx_error *err)
{
    HDX_TRY(hdx_guard_file(to, options->diff, "the diff", err));
    hdx_output *output;
    hdx_repairing work;
    HDX_TRY(hdx_output_open(&inputs->env, to, HDX_OUTPUT_WHOLE, &output, err));
    self->repair = &work;
    hdx_status status =
        hdx_repairing_open(&work, inputs, build, to->path ? to->path : "", options, err);
    if (status == HDX_OK && options->report)
        status = write_account(self, err);
    if (status == HDX_OK)
        status = hdx_repairing_write(&work, to->path, hdx_output_sink(output), err);
    if (status == HDX_OK)
        hdx_results_copy(summary, &work.summary, sizeof work.summary);
    self->repair = NULL;
    return hdx_output_close(output, hdx_repairing_close(&work, status, err), err);
}

hdx_status hdx_heap_repair(const hdx_inputs *inputs, const hdx_inputs *build,
                           const hdx_destination *destination, const hdx_repair_options *options,
                           hdx_report *report, hdx_repair_summary *summary, hdx_error *err)
{
    account self = {.report = report, .name.env = &inputs->env, .shown.env = &inputs->env};
    const hdx_status status = repair(&self, inputs, build, destination, options, summary, err);
    hdx_vec_free(&inputs->env, &self.rows);
    hdx_buffer_free(&self.name);
    hdx_buffer_free(&self.shown);
    return status;
}
