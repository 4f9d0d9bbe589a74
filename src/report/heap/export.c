/* Chooses an export, and writes those that are plain text. All of these stream. */
#include "report/heap/export.h"

#include "report/heap/reports.h"
#include "report/heap/timeline.h"
#include "report/print/lines.h"

typedef void (*sample_writer)(hdx_report *report, const hdx_view *view, const hdx_stack_sum *sample,
                              void *context);

static hdx_status write_samples(hdx_report *report, hdx_view *view, sample_writer write,
                                void *context, hdx_error *err)
{
    const hdx_stack_sum *sample;
    hdx_status status;
    while ((status = hdx_view_next(view, &sample, err)) == HDX_OK) {
        write(report, view, sample, context);
        HDX_TRY(hdx_sink_drain(report->sink, err));
    }
    return hdx_ended(status);
}

/* "root;...;leaf" */
static void put_stack(hdx_buffer *out, const hdx_names *names, const hdx_stack *stack)
{
    hdx_frame_walk walk = hdx_walk_inwards(names->catalog, *stack);
    for (uint32_t frame = hdx_walk_next(&walk);;) {
        hdx_put_folded_frame(out, hdx_place_of_function(names, frame).label);
        if (frame == HDX_NO_ID || (frame = hdx_walk_next(&walk)) == HDX_NO_ID)
            return;
        hdx_put_u8(out, ';');
    }
}

static void put_folded(hdx_report *report, const hdx_view *view, const hdx_stack_sum *sample,
                       void *context)
{
    (void)context;
    const uint64_t amount = sample->sums.of[report->options.measure];
    const size_t start = report->out->size;
    if (amount == 0)
        return;
    put_stack(report->out, &view->names, &sample->stack);
    hdx_end_folded_line(report->out, start, amount);
}

static hdx_status export_folded(hdx_report *report, hdx_view *view, hdx_error *err)
{
    return write_samples(report, view, put_folded, NULL, err);
}

/* Only a profile that has the recorder's measures gets their columns, after all others. */
#define FIRST_LATE_COLUMN HDX_MEASURE_PEAK_BYTES

static unsigned column_count(const hdx_view *view)
{
    return view->measures & HDX_RECORDED_MEASURES ? HDX_MEASURE_KINDS : FIRST_LATE_COLUMN;
}

static void put_csv_row(hdx_report *report, const hdx_view *view, const hdx_stack_sum *sample,
                        void *context)
{
    hdx_buffer *out = report->out, *stack = context;
    const hdx_place place =
        hdx_place_of_frame(&view->names, hdx_blame_frame(&view->blame, &sample->stack));
    hdx_put_csv_text(out, place.label);
    hdx_put_u8(out, ',');
    hdx_put_csv_text(out, place.file);
    hdx_put_csv_number(out, place.line != 0, place.line);
    hdx_put_csv_number(out, !place.is_function, place.frame.column);
    hdx_put_csv_number(out, true, sample->sums.contexts);
    for (unsigned measure = 0; measure < FIRST_LATE_COLUMN; measure++)
        hdx_put_csv_number(out, hdx_has_measure(view->measures, measure), sample->sums.of[measure]);
    hdx_put_format(out, ",%s,", hdx_class_name(&sample->sums));
    stack->size = 0;
    put_stack(stack, &view->names, &sample->stack);
    hdx_put_csv_text(out, hdx_buffer_text(stack));
    for (unsigned measure = FIRST_LATE_COLUMN; measure < column_count(view); measure++)
        hdx_put_csv_number(out, true, sample->sums.of[measure]);
    hdx_put_u8(out, '\n');
    out->failed |= stack->failed;
}

