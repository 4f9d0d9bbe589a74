/* The largest sites, functions or contexts. */
#include "report/heap/ranking.h"
#include "report/heap/reports.h"

static hdx_status write_json(hdx_report *report, const hdx_ranking *ranking, hdx_error *err)
{
    const hdx_view *view = ranking->view;
    const hdx_measure by = report->options.measure;
    hdx_json json;
    hdx_heap_json_begin(&json, report, "top", HDX_JSON_INDENTED);
    hdx_json_profile(&json, view);
    hdx_json_text(&json, "by", hdx_measures[by].key);
    hdx_json_text(&json, "group", hdx_grouping_name(ranking->grouping));
    hdx_json_integer(&json, "row_count", ranking->rows.count);
    hdx_json_array(&json, "rows");
    hdx_status status = HDX_OK;
    for (size_t i = 0; i < hdx_report_rows(report, ranking->rows.count) && status == HDX_OK; i++) {
        const hdx_row *row = &ranking->rows.items[i];
        hdx_json_object(&json, NULL);
        hdx_json_sums(&json, view, &row->sums);
        hdx_json_real(&json, "share", hdx_share(row->sums.of[by], view->totals.of[by]));
        hdx_json_row_place(&json, ranking, row);
        hdx_json_end_object(&json);
        status = hdx_sink_drain(report->sink, err);
    }
    hdx_json_end_array(&json);
    hdx_json_end(&json);
    return status;
}

/* The measures that are shown beside the one that ranks. */
static uint32_t side_measures(const hdx_view *view)
{
    uint32_t measures = 1 << HDX_MEASURE_BYTES | 1 << HDX_MEASURE_COUNT;
    if (view->totals.of[HDX_MEASURE_COLD_BYTES])
        measures |= 1 << HDX_MEASURE_COLD_BYTES;
    return measures & view->measures & ~(1U << view->options->measure);
}

static void put_headings(hdx_grid *grid, const hdx_view *view)
{
    hdx_grid_column(grid, HDX_COLUMN_NUMBER, hdx_measures[view->options->measure].heading);
    hdx_grid_column(grid, HDX_COLUMN_NUMBER, "share");
    for (unsigned measure = 0; measure < HDX_MEASURE_KINDS; measure++)
        if (hdx_has_measure(side_measures(view), measure))
            hdx_grid_column(grid, HDX_COLUMN_EXTRA, hdx_measures[measure].heading);
    hdx_grid_column(grid, HDX_COLUMN_WORD, hdx_view_has_classes(view) ? "class" : "");
    hdx_grid_place_columns(grid);
}

static void put_amounts(hdx_grid *grid, const hdx_ranking *ranking, const hdx_row *row)
{
    const hdx_view *view = ranking->view;
    const hdx_measure by = view->options->measure;
    hdx_grid_phrase(grid, hdx_measure_text(&row->sums, by));
    hdx_grid_phrase(grid, hdx_percent_text(hdx_share(row->sums.of[by], view->totals.of[by])));
    for (unsigned measure = 0; measure < HDX_MEASURE_KINDS; measure++)
        if (hdx_has_measure(side_measures(view), measure))
            hdx_grid_phrase(grid, hdx_measure_text(&row->sums, measure));
    hdx_grid_class(grid, &row->sums);
}

static hdx_status write_text(hdx_report *report, const hdx_ranking *ranking,
                             hdx_disambiguator *disambiguator, hdx_error *err)
{
    const hdx_view *view = ranking->view;
    const hdx_measure by = report->options.measure;
    const size_t count = ranking->rows.count;
    hdx_put_paragraph(report, "Total %s: %s, in %s %s%s%s.", hdx_measures[by].heading,
                      hdx_measure_text(&view->totals, by).text, hdx_grouped_text(count).text,
                      hdx_grouping_name(ranking->grouping), hdx_plural(count),
                      report->options.focus || report->options.ignore ? " after filtering" : "");
    hdx_put_left_out(report, view, "");
    if (count == 0)
        return HDX_OK;
    HDX_TRY(hdx_disambiguator_number(disambiguator, &view->names, err));
    for (size_t i = 0; i < hdx_report_rows(report, count); i++)
        HDX_TRY(hdx_note_row(disambiguator, ranking, &ranking->rows.items[i], err));
    hdx_grid grid = {.cells.env = report->env};
    put_headings(&grid, view);
    for (size_t i = 0; i < hdx_report_rows(report, count); i++) {
        put_amounts(&grid, ranking, &ranking->rows.items[i]);
        hdx_grid_row_place(&grid, ranking, &ranking->rows.items[i], disambiguator);
    }
    HDX_TRY(hdx_grid_print(&grid, report, err));
    hdx_report_put_rest(report, count);
    return HDX_OK;
}

hdx_status hdx_heap_top(hdx_report *report, const hdx_heap_input *input, hdx_error *err)
{
    hdx_view view;
    hdx_ranking ranking = {.view = &view, .grouping = report->options.grouping};
    hdx_disambiguator disambiguator = {.text.env = report->env};
    hdx_status status = hdx_view_open_named(&view, input, &report->options, err);
    if (status == HDX_OK) {
        status = hdx_ranking_fill(&ranking, err);
        hdx_ranking_sort(&ranking);
    }
    if (status == HDX_OK)
        status = hdx_report_is_json(report) ? write_json(report, &ranking, err)
                                            : write_text(report, &ranking, &disambiguator, err);
    hdx_disambiguator_free(&disambiguator);
    hdx_ranking_free(&ranking);
    hdx_view_close(&view);
    return status;
}
