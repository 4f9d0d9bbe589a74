/* What a file is, and then what each kind of profile in it has to tell. */
#include "report/heap/info.h"

#include "report/counters/counters.h"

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

static hdx_status write_json(hdx_report *report, const hdx_heap_info *heap,
                             const hdx_pgo_census *pgo, hdx_error *err)
{
    hdx_json json;
    hdx_json_begin(&json, report, "info", HDX_JSON_INDENTED);
    json_file(&json, hdx_reader_get_info(heap->view.reader));
    const hdx_status status = hdx_heap_info_json(heap, &json, err);
    hdx_pgo_census_json(pgo, &json);
    hdx_json_end(&json);
    return status;
}

static hdx_status write_text(hdx_report *report, const hdx_heap_info *heap,
                             const hdx_pgo_census *pgo, hdx_error *err)
{
    const hdx_reader_info *file = hdx_reader_get_info(heap->view.reader);
    const bool has_heap = file->kinds != HDX_KIND_BIT(HDX_KIND_COUNTERS);
    put_file(report->out, file, has_heap);
    if (has_heap)
        hdx_heap_info_facts(heap, report->out);
    hdx_pgo_census_print(pgo, 14, report->out);
    if (file->section_count && (has_heap || file->container_version))
        HDX_TRY(put_sections(report, file, err));
    return hdx_heap_info_tables(heap, report, err);
}

static hdx_status write_info(hdx_report *report, const hdx_inputs *inputs, hdx_error *err)
{
    hdx_heap_info heap;
    hdx_pgo_census pgo;
    hdx_status status = hdx_heap_info_open(&heap, report, inputs, err);
    if (status == HDX_OK)
        status = hdx_pgo_census_take(heap.view.reader, &pgo, err);
    if (status == HDX_OK)
        status = (hdx_report_is_json(report) ? write_json : write_text)(report, &heap, &pgo, err);
    hdx_heap_info_close(&heap);
    return status;
}

hdx_status hdx_report_info(const hdx_inputs *inputs, const hdx_destination *destination,
                           const hdx_report_options *options, hdx_error *err)
{
    hdx_report report;
    hdx_status status =
        hdx_report_open(&report, inputs, destination, options, HDX_FORMATS_TO_READ, err);
    if (status == HDX_OK)
        status = write_info(&report, inputs, err);
    return hdx_report_close(&report, status, err);
}
