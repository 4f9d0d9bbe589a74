#include "report/heap/info.h"

#include "heap/model/field.h"
#include "report/heap/timeline.h"

#include <stdio.h>

/* From the loosest to clang's own. clang takes whole seconds. */
static const hdx_thresholds ladder[HDX_LADDER_RUNGS] = {
    {.cold_lifetime = 0, .cold_density = 2},     {.cold_lifetime = 1, .cold_density = 2},
    {.cold_lifetime = 1, .cold_density = 0.5},   {.cold_lifetime = 1, .cold_density = 0.05},
    {.cold_lifetime = 5, .cold_density = 0.05},  {.cold_lifetime = 30, .cold_density = 0.05},
    {.cold_lifetime = 200, .cold_density = 0.05}};

#define LIFETIME_FLAG "-mllvm -memprof-ave-lifetime-cold-threshold="
#define DENSITY_FLAG "-mllvm -memprof-lifetime-access-density-cold-threshold="

enum {
    RUNGS = HDX_LADDER_RUNGS
};

static const struct {
    hdx_tally tally;
    const char *key, *label, *meaning;
} tallies[] = {
    {HDX_TALLY_UNSYMBOLIZED_CONTEXTS, "unsymbolized_contexts", "unsymbolized",
     "contexts, none of whose addresses had debug info"},
    {HDX_TALLY_UNSYMBOLIZED_BYTES, "unsymbolized_bytes", "", "bytes in those contexts"},
    {HDX_TALLY_DROPPED_ALLOCATIONS, "dropped_allocations", "dropped",
     "allocations, at the recorder's cap on contexts or for lack of room"},
    {HDX_TALLY_DROPPED_BYTES, "dropped_bytes", "", "bytes in those allocations"},
    {HDX_TALLY_DROPPED_ANNOTATIONS, "dropped_annotations", "dropped",
     "annotations, at the recorder's cap on them"},
    {HDX_TALLY_FILTERED_BYTES, "filtered_bytes", "filtered", "bytes, by the recorder's filter"}};

static const struct {
    uint32_t flag;
    const char *label, *meaning;
} traits[] = {{HDX_TRAIT_SAMPLED, "sampled", "the counters are estimates from a sample"},
              {HDX_TRAIT_COMBINED, "combined", "equal contexts were folded into one"},
              {HDX_TRAIT_NO_ACCESSES, "no classes", "it was recorded without access counts"}};

static hdx_status take_census(hdx_view *view, hdx_heap_info *found, hdx_error *err)
{
    view->ladder = ladder;
    view->rung_count = hdx_view_has_classes(view) ? RUNGS : 0;
    const hdx_stack_sum *sample;
    hdx_status status;
    while ((status = hdx_view_next(view, &sample, err)) == HDX_OK) {
        const uint64_t *of = sample->sums.of;
        const double lifetime = hdx_share(of[HDX_MEASURE_LIFETIME], of[HDX_MEASURE_COUNT]);
        HDX_TRY(hdx_timeline_note(&found->sites, sample, err));
        found->stacks++;
        found->longest_lifetime = HDX_MAX(found->longest_lifetime, lifetime);
        for (uint32_t i = 0; i < sample->cold_rungs; i++) {
            found->cold_bytes[i] = hdx_saturating_add(found->cold_bytes[i], of[HDX_MEASURE_BYTES]);
            found->cold_contexts[i] += sample->sums.contexts;
        }
    }
    return hdx_ended(status);
}

static uint64_t count_call_sites(const hdx_catalog *catalog)
{
    uint64_t count = 0;
    for (uint32_t i = 0; i < hdx_set_count(&catalog->calls); i++)
        count += !hdx_set_array(&catalog->calls, hdx_call)[i].has_callee;
    return count;
}

static const char *build_id_at(const hdx_catalog *catalog, uint32_t index)
{
    return hdx_catalog_string(catalog, hdx_set_array(&catalog->build_ids, uint32_t)[index]);
}

