#include "report/samples/info.h"

#include "report/functions/info.h"
#include "report/print/grid.h"
#include "report/samples/source.h"

static const hdx_flag_name traits[] = {{HDX_SAMPLES_CONTEXTS, "contexts"},
                                       {HDX_SAMPLES_PREINLINED, "pre-inlined"},
                                       {HDX_SAMPLES_MD5, "MD5 names"},
                                       {HDX_SAMPLES_PARTIAL, "partial"},
                                       {HDX_SAMPLES_FLOW_SENSITIVE, "flow-sensitive"},
                                       {HDX_SAMPLES_UNIQUE_SUFFIXES, "unique suffixes"},
                                       {HDX_SAMPLES_VTABLES, "vtables"}};

typedef struct census {
    hdx_function_census functions;
    uint32_t flags;
    uint64_t symbols, lines, lines_run, inlined_calls, depth;
} census;

static hdx_status count_record(void *context, const hdx_counted_function *function, hdx_error *err)
{
    (void)err;
    census *found = context;
    const hdx_samples_record *record = function->record;
    hdx_function_census_add(&found->functions, function);
    found->inlined_calls += function->body_count - 1;
    for (size_t i = 0; i < function->body_count; i++)
        found->depth = HDX_MAX(found->depth, function->bodies[i].depth);
    for (size_t i = 0; i < record->entry_count; i++) {
        const bool is_line = record->entries[i].kind == HDX_SAMPLES_LINE;
        found->lines += is_line;
        found->lines_run += is_line && record->entries[i].count;
    }
    return HDX_OK;
}

static const char *places_of(const census *found)
{
    return found->flags & HDX_SAMPLES_PROBES ? "probes" : "lines";
}

static void write_json(const census *found, const hdx_function_source *source, hdx_json *json)
{
    const hdx_function_totals *totals = &found->functions.totals;
    hdx_json_array(json, "kinds");
    hdx_json_text(json, NULL, places_of(found));
    hdx_json_flags(json, traits, HDX_COUNT_OF(traits), found->flags);
    hdx_json_end_array(json);
    hdx_json_integer(json, "functions", totals->functions);
    hdx_json_integer(json, "functions_run", totals->functions_run);
    hdx_json_integer(json, "lines", found->lines);
    hdx_json_integer(json, "lines_run", found->lines_run);
    hdx_json_integer(json, "total_count", totals->of[HDX_AMOUNT_COUNT]);
    hdx_json_integer(json, "max_count", totals->of[HDX_AMOUNT_BLOCK]);
    hdx_json_integer(json, "inlined_calls", found->inlined_calls);
    hdx_json_integer(json, "inline_depth", found->depth);
    hdx_json_integer(json, "symbols", found->symbols);
    hdx_function_census_json(&found->functions, source, json);
}

static void write_facts(const census *found, const hdx_function_source *source, hdx_buffer *out)
{
    const hdx_function_totals *totals = &found->functions.totals;
    const uint64_t all = totals->of[HDX_AMOUNT_COUNT];
    hdx_put_format(out, HDX_FACT_LABEL "%s", "sampled by", places_of(found));
    hdx_put_flags(out, traits, HDX_COUNT_OF(traits), found->flags);
    hdx_put_u8(out, '\n');
    hdx_put_share_fact(out, found->flags & HDX_SAMPLES_CONTEXTS ? "contexts" : "functions",
                       totals->functions, totals->functions_run, "have samples");
    hdx_put_share_fact(out, places_of(found), found->lines, found->lines_run, "have samples");
    hdx_put_fact(out, "samples", "%s in all, at most %s in one place", hdx_grouped_text(all).text,
                 hdx_grouped_text(totals->of[HDX_AMOUNT_BLOCK]).text);
    if (found->inlined_calls)
        hdx_put_fact(out, "inlined calls", "%s, up to %s deep, with %s of the samples",
                     hdx_grouped_text(found->inlined_calls).text,
                     hdx_grouped_text(found->depth).text,
                     hdx_percent_text(hdx_share(all - totals->of[HDX_AMOUNT_SELF], all)).text);
    hdx_function_census_facts(&found->functions, source, out);
    if (found->symbols)
        hdx_put_fact(out, "symbol list", "%s function%s of the profiled binary",
                     hdx_grouped_text(found->symbols).text, hdx_plural(found->symbols));
}

hdx_status hdx_samples_describe(hdx_function_source *source, hdx_json *json, hdx_buffer *out,
                                hdx_error *err)
{
    hdx_samples_cursor *cursor;
    HDX_TRY(hdx_samples_cursor_new(source->reader, &cursor, err));
    const hdx_samples_info *info = hdx_samples_cursor_info(cursor);
    census found = {.flags = info->flags, .symbols = info->symbol_count};
    hdx_samples_cursor_free(cursor);
    HDX_TRY(hdx_each_function(source, count_record, &found, err));
    if (json)
        write_json(&found, source, json);
    else
        write_facts(&found, source, out);
    return HDX_OK;
}
