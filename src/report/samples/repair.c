#include "report/samples/repair.h"

#include "input/formats.h"
#include "repair/samples.h"
#include "report/functions/against.h"
#include "report/print/grid.h"
#include "report/print/json.h"
#include "report/samples/build.h"

static const struct {
    hdx_repair_outcome outcome;
    const char *name;
} outcomes[] = {
    {HDX_REPAIR_FITTED, "fitted"}, {HDX_REPAIR_RENAMED, "renamed"}, {HDX_REPAIR_LEFT, "left"}};

/* One side: the old profile, or those of the new build. All zeros is a closed one. */
typedef struct named_samples {
    hdx_reader *reader;
    hdx_samples_cursor *cursor;
} named_samples;

bool hdx_begins_with_samples(const hdx_inputs *inputs)
{
    const hdx_input *first = inputs->list.items;
    hdx_file file = {0};
    hdx_format format;
    if (inputs->list.count == 0 ||
        !(first->data.data || hdx_is_same_file(first->path, first->path)) ||
        hdx_input_open(&inputs->env, first, &file, &format, NULL) != HDX_OK)
        return false;
    hdx_file_close(&inputs->env, &file);
    return hdx_format_kinds(format) == HDX_KIND_BIT(HDX_KIND_SAMPLES);
}

static hdx_status open_named(const hdx_inputs *inputs, named_samples *side, hdx_error *err)
{
    const char *path = hdx_inputs_get(inputs, 0, NULL);
    HDX_TRY(hdx_inputs_open(inputs, NULL, &side->reader, err));
    if (!hdx_samples_reader_of(side->reader))
        return hdx_fail(err, HDX_ERR_INCOMPATIBLE, path, "has no samples to repair against");
    HDX_TRY(hdx_samples_cursor_new(side->reader, &side->cursor, err));
    if (!(hdx_samples_cursor_info(side->cursor)->flags & HDX_SAMPLES_MD5))
        return HDX_OK;
    hdx_error_set(err, HDX_ERR_INCOMPATIBLE, path, NULL, HDX_NO_OFFSET,
                  "has MD5 names, which do not show what changed in them");
    hdx_error_hint(err, "use the profile from before its names were hashed");
    return HDX_ERR_INCOMPATIBLE;
}

static void close_named(named_samples *side)
{
    hdx_samples_cursor_free(side->cursor);
    hdx_reader_close(side->reader);
}

static hdx_status add_profiles(hdx_samples_repair *repair, const hdx_inputs *profiles,
                               hdx_error *err)
{
    named_samples fresh = {0};
    hdx_status status = open_named(profiles, &fresh, err);
    const char *name;
    for (uint64_t i = 0; status == HDX_OK && (name = hdx_samples_cursor_name(fresh.cursor, i)); i++)
        status = hdx_samples_repair_add_name(repair, name, 0, err);
    for (uint64_t i = 0; status == HDX_OK && (name = hdx_samples_cursor_symbol(fresh.cursor, i));
         i++)
        status = hdx_samples_repair_add_name(repair, name, 0, err);
    close_named(&fresh);
    return status;
}

static hdx_status add_build(hdx_samples_repair *repair, hdx_against *against,
                            const hdx_inputs *build, hdx_error *err)
{
    bool knows_inlined;
    HDX_TRY(hdx_against_sort_out(against, &build->env, build, err));
    if (against->profiles->list.count + against->binaries->binaries.count == 0)
        return hdx_fail(err, HDX_ERR_USAGE, NULL,
                        "there is no binary or profile to repair against");
    HDX_TRY(hdx_visit_functions_of(against->binaries, hdx_samples_repair_add_name, repair,
                                   &knows_inlined, err));
    if (!knows_inlined)
        hdx_warn(&build->env, NULL,
                 "repair against a build with -g or -gline-tables-only -fdebug-info-for-profiling",
                 "without debug info, the functions that are inlined everywhere keep their names");
    return against->profiles->list.count ? add_profiles(repair, against->profiles, err) : HDX_OK;
}