static hdx_status export_csv(hdx_report *report, hdx_view *view, hdx_error *err)
{
    hdx_put_text(report->out, "function,file,line,column,contexts");
    for (unsigned measure = 0; measure < FIRST_LATE_COLUMN; measure++)
        hdx_put_format(report->out, ",%s", hdx_measures[measure].key);
    hdx_put_text(report->out, ",class,stack");
    for (unsigned measure = FIRST_LATE_COLUMN; measure < column_count(view); measure++)
        hdx_put_format(report->out, ",%s", hdx_measures[measure].key);
    hdx_put_u8(report->out, '\n');
    hdx_buffer stack = {.env = report->env};
    const hdx_status status = write_samples(report, view, put_csv_row, &stack, err);
    hdx_buffer_free(&stack);
    return status;
}

static void put_json_stack(hdx_json *json, const hdx_view *view, const hdx_stack_sum *sample)
{
    const uint32_t blamed = hdx_blame_frame(&view->blame, &sample->stack);
    hdx_json_object(json, NULL);
    hdx_json_sums(json, view, &sample->sums);
    hdx_json_integer_or_null(json, "blamed", blamed != HDX_NO_ID, blamed);
    hdx_json_array(json, "frames");
    hdx_frame_walk walk = hdx_walk_outwards(view->catalog, sample->stack);
    for (uint32_t frame; (frame = hdx_walk_next(&walk)) != HDX_NO_ID;)
        hdx_json_integer(json, NULL, frame);
    hdx_json_end_array(json);
    hdx_json_end_object(json);
}

static hdx_status put_json_members(hdx_json *json, hdx_report *report, hdx_ranking *sites,
                                   hdx_error *err)
{
    hdx_view *view = sites->view;
    hdx_json_array(json, "frames");
    for (uint32_t frame = 0; frame < hdx_set_count(&view->catalog->frames); frame++) {
        hdx_json_frame(json, &view->names, frame);
        HDX_TRY(hdx_sink_drain(report->sink, err));
    }
    hdx_json_end_array(json);
    hdx_json_array(json, "stacks");
    const hdx_stack_sum *sample;
    hdx_status status;
    while ((status = hdx_view_next(view, &sample, err)) == HDX_OK) {
        put_json_stack(json, view, sample);
        HDX_TRY(hdx_timeline_note(sites, sample, err));
        HDX_TRY(hdx_sink_drain(report->sink, err));
    }
    HDX_TRY(hdx_ended(status));
    hdx_json_end_array(json);
    hdx_json_profile(json, view);
    return hdx_timeline_json(json, sites, err);
}

static hdx_status export_json(hdx_report *report, hdx_view *view, hdx_error *err)
{
    hdx_json json;
    hdx_heap_json_begin(&json, report, "export", HDX_JSON_COMPACT);
    hdx_ranking sites = hdx_ranking_by_site(view);
    const hdx_status status = put_json_members(&json, report, &sites, err);
    hdx_ranking_free(&sites);
    hdx_json_end(&json);
    hdx_put_u8(report->out, '\n');
    return status;
}

static hdx_status write_export(hdx_report *report, hdx_view *view, hdx_error *err)
{
    static hdx_status (*const writers[])(hdx_report *, hdx_view *,
                                         hdx_error *) = {[HDX_REPORT_JSON] = export_json,
                                                         [HDX_REPORT_CSV] = export_csv,
                                                         [HDX_REPORT_FOLDED] = export_folded,
                                                         [HDX_REPORT_PPROF] = hdx_export_pprof,
                                                         [HDX_REPORT_HTML] = hdx_export_page};
    const hdx_report_format format = report->options.format;
    const uint64_t left_out = hdx_view_left_out(view);
    if (left_out && format != HDX_REPORT_JSON && format != HDX_REPORT_HTML)
        hdx_warn(report->env, view->name, "heapdex info tells why",
                 "%s had no stack, and are not in the export",
                 hdx_size_text((double)left_out).text);
    return writers[format](report, view, err);
}

hdx_status hdx_heap_export(hdx_report *report, const hdx_heap_input *input, hdx_error *err)
{
    hdx_view view;
    hdx_status status = hdx_view_open_named(&view, input, &report->options, err);
    if (status == HDX_OK)
        status = write_export(report, &view, err);
    hdx_view_close(&view);
    return status;
}
