#include "report/counters/counters.h"

#include "counters/model/count.h"

static const struct {
    uint64_t bit;
    const char *name;
} kinds[] = {{HDX_PGO_CONTEXT_SENSITIVE, "context-sensitive"},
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

static void count_record(hdx_pgo_census *census, const hdx_pgo_record *record)
{
    const bool is_mark = record->counter_count && record->counters[0] > HDX_PGO_MAX_COUNT;
    uint64_t most = 0;
    for (size_t i = 0; i < record->counter_count && !is_mark; i++) {
        most = HDX_MAX(most, record->counters[i]);
        census->total_count = hdx_saturating_add(census->total_count, record->counters[i]);
    }
    census->functions++;
    census->functions_run += most > 0;
    census->counters += record->counter_count;
    census->max_count = HDX_MAX(census->max_count, most);
    census->bitmap_bytes += record->bitmap_size;
    for (size_t kind = 0; kind < HDX_PGO_VALUE_KINDS; kind++)
        census->sites[kind] += record->site_counts[kind];
}

hdx_status hdx_pgo_census_take(const hdx_reader *reader, hdx_pgo_census *census, hdx_error *err)
{
    hdx_pgo_cursor *cursor;
    hdx_status status = hdx_pgo_cursor_new(reader, &cursor, err);
    *census = (hdx_pgo_census){.is_there = status == HDX_OK};
    if (status != HDX_OK)
        return status == HDX_NOT_FOUND ? HDX_OK : status;
    census->kind = hdx_pgo_cursor_kind(cursor);
    for (const hdx_pgo_record *record;
         (status = hdx_pgo_cursor_next(cursor, &record, err)) == HDX_OK;)
        count_record(census, record);
    hdx_pgo_cursor_free(cursor);
    return hdx_ended(status);
}

static const char *level_of(const hdx_pgo_census *census)
{
    return census->kind & HDX_PGO_IR ? "IR" : "front-end";
}

void hdx_pgo_census_json(const hdx_pgo_census *census, hdx_json *json)
{
    if (!census->is_there) {
        hdx_json_null(json, "pgo");
        return;
    }
    hdx_json_object(json, "pgo");
    hdx_json_array(json, "kinds");
    hdx_json_text(json, NULL, level_of(census));
    for (size_t i = 0; i < HDX_COUNT_OF(kinds); i++)
        if (census->kind & kinds[i].bit)
            hdx_json_text(json, NULL, kinds[i].name);
    hdx_json_end_array(json);
    hdx_json_integer(json, "functions", census->functions);
    hdx_json_integer(json, "functions_run", census->functions_run);
    hdx_json_integer(json, "counters", census->counters);
    hdx_json_integer(json, "total_count", census->total_count);
    hdx_json_integer(json, "max_count", census->max_count);
    hdx_json_integer(json, "bitmap_bytes", census->bitmap_bytes);
    for (size_t kind = 0; kind < HDX_PGO_VALUE_KINDS; kind++)
        hdx_json_integer(json, sites[kind].key, census->sites[kind]);
    hdx_json_end_object(json);
}

void hdx_pgo_census_print(const hdx_pgo_census *census, int width, hdx_buffer *out)
{
    if (!census->is_there)
        return;
    hdx_put_format(out, "%-*s%s", width, "instrumented", level_of(census));
    for (size_t i = 0; i < HDX_COUNT_OF(kinds); i++)
        if (census->kind & kinds[i].bit)
            hdx_put_format(out, ", %s", kinds[i].name);
    hdx_put_format(out, "\n%-*s%s, in %s function%s, of which %s ran\n", width, "counters",
                   hdx_grouped_text(census->counters).text,
                   hdx_grouped_text(census->functions).text, hdx_plural(census->functions),
                   hdx_grouped_text(census->functions_run).text);
    hdx_put_format(out, "%-*s%s in all, at most %s\n", width, "counts",
                   hdx_grouped_text(census->total_count).text,
                   hdx_grouped_text(census->max_count).text);
    if (census->bitmap_bytes)
        hdx_put_format(out, "%-*s%s bytes\n", width, "MC/DC bitmaps",
                       hdx_grouped_text(census->bitmap_bytes).text);
    for (size_t kind = 0; kind < HDX_PGO_VALUE_KINDS; kind++)
        if (census->sites[kind])
            hdx_put_format(out, "%-*s%s %s\n", width, "value sites",
                           hdx_grouped_text(census->sites[kind]).text, sites[kind].meaning);
}