static void json_origin(hdx_json *json, const hdx_view *view)
{
    const hdx_catalog *catalog = view->catalog;
    hdx_json_array(json, "build_ids");
    for (uint32_t i = 0; i < hdx_set_count(&catalog->build_ids); i++)
        hdx_json_text(json, NULL, build_id_at(catalog, i));
    hdx_json_end_array(json);
    hdx_json_object(json, "left_out");
    for (size_t i = 0; i < HDX_COUNT_OF(tallies); i++)
        hdx_json_integer(json, tallies[i].key, catalog->traits.tallies[tallies[i].tally]);
    hdx_json_end_object(json);
    hdx_json_object(json, "cut_stacks");
    hdx_json_integer(json, "allocations", catalog->traits.tallies[HDX_TALLY_CUT_ALLOCATIONS]);
    hdx_json_integer(json, "bytes", catalog->traits.tallies[HDX_TALLY_CUT_BYTES]);
    hdx_json_end_object(json);
    if (hdx_view_has_trait(view, HDX_TRAIT_PRUNED))
        hdx_json_thresholds(json, "pruned_at", &catalog->traits.pruned_at);
    else
        hdx_json_null(json, "pruned_at");
}

static void json_ladder(hdx_json *json, const hdx_view *view, const hdx_heap_info *found)
{
    hdx_json_array(json, "cold");
    for (uint32_t i = view->rung_count; i-- > 0;) {
        char flags[sizeof LIFETIME_FLAG + sizeof DENSITY_FLAG + 2 * sizeof(hdx_phrase)];
        (void)snprintf(flags, sizeof flags, LIFETIME_FLAG "%s " DENSITY_FLAG "%s",
                       hdx_real_text(ladder[i].cold_lifetime).text,
                       hdx_real_text(ladder[i].cold_density).text);
        hdx_json_object(json, NULL);
        hdx_json_real(json, "cold_lifetime", ladder[i].cold_lifetime);
        hdx_json_real(json, "cold_density", ladder[i].cold_density);
        hdx_json_integer(json, "bytes", found->cold_bytes[i]);
        hdx_json_integer(json, "contexts", found->cold_contexts[i]);
        hdx_json_text(json, "clang_flags", flags);
        hdx_json_end_object(json);
    }
    hdx_json_end_array(json);
}

static void put_totals(hdx_buffer *out, const hdx_view *view, const hdx_heap_info *found)
{
    hdx_put_fact(out, "call sites", "%s", hdx_grouped_text(count_call_sites(view->catalog)).text);
    if (hdx_set_count(&view->catalog->data))
        hdx_put_fact(out, "data entries", "%u", hdx_set_count(&view->catalog->data));
    hdx_put_fact(out, "contexts", "%s, of %s distinct stack%s",
                 hdx_grouped_text(view->totals.contexts).text, hdx_grouped_text(found->stacks).text,
                 hdx_plural(found->stacks));
    for (unsigned measure = 0; measure < HDX_MEASURE_KINDS; measure++)
        if (hdx_has_measure(view->measures, measure))
            hdx_put_fact(out, hdx_measures[measure].heading, "%s",
                         hdx_measure_text(&view->totals, measure).text);
    if (!(view->measures & HDX_RECORDED_MEASURES))
        hdx_put_fact(out, "peak, leaked", "%s",
                     "unknown, as are temporaries: heapdex record measures them");
    if (hdx_view_is_partly_measured(view))
        hdx_put_fact(out, "", "%s", "(the last three only of the runs that measured them)");
}

