#include "report/counters/info.h"

#include "report/counters/source.h"
#include "report/functions/info.h"
#include "report/print/grid.h"

static const hdx_flag_name kinds[] = {{HDX_PGO_CONTEXT_SENSITIVE, "context-sensitive"},
                                      {HDX_PGO_ENTRY_FIRST, "entry first"},
                                      {HDX_PGO_LOOP_ENTRIES, "loop entries"},
                                      {HDX_PGO_SINGLE_BYTE, "single-byte"},
                                      {HDX_PGO_ENTRY_ONLY, "entry only"},
                                      {HDX_PGO_TEMPORAL, "temporal"}};

static const struct {
    const char *key, *meaning;
} sites[HDX_PGO_VALUE_KINDS] = {{"call_target_sites", "of indirect calls"},
                                {"memory_size_sites", "of memory sizes"},
                                {"vtable_sites", "of vtables"}};

/* Of all records, also those of an instrumentation that the source leaves out. */
typedef struct census {
    uint64_t kind;
    uint64_t functions, functions_run, counters, counters_run;
    uint64_t total_count, max_count, bitmap_bytes;
    uint64_t sites[HDX_PGO_VALUE_KINDS];
    hdx_function_census classes;
} census;

static void count_record(census *found, const hdx_pgo_record *record)
{
    uint64_t most = 0;
    for (size_t i = 0; i < record->counter_count && !hdx_marked_heat(record); i++) {
        most = HDX_MAX(most, record->counters[i]);
        found->counters_run += record->counters[i] > 0;
        found->total_count = hdx_saturating_add(found->total_count, record->counters[i]);
    }
    found->functions++;
    found->functions_run += most > 0;
    found->counters += record->counter_count;
    found->max_count = HDX_MAX(found->max_count, most);
    found->bitmap_bytes += record->bitmap_size;
    for (size_t kind = 0; kind < HDX_PGO_VALUE_KINDS; kind++)
        found->sites[kind] += record->site_counts[kind];
}

static hdx_status count_records(census *found, const hdx_reader *reader, hdx_error *err)
{
    hdx_pgo_cursor *cursor;
    HDX_TRY(hdx_pgo_cursor_new(reader, &cursor, err));
    found->kind = hdx_pgo_cursor_kind(cursor);
    const hdx_pgo_record *record;
    hdx_status status;
    while ((status = hdx_pgo_cursor_next(cursor, &record, err)) == HDX_OK)
        count_record(found, record);
    hdx_pgo_cursor_free(cursor);
    return hdx_ended(status);
}

static hdx_status count_class(void *context, const hdx_counted_function *function, hdx_error *err)
{
    (void)err;
    hdx_function_census_add(context, function);
    return HDX_OK;
}

static const char *level_of(const census *found)
{
    return found->kind & HDX_PGO_IR ? "IR" : "front-end";
}

static void write_json(const census *found, const hdx_function_source *source, hdx_json *json)
{
    hdx_json_array(json, "kinds");
    hdx_json_text(json, NULL, level_of(found));
    hdx_json_flags(json, kinds, HDX_COUNT_OF(kinds), found->kind);
    hdx_json_end_array(json);
    hdx_json_integer(json, "functions", found->functions);
    hdx_json_integer(json, "functions_run", found->functions_run);
    hdx_json_integer(json, "counters", found->counters);
    hdx_json_integer(json, "counters_run", found->counters_run);
    hdx_json_integer(json, "total_count", found->total_count);
    hdx_json_integer(json, "max_count", found->max_count);
    hdx_json_integer(json, "bitmap_bytes", found->bitmap_bytes);
    for (size_t kind = 0; kind < HDX_PGO_VALUE_KINDS; kind++)
        hdx_json_integer(json, sites[kind].key, found->sites[kind]);
    hdx_function_census_json(&found->classes, source, json);
    hdx_json_build_ids(source, json);
}

static void write_facts(const census *found, const hdx_function_source *source, hdx_buffer *out)
{
    hdx_put_format(out, HDX_FACT_LABEL "%s", "instrumented", level_of(found));
    hdx_put_flags(out, kinds, HDX_COUNT_OF(kinds), found->kind);
    hdx_put_u8(out, '\n');
    hdx_put_share_fact(out, "functions", found->functions, found->functions_run, "ran");
    hdx_put_share_fact(out, "blocks", found->counters, found->counters_run, "ran");
    hdx_put_fact(out, "counts", "%s in all, at most %s", hdx_grouped_text(found->total_count).text,
                 hdx_grouped_text(found->max_count).text);
    hdx_function_census_facts(&found->classes, source, out);
    if (found->bitmap_bytes)
        hdx_put_fact(out, "MC/DC bitmaps", "%s bytes", hdx_grouped_text(found->bitmap_bytes).text);
    for (size_t kind = 0; kind < HDX_PGO_VALUE_KINDS; kind++)
        if (found->sites[kind])
            hdx_put_fact(out, "value sites", "%s %s", hdx_grouped_text(found->sites[kind]).text,
                         sites[kind].meaning);
    for (size_t i = 0; i < source->build_id_count; i++)
        hdx_put_fact(out, i ? "" : "build ids", "%s", hdx_build_id_at(source, i).text);
}

hdx_status hdx_counters_describe(hdx_function_source *source, hdx_json *json, hdx_buffer *out,
                                 hdx_error *err)
{
    census found = {0};
    HDX_TRY(count_records(&found, source->reader, err));
    HDX_TRY(hdx_each_function(source, count_class, &found.classes, err));
    if (json)
        write_json(&found, source, json);
    else
        write_facts(&found, source, out);
    return HDX_OK;
}