static void put_json(hdx_report *report, const hdx_repair_summary *summary)
{
    hdx_json json;
    hdx_json_begin(&json, report, "repair", HDX_JSON_INDENTED);
    for (size_t i = 0; i < HDX_COUNT_OF(outcomes); i++) {
        hdx_json_object(&json, outcomes[i].name);
        hdx_json_integer(&json, "samples", summary->bytes[outcomes[i].outcome]);
        hdx_json_integer(&json, "names", summary->frames[outcomes[i].outcome]);
        hdx_json_end_object(&json);
    }
    hdx_json_end(&json);
}

static hdx_status put_table(hdx_report *report, const hdx_repair_summary *summary, hdx_error *err)
{
    const uint64_t *samples = summary->bytes;
    const uint64_t fitting =
        hdx_saturating_add(samples[HDX_REPAIR_FITTED], samples[HDX_REPAIR_RENAMED]);
    const uint64_t total = hdx_saturating_add(fitting, samples[HDX_REPAIR_LEFT]);
    hdx_put_paragraph(report,
                      "%s of the samples were under names that the build has, and %s are now.",
                      hdx_percent_text(hdx_share(samples[HDX_REPAIR_FITTED], total)).text,
                      hdx_percent_text(hdx_share(fitting, total)).text);
    hdx_grid grid = {.cells.env = report->env};
    hdx_grid_column(&grid, HDX_COLUMN_WORD, "");
    hdx_grid_column(&grid, HDX_COLUMN_NUMBER, "samples");
    hdx_grid_column(&grid, HDX_COLUMN_NUMBER, "names");
    for (size_t i = 0; i < HDX_COUNT_OF(outcomes); i++) {
        hdx_grid_cell(&grid, HDX_INK_PLAIN, outcomes[i].name);
        hdx_grid_phrase(&grid, hdx_grouped_text(samples[outcomes[i].outcome]));
        hdx_grid_phrase(&grid, hdx_grouped_text(summary->frames[outcomes[i].outcome]));
    }
    return hdx_grid_print(&grid, report, err);
}

static hdx_status write_repaired(hdx_samples_repair *repair, const hdx_destination *destination,
                                 const hdx_merge_options *options, hdx_error *err)
{
    const hdx_samples_reader *reader = repair->cursor->reader;
    hdx_samples_builder *builder;
    HDX_TRY(hdx_samples_builder_new(&reader->env, reader->info.flags, options, &builder, err));
    hdx_status status = hdx_samples_repair_run(repair, builder, err);
    if (status == HDX_OK)
        status = hdx_samples_builder_write(builder, destination, NULL, err);
    hdx_samples_builder_free(builder);
    return status;
}

static hdx_status repair_opened(hdx_samples_cursor *old, const hdx_inputs *build,
                                const hdx_destination *destination,
                                const hdx_merge_options *options, hdx_repair_summary *summary,
                                hdx_error *err)
{
    hdx_samples_repair repair = hdx_samples_repair_of(old);
    hdx_against against = {0};
    hdx_status status = add_build(&repair, &against, build, err);
    hdx_against_close(&against);
    if (status == HDX_OK)
        status = write_repaired(&repair, destination, options, err);
    *summary = repair.summary;
    hdx_samples_repair_free(&repair);
    return status;
}

hdx_status hdx_repair_samples(const hdx_inputs *inputs, const hdx_inputs *build,
                              const hdx_destination *destination, const hdx_repair_options *options,
                              hdx_report *report, hdx_repair_summary *summary, hdx_error *err)
{
    if (options->diff)
        return hdx_fail(err, HDX_ERR_USAGE, NULL,
                        "a repair of samples changes names, and takes no diff");
    named_samples old = {0};
    hdx_repair_summary ours;
    hdx_status status = open_named(inputs, &old, err);
    if (status == HDX_OK)
        status = repair_opened(old.cursor, build, destination, options->merge, &ours, err);
    close_named(&old);
    HDX_TRY(status);
    hdx_results_copy(summary, &ours, sizeof ours);
    if (report && !hdx_report_is_json(report))
        return put_table(report, &ours, err);
    if (report)
        put_json(report, &ours);
    return HDX_OK;
}