static void put_origin(hdx_buffer *out, const hdx_view *view)
{
    const hdx_traits *made = &view->catalog->traits;
    hdx_put_fact(out, "runs", "%s%s", hdx_grouped_text(hdx_view_runs(view)).text,
                 made->flags & HDX_TRAIT_RUNS_GUESSED ? " (a guess: LLVM's formats keep no count)"
                                                      : "");
    for (uint32_t i = 0; i < hdx_set_count(&view->catalog->build_ids); i++)
        hdx_put_fact(out, i ? "" : "build ids", "%s", build_id_at(view->catalog, i));
    for (size_t i = 0; i < HDX_COUNT_OF(tallies); i++)
        if (made->tallies[tallies[i].tally])
            hdx_put_fact(out, tallies[i].label, "%s %s",
                         hdx_grouped_text(made->tallies[tallies[i].tally]).text,
                         tallies[i].meaning);
    if (made->tallies[HDX_TALLY_CUT_ALLOCATIONS])
        hdx_put_fact(out, "cut stacks", "%s allocations of %s, at the recorder's cap on depth",
                     hdx_grouped_text(made->tallies[HDX_TALLY_CUT_ALLOCATIONS]).text,
                     hdx_size_text((double)made->tallies[HDX_TALLY_CUT_BYTES]).text);
    for (size_t i = 0; i < HDX_COUNT_OF(traits); i++)
        if (made->flags & traits[i].flag)
            hdx_put_fact(out, traits[i].label, "%s", traits[i].meaning);
    if (made->flags & HDX_TRAIT_PRUNED)
        hdx_put_fact(out, "pruned", "at a lifetime of %s s and a density of %s",
                     hdx_real_text(made->pruned_at.cold_lifetime).text,
                     hdx_real_text(made->pruned_at.cold_density).text);
}

static void put_rung(hdx_grid *grid, const hdx_thresholds *at, uint64_t bytes, uint64_t total)
{
    const hdx_thresholds clang = hdx_default_thresholds();
    const hdx_phrase lifetime = hdx_real_text(at->cold_lifetime);
    const hdx_phrase density = hdx_real_text(at->cold_density);
    hdx_grid_phrase(grid, hdx_phrase_of("%s s", lifetime.text));
    hdx_grid_phrase(grid, density);
    hdx_grid_cell(grid, bytes ? HDX_INK_BLUE : HDX_INK_PLAIN, hdx_size_text((double)bytes).text);
    hdx_grid_phrase(grid, hdx_percent_text(hdx_share(bytes, total)));
    if (at->cold_lifetime < clang.cold_lifetime)
        hdx_grid_phrase(grid, hdx_phrase_of(LIFETIME_FLAG "%s", lifetime.text));
    else
        hdx_grid_cell(grid, HDX_INK_PLAIN, "none: these are its defaults");
    if (at->cold_density > clang.cold_density) {
        hdx_grid_blanks(grid, grid->column_count - 1);
        hdx_grid_phrase(grid, hdx_phrase_of(DENSITY_FLAG "%s", density.text));
    }
}

static void explain_nothing_cold(hdx_report *report, const hdx_heap_info *found)
{
    const double needed = ladder[RUNGS - 1].cold_lifetime * 1000;
    hdx_put_u8(report->out, '\n');
    if (found->longest_lifetime < needed)
        hdx_put_paragraph(report,
                          "By default clang finds nothing cold here: it asks for an average "
                          "lifetime of %s, and the longest is %s. Profile a longer run, or "
                          "compile with the flags of a row above.",
                          hdx_duration_text(needed).text,
                          hdx_duration_text(found->longest_lifetime).text);
    else
        hdx_put_paragraph(report,
                          "By default clang finds nothing cold here: what lives long enough is "
                          "accessed too often. To count more as cold, compile with the flags of a "
                          "row above.");
}

static hdx_status put_ladder(hdx_report *report, const hdx_heap_info *found, hdx_error *err)
{
    hdx_grid grid = {.cells.env = report->env};
    hdx_grid_column(&grid, HDX_COLUMN_EXTRA, "lifetime");
    hdx_grid_column(&grid, HDX_COLUMN_EXTRA, "density");
    hdx_grid_column(&grid, HDX_COLUMN_NUMBER, "cold");
    hdx_grid_column(&grid, HDX_COLUMN_NUMBER, "share");
    hdx_grid_column(&grid, HDX_COLUMN_WORD, "flags for clang");
    const hdx_sums *totals = &found->view.totals;
    for (size_t i = RUNGS; i-- > 0;)
        put_rung(&grid, &ladder[i], found->cold_bytes[i], totals->of[HDX_MEASURE_BYTES]);
    HDX_TRY(hdx_grid_print(&grid, report, err));
    if (!found->cold_contexts[RUNGS - 1])
        explain_nothing_cold(report, found);
    return HDX_OK;
}

