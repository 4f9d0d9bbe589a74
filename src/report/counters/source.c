#include "report/counters/source.h"

#include "input/inputs.h"
#include "report/counters/build.h"
#include "report/counters/info.h"
#include "report/counters/overlap.h"

typedef struct counters_source {
    hdx_function_source base;
    hdx_pgo_cursor *walk; /* NULL between two passes */
    hdx_pgo_cursor *lookup;
    bool has_two_sets, takes_context_sensitive;
    double total; /* of the last pass so far */
    hdx_counted_function function;
    hdx_body body;
} counters_source;

static bool is_taken(const counters_source *self, const hdx_pgo_record *record)
{
    return !self->has_two_sets ||
           hdx_is_context_sensitive(record->hash) == self->takes_context_sensitive;
}

static hdx_figures figures_of(const counters_source *self, const hdx_pgo_record *record)
{
    hdx_figures figures = {.hash = record->hash, .heat = hdx_marked_heat(record)};
    if (figures.heat)
        return figures;
    uint64_t *of = figures.of;
    for (size_t i = 0; i < record->counter_count; i++) {
        of[HDX_AMOUNT_COUNT] = hdx_saturating_add(of[HDX_AMOUNT_COUNT], record->counters[i]);
        of[HDX_AMOUNT_BLOCK] = HDX_MAX(of[HDX_AMOUNT_BLOCK], record->counters[i]);
    }
    if (record->counter_count && hdx_has_amount(&self->base, HDX_AMOUNT_ENTRIES))
        of[HDX_AMOUNT_ENTRIES] = record->counters[0];
    figures.heat = hdx_heat_of(&self->base, of[HDX_AMOUNT_BLOCK]);
    return figures;
}

static hdx_status next_record(counters_source *self, const hdx_pgo_record **record, hdx_error *err)
{
    if (!self->walk) {
        HDX_TRY(hdx_pgo_cursor_new(self->base.reader, &self->walk, err));
        self->total = 0;
    }
    hdx_status status;
    do
        status = hdx_pgo_cursor_next(self->walk, record, err);
    while (status == HDX_OK && !is_taken(self, *record));
    if (status == HDX_END) {
        hdx_pgo_cursor_free(self->walk);
        self->walk = NULL;
    }
    return status;
}

static hdx_status next(hdx_function_source *source, const hdx_counted_function **function,
                       hdx_error *err)
{
    counters_source *self = (counters_source *)source;
    const hdx_pgo_record *record;
    HDX_TRY(next_record(self, &record, err));
    const hdx_figures figures = figures_of(self, record);
    const uint64_t count = figures.of[HDX_AMOUNT_COUNT];
    self->total += (double)count;
    self->body = (hdx_body){record->name, record->hash, count, count, 0, figures.heat};
    self->function =
        (hdx_counted_function){{.symbol = record->name}, figures, &self->body, 1, record};
    *function = &self->function;
    return HDX_OK;
}

static hdx_status find(hdx_function_source *source, const hdx_counted_function *like, size_t index,
                       hdx_figures *figures, hdx_error *err)
{
    counters_source *self = (counters_source *)source;
    const hdx_pgo_record *wanted = like->record, *record;
    for (size_t i = 0;; i++) {
        HDX_TRY(hdx_pgo_cursor_find_guid(self->lookup, wanted->guid, i, &record, err));
        if (is_taken(self, record) && index-- == 0)
            break;
    }
    *figures = figures_of(self, record);
    return HDX_OK;
}

static hdx_status visit_calls(hdx_function_source *source, hdx_call_visitor visit, void *context,
                              hdx_error *err)
{
    const hdx_pgo_record *record = ((counters_source *)source)->function.record;
    for (size_t i = 0; i < record->site_counts[HDX_PGO_CALL_TARGETS]; i++) {
        const hdx_pgo_site *site = &record->sites[HDX_PGO_CALL_TARGETS][i];
        if (site->value_count == 0)
            continue;
        hdx_indirect_call call = {.caller = record->name,
                                  .site = hdx_integer_text(i),
                                  .target_count = site->value_count,
                                  .target = ""};
        for (const hdx_pgo_value *at = site->values; at < site->values + site->value_count; at++) {
            call.count = hdx_saturating_add(call.count, at->count);
            call.target_guid = at->count > call.target_calls ? at->value : call.target_guid;
            call.target_calls = HDX_MAX(call.target_calls, at->count);
        }
        HDX_TRY(visit(context, &call, err));
    }
    return HDX_OK;
}

static hdx_status name_target(hdx_function_source *source, uint64_t guid, const char **symbol,
                              hdx_error *err)
{
    return hdx_pgo_cursor_name(((counters_source *)source)->lookup, guid, symbol, err);
}

static void json_site(hdx_json *json, const hdx_pgo_site *site, bool has_guids)
{
    hdx_json_array(json, NULL);
    for (size_t i = 0; i < site->value_count; i++) {
        hdx_json_object(json, NULL);
        if (has_guids)
            hdx_json_text(json, "guid", hdx_guid_text(site->values[i].value).text);
        else
            hdx_json_integer(json, "size", site->values[i].value);
        hdx_json_integer(json, "count", site->values[i].count);
        hdx_json_end_object(json);
    }
    hdx_json_end_array(json);
}

