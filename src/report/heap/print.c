#include "report/heap/print.h"

void hdx_grid_class(hdx_grid *grid, const hdx_sums *sums)
{
    hdx_ink ink = sums->classes == 1 << HDX_HOT ? HDX_INK_RED : HDX_INK_PLAIN;
    if (sums->classes & 1 << HDX_COLD)
        ink = sums->classes == 1 << HDX_COLD ? HDX_INK_BLUE : HDX_INK_MAGENTA;
    hdx_grid_cell(grid, ink, hdx_class_name(sums));
}

void hdx_grid_place_columns(hdx_grid *grid)
{
    hdx_grid_column(grid, HDX_COLUMN_NAME, "function");
    hdx_grid_column(grid, HDX_COLUMN_NAME, "location");
}

void hdx_grid_place(hdx_grid *grid, hdx_ink ink, const hdx_place *place)
{
    hdx_put_u8(&grid->cells, (uint8_t)ink);
    hdx_put_label(&grid->cells, place);
    hdx_put_u8(&grid->cells, 0);
    hdx_put_u8(&grid->cells, HDX_INK_FAINT);
    hdx_put_location(&grid->cells, place);
    hdx_put_u8(&grid->cells, 0);
}

void hdx_put_left_out(hdx_report *report, const hdx_view *view, const char *of)
{
    if (hdx_view_left_out(view))
        hdx_put_paragraph(report,
                          "Another %s%s had no stack and are left out: heapdex info tells why.",
                          hdx_size_text((double)hdx_view_left_out(view)).text, of);
}

void hdx_json_sums(hdx_json *json, const hdx_view *view, const hdx_sums *sums)
{
    hdx_json_integer(json, "contexts", sums->contexts);
    for (unsigned measure = 0; measure < HDX_MEASURE_KINDS; measure++)
        hdx_json_integer_or_null(json, hdx_measures[measure].key,
                                 hdx_has_measure(view->measures, measure), sums->of[measure]);
    hdx_json_text(json, "class", hdx_class_name(sums));
}

void hdx_json_profile(hdx_json *json, const hdx_view *view)
{
    static const struct {
        const char *key;
        uint32_t flag;
    } traits[] = {{"runs_guessed", HDX_TRAIT_RUNS_GUESSED},
                  {"no_accesses", HDX_TRAIT_NO_ACCESSES},
                  {"pruned", HDX_TRAIT_PRUNED},
                  {"combined", HDX_TRAIT_COMBINED},
                  {"sampled", HDX_TRAIT_SAMPLED}};
    hdx_json_integer(json, "runs", hdx_view_runs(view));
    hdx_json_integer(json, "left_out_bytes", hdx_view_left_out(view));
    hdx_json_object(json, "traits");
    for (size_t i = 0; i < HDX_COUNT_OF(traits); i++)
        hdx_json_bool(json, traits[i].key, hdx_view_has_trait(view, traits[i].flag));
    hdx_json_end_object(json);
    hdx_json_object(json, "totals");
    hdx_json_sums(json, view, &view->totals);
    hdx_json_end_object(json);
}

void hdx_json_place(hdx_json *json, const hdx_place *place)
{
    hdx_json_text(json, "function", place->label);
    hdx_json_text(json, "symbol", place->symbol);
    hdx_json_text(json, "guid", hdx_guid_text(place->frame.function).text);
    hdx_json_text(json, "file", place->file);
    hdx_json_integer_or_null(json, "line", place->line != 0, place->line);
    hdx_json_integer_or_null(json, "line_offset", !place->is_function, place->frame.line_offset);
    hdx_json_integer_or_null(json, "column", !place->is_function, place->frame.column);
}

void hdx_json_frame(hdx_json *json, const hdx_names *names, uint32_t frame)
{
    const hdx_place place = hdx_place_of_frame(names, frame);
    hdx_json_object(json, NULL);
    hdx_json_place(json, &place);
    hdx_json_bool(json, "inline", place.frame.is_inline);
    hdx_json_end_object(json);
}

void hdx_json_thresholds(hdx_json *json, const char *key, const hdx_thresholds *thresholds)
{
    hdx_json_object(json, key);
    hdx_json_real(json, "cold_lifetime", thresholds->cold_lifetime);
    hdx_json_real(json, "cold_density", thresholds->cold_density);
    hdx_json_real(json, "hot_density", thresholds->hot_density);
    hdx_json_bool(json, "hot_hints", thresholds->use_hot_hints);
    hdx_json_end_object(json);
}

void hdx_heap_json_begin(hdx_json *json, hdx_report *report, const char *name, hdx_json_style style)
{
    hdx_json_begin(json, report, name, style);
    hdx_json_thresholds(json, "thresholds", &report->thresholds);
}