hdx_status hdx_heap_info_open(hdx_heap_info *info, hdx_report *report, const hdx_heap_input *input,
                              hdx_error *err)
{
    *info = (hdx_heap_info){.sites = hdx_ranking_by_site(&info->view),
                            .file = hdx_reader_get_info(input->reader)};
    report->options.focus = report->options.ignore = NULL;
    report->options.measure = HDX_MEASURE_BYTES;
    hdx_view_open(&info->view, input, &report->options);
    if (hdx_has_timeline(&info->view)) {
        HDX_TRY(hdx_view_find_names(&info->view, err));
        HDX_TRY(hdx_view_assign_blame(&info->view, err));
    }
    return take_census(&info->view, info, err);
}

void hdx_heap_info_close(hdx_heap_info *info)
{
    hdx_ranking_free(&info->sites);
    hdx_view_close(&info->view);
}

hdx_status hdx_heap_info_json(const hdx_heap_info *info, hdx_json *json, hdx_error *err)
{
    const hdx_view *view = &info->view;
    const hdx_reader_info *file = info->file;
    hdx_json_thresholds(json, "thresholds", view->options->thresholds);
    hdx_json_bool(json, "has_histograms", file->fields & HDX_FIELDS_HISTOGRAM);
    hdx_json_array(json, "fields");
    uint32_t mask = file->fields;
    for (hdx_field field; (field = hdx_take_field(&mask));)
        hdx_json_text(json, NULL, hdx_field_name(field));
    hdx_json_end_array(json);
    hdx_json_integer(json, "records", file->record_count);
    hdx_json_integer(json, "call_sites", count_call_sites(view->catalog));
    hdx_json_integer(json, "data_entries", hdx_set_count(&view->catalog->data));
    hdx_json_integer(json, "stacks", info->stacks);
    hdx_json_profile(json, view);
    json_origin(json, view);
    hdx_json_real(json, "longest_lifetime_ms", info->longest_lifetime);
    json_ladder(json, view, info);
    return hdx_timeline_json(json, &info->sites, err);
}

void hdx_heap_info_json_absent(hdx_json *json, bool is_there)
{
    static const char *const counts[] = {"records", "call_sites", "data_entries", "stacks", "runs"};
    static const char *const others[] = {
        "thresholds", "has_histograms", "fields",    "left_out_bytes",      "traits", "totals",
        "left_out",   "cut_stacks",     "pruned_at", "longest_lifetime_ms", "cold",   "timeline"};
    for (size_t i = 0; i < HDX_COUNT_OF(counts); i++)
        hdx_json_integer_or_null(json, counts[i], !is_there, 0);
    for (size_t i = 0; i < HDX_COUNT_OF(others); i++)
        hdx_json_null(json, others[i]);
}

void hdx_heap_info_facts(const hdx_heap_info *info, hdx_buffer *out)
{
    const hdx_reader_info *file = info->file;
    hdx_put_fact(out, "fields", "%d of %d%s", __builtin_popcount(file->fields & HDX_FIELDS_USUAL),
                 HDX_LAST_LLVM_FIELD,
                 file->fields & HDX_FIELDS_HISTOGRAM ? ", and histograms" : "");
    hdx_put_fact(out, "functions", "%s", hdx_grouped_text(file->record_count).text);
    put_totals(out, &info->view, info);
    put_origin(out, &info->view);
}

hdx_status hdx_heap_info_tables(const hdx_heap_info *info, hdx_report *report, hdx_error *err)
{
    HDX_TRY(hdx_timeline_print(report, &info->sites, err));
    return info->view.rung_count && info->stacks ? put_ladder(report, info, err) : HDX_OK;
}