static void json_details(hdx_function_source *source, hdx_json *json)
{
    static const char *const keys[HDX_PGO_VALUE_KINDS] = {"call_targets", "memory_sizes",
                                                          "vtables"};
    const hdx_pgo_record *record = ((counters_source *)source)->function.record;
    hdx_json_text(json, "guid", hdx_guid_text(record->guid).text);
    hdx_json_array(json, "counters");
    for (size_t i = 0; i < record->counter_count; i++)
        hdx_json_integer(json, NULL, record->counters[i]);
    hdx_json_end_array(json);
    hdx_json_array(json, "bitmap");
    for (size_t i = 0; i < record->bitmap_size; i++)
        hdx_json_integer(json, NULL, record->bitmap[i]);
    hdx_json_end_array(json);
    for (size_t kind = 0; kind < HDX_PGO_VALUE_KINDS; kind++) {
        hdx_json_array(json, keys[kind]);
        for (size_t i = 0; i < record->site_counts[kind]; i++)
            json_site(json, &record->sites[kind][i], kind != HDX_PGO_MEMORY_SIZES);
        hdx_json_end_array(json);
    }
}

typedef struct overlap {
    counters_source *other;
    double total, score;
} overlap;

static hdx_status add_overlap(void *context, const hdx_counted_function *function, hdx_error *err)
{
    overlap *sum = context;
    const hdx_pgo_record *ours = function->record, *theirs;
    if (function->figures.of[HDX_AMOUNT_COUNT] == 0)
        return HDX_OK;
    const hdx_status status =
        hdx_pgo_cursor_find_hash(sum->other->lookup, ours->name, ours->hash, &theirs, NULL, err);
    if (status == HDX_OK && !hdx_marked_heat(theirs) && hdx_pgo_records_match(theirs, ours))
        sum->score += hdx_pgo_overlap_score(theirs, ours, sum->other->total, sum->total);
    return hdx_failed(status) ? status : HDX_OK;
}

static hdx_status similarity(hdx_function_source *a, hdx_function_source *b, double *result,
                             hdx_error *err)
{
    overlap sum = {(counters_source *)a, ((counters_source *)b)->total, 0};
    HDX_TRY(hdx_each_function(b, add_overlap, &sum, err));
    *result = sum.score;
    return HDX_OK;
}

/* A raw file of the second instrumentation has no other records. */
static hdx_status choose_records(counters_source *self, bool wants_context_sensitive,
                                 hdx_error *err)
{
    const hdx_pgo_summary *summary;
    if (wants_context_sensitive && !self->has_two_sets)
        return hdx_fail(err, HDX_ERR_INCOMPATIBLE, NULL, "has no context-sensitive counters");
    hdx_status status = hdx_pgo_cursor_summary(self->lookup, false, &summary, err);
    self->takes_context_sensitive =
        wants_context_sensitive ||
        (self->has_two_sets && status == HDX_OK && summary->functions == 0);
    if (self->takes_context_sensitive)
        status = hdx_pgo_cursor_summary(self->lookup, true, &summary, err);
    if (status != HDX_OK)
        return hdx_failed(status) ? status : HDX_OK;
    self->base.has_thresholds = !(hdx_pgo_cursor_kind(self->lookup) & HDX_PGO_SINGLE_BYTE);
    self->base.hot_threshold = summary->hot_threshold;
    self->base.cold_threshold = summary->cold_threshold;
    return HDX_OK;
}

static hdx_status open_source(const hdx_reader *reader, const hdx_inputs *inputs,
                              const hdx_report_options *options, hdx_function_source **out,
                              hdx_error *err)
{
    counters_source *self = hdx_new(&inputs->env, counters_source);
    if (!self)
        return hdx_fail_memory(err);
    hdx_function_source *base = *out = &self->base;
    *base = (hdx_function_source){
        .kind = &hdx_counters_as_functions,
        .env = &inputs->env,
        .reader = reader,
        .amounts = 1 << HDX_AMOUNT_COUNT | 1 << HDX_AMOUNT_BLOCK,
        .no_entries = "-fprofile-generate counts entries only with -mllvm -pgo-instrument-entry"};
    HDX_TRY(hdx_pgo_cursor_new(reader, &self->lookup, err));
    const uint64_t kind = hdx_pgo_cursor_kind(self->lookup);
    if (!(kind & HDX_PGO_IR) || kind & (HDX_PGO_ENTRY_FIRST | HDX_PGO_ENTRY_ONLY))
        base->amounts |= 1 << HDX_AMOUNT_ENTRIES;
    self->has_two_sets = (kind & HDX_PGO_CONTEXT_SENSITIVE) != 0;
    const hdx_pgo_extras *extras;
    HDX_TRY(hdx_pgo_cursor_extras(self->lookup, &extras, err));
    base->build_ids = extras->binary_ids;
    base->build_id_count = extras->binary_id_count;
    return choose_records(self, options->context_sensitive, err);
}

static void close_source(hdx_function_source *source)
{
    counters_source *self = (counters_source *)source;
    hdx_pgo_cursor_free(self->walk);
    hdx_pgo_cursor_free(self->lookup);
    hdx_free(source->env, self);
}

const hdx_function_kind hdx_counters_as_functions = {.id = HDX_KIND_COUNTERS,
                                                     .name = "counters",
                                                     .unit = "counts",
                                                     .is_by_scope = true,
                                                     .open = open_source,
                                                     .close = close_source,
                                                     .next = next,
                                                     .find = find,
                                                     .visit_calls = visit_calls,
                                                     .json_details = json_details,
                                                     .name_target = name_target,
                                                     .describe = hdx_counters_describe,
                                                     .similarity = similarity,
                                                     .open_build = hdx_counters_build_open,
                                                     .close_build = hdx_counters_build_close,
                                                     .judge = hdx_counters_build_judge};
