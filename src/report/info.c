/* What a file is, and then what each kind of profile in it has to tell. */
#include "report/heap/info.h"

#include "report/functions/info.h"
#include "report/profile.h"

enum {
    MAX_SECTION_NAME = 64
};

/* A file may name a section that this release does not know. */
static const char *section_name(hdx_buffer *room, const hdx_section *section)
{
    room->size = 0;
    hdx_put_printable(room, section->name, MAX_SECTION_NAME);
    return hdx_buffer_text(room);
}

static void release_room(hdx_buffer *room, hdx_buffer *out)
{
    out->failed |= room->failed;
    hdx_buffer_free(room);
}

static void json_file(hdx_json *json, const hdx_reader_info *file)
{
    hdx_json_text(json, "format", hdx_format_name(file->format));
    hdx_json_integer_or_null(json, "version",
                             file->format != HDX_FORMAT_YAML && file->format != HDX_FORMAT_PROFTEXT,
                             file->version);
    hdx_json_integer_or_null(json, "container_version", file->container_version != 0,
                             file->container_version);
    hdx_json_integer(json, "file_size", file->file_size);
    hdx_json_bool(json, "has_pgo_counters", file->has_pgo_counters);
    hdx_json_array(json, "sections");
    hdx_buffer room = {.env = json->out->env};
    for (size_t i = 0; i < file->section_count; i++) {
        hdx_json_object(json, NULL);
        hdx_json_text(json, "name", section_name(&room, &file->sections[i]));
        hdx_json_integer(json, "bytes", file->sections[i].bytes);
        hdx_json_end_object(json);
    }
    release_room(&room, json->out);
    hdx_json_end_array(json);
}

static void put_file(hdx_buffer *out, const hdx_reader_info *file, bool has_heap)
{
    const char *format = hdx_format_name(file->format);
    if (file->container_version && !has_heap)
        hdx_put_fact(out, "format", "%s, container %u", format, file->container_version);
    else if (file->container_version)
        hdx_put_fact(out, "format", "%s, section %u in container %u%s", format, file->version,
                     file->container_version, file->has_pgo_counters ? ", with PGO counters" : "");
    else if (file->version)
        hdx_put_fact(out, "format", "%s, version %u", format, file->version);
    else
        hdx_put_fact(out, "format", "%s", format);
    hdx_put_fact(out, "size", "%s", hdx_size_text((double)file->file_size).text);
}

static hdx_status put_sections(hdx_report *report, const hdx_reader_info *file, hdx_error *err)
{
    hdx_grid grid = {.cells.env = report->env};
    hdx_grid_column(&grid, HDX_COLUMN_NAME, "section");
    hdx_grid_column(&grid, HDX_COLUMN_NUMBER, "bytes");
    hdx_grid_column(&grid, HDX_COLUMN_NUMBER, "share");
    hdx_buffer room = {.env = report->env};
    for (size_t i = 0; i < file->section_count; i++) {
        const hdx_section *section = &file->sections[i];
        hdx_grid_cell(&grid, HDX_INK_PLAIN, section_name(&room, section));
        hdx_grid_phrase(&grid, hdx_grouped_text(section->bytes));
        hdx_grid_phrase(&grid, hdx_percent_text(hdx_share(section->bytes, file->file_size)));
    }
    release_room(&room, &grid.cells);
    return hdx_grid_print(&grid, report, err);
}

/* `heap` is NULL without a heap profile, here and below. */
static hdx_status put_json_members(const hdx_profile *profile, const hdx_heap_info *heap,
                                   hdx_json *json, hdx_error *err)
{
    static const char *const keys[] = {[HDX_KIND_COUNTERS] = "pgo", [HDX_KIND_SAMPLES] = "samples"};
    hdx_function_source *source = profile->functions;
    json_file(json, hdx_reader_get_info(profile->reader));
    if (heap) {
        HDX_TRY(hdx_heap_info_json(heap, json, err));
    } else {
        hdx_heap_info_json_absent(json, hdx_reader_get_info(profile->reader)->kinds & HDX_HEAP_BIT);
        hdx_json_build_ids(source, json);
    }
    for (size_t kind = 0; kind < HDX_COUNT_OF(keys); kind++) {
        if (source && source->kind->id == kind) {
            hdx_json_object(json, keys[kind]);
            HDX_TRY(source->kind->describe(source, json, json->out, err));
            hdx_json_end_object(json);
        } else if (keys[kind]) {
            hdx_json_null(json, keys[kind]);
        }
    }
    return HDX_OK;
}

static hdx_status write_json(hdx_report *report, const hdx_profile *profile,
                             const hdx_heap_info *heap, hdx_error *err)
{
    hdx_json json;
    hdx_json_begin(&json, report, "info", HDX_JSON_INDENTED);
    const hdx_status status = put_json_members(profile, heap, &json, err);
    hdx_json_end(&json);
    return status;
}

static hdx_status write_text(hdx_report *report, const hdx_profile *profile,
                             const hdx_heap_info *heap, hdx_error *err)
{
    const hdx_reader_info *file = hdx_reader_get_info(profile->reader);
    hdx_function_source *source = profile->functions;
    put_file(report->out, file, file->kinds & HDX_HEAP_BIT);
    if (file->kinds == 0)
        hdx_put_fact(report->out, "content", "%s", "none");
    if (heap)
        hdx_heap_info_facts(heap, report->out);
    hdx_put_text(report->out, heap && source ? "\n" : "");
    if (source)
        HDX_TRY(source->kind->describe(source, NULL, report->out, err));
    if (file->section_count > 1 || (file->section_count && heap))
        HDX_TRY(put_sections(report, file, err));
    return heap ? hdx_heap_info_tables(heap, report, err) : HDX_OK;
}

static hdx_status write_info(hdx_report *report, const hdx_profile *profile, hdx_error *err)
{
    const bool is_json = hdx_report_is_json(report);
    if (!(profile->kinds & HDX_HEAP_BIT))
        return (is_json ? write_json : write_text)(report, profile, NULL, err);
    hdx_heap_info heap;
    hdx_status status = hdx_heap_info_open(&heap, report, &profile->heap, err);
    if (status == HDX_OK)
        status = (is_json ? write_json : write_text)(report, profile, &heap, err);
    hdx_heap_info_close(&heap);
    return status;
}

hdx_status hdx_report_info(const hdx_inputs *inputs, const hdx_destination *destination,
                           const hdx_report_options *options, hdx_error *err)
{
    hdx_report report;
    hdx_status status =
        hdx_report_open(&report, inputs, destination, options, HDX_FORMATS_TO_READ, err);
    report.options.measure = HDX_MEASURE_BYTES;
    hdx_profile profile = {0};
    if (status == HDX_OK)
        status = hdx_profile_open(&profile, &report, inputs, true, err);
    if (status == HDX_OK)
        status = write_info(&report, &profile, err);
    hdx_profile_close(&profile);
    return hdx_report_close(&report, status, err);
}
