/* `show` for counters. */
#include "counters/indexed/summarizer.h"
#include "counters/text/text.h"
#include "report/llvm/counters_function.h"
#include "report/llvm/leaders.h"
#include "report/llvm/listings.h"

#include <inttypes.h>

enum {
    MILLION = 1000000,
    HOT_SHARE = 990000
};

typedef struct listing {
    const hdx_env *env;
    const hdx_profdata_show_options *options;
    hdx_records *records;
    hdx_sink *sink;
    hdx_buffer *out;
    bool has_begun;
    hdx_function_printer printer;
    hdx_pgo_summarizer summarizer;
    HDX_VEC(hdx_pgo_cutoff) cutoffs;
    hdx_leaders leaders;
    uint64_t below_cutoff;
} listing;

static bool has_filter(const hdx_profdata_show_options *options)
{
    return options->function && options->function[0];
}

/* Some files tell their kind only with their first record. */
static void begin(listing *self)
{
    const hdx_profdata_show_options *options = self->options;
    if (options->list_below_cutoff && !options->text)
        hdx_put_labelled(self->out, "The list of functions with the maximum counter less than ",
                         options->value_cutoff, ":\n");
    if (options->text && hdx_records_kind(self->records) & HDX_PGO_IR)
        hdx_put_text(self->out, ":ir\n");
    self->has_begun = true;
}

static uint64_t largest_count(const hdx_pgo_record *record)
{
    uint64_t largest = 0;
    for (size_t i = 0; i < record->counter_count; i++)
        largest = HDX_MAX(largest, record->counters[i]);
    return largest;
}

static void list_as_cold(hdx_buffer *out, const hdx_pgo_record *record, uint64_t largest)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < record->counter_count; i++)
        sum += record->counters[i];
    hdx_put_format(out, "  %s: (Max = %" PRIu64 " Sum = %" PRIu64 ")\n", record->name, largest,
                   sum);
}

static hdx_status name_target(void *records, uint64_t guid, const char **name, hdx_error *err)
{
    return hdx_records_name(records, guid, name, err);
}

static hdx_status list_record(listing *self, const hdx_pgo_record *record, hdx_error *err)
{
    const hdx_profdata_show_options *options = self->options;
    const bool is_shown =
        options->all_functions || (has_filter(options) && strstr(record->name, options->function));
    if (is_shown && options->text)
        return hdx_pgo_print_record(record, name_target, self->records, self->sink, err);
    const uint64_t largest = largest_count(record);
    if (options->covered) {
        if (largest)
            hdx_put_format(self->out, "%s\n", record->name);
        return HDX_OK;
    }
    if (!hdx_is_marked(record)) {
        HDX_TRY(hdx_pgo_summarizer_add(&self->summarizer, record->counters, record->counter_count,
                                       err));
        const bool is_below = largest < options->value_cutoff;
        self->below_cutoff += is_below;
        if (is_below && options->list_below_cutoff)
            list_as_cold(self->out, record, largest);
        if (is_below || options->list_below_cutoff)
            return HDX_OK;
        HDX_TRY(hdx_leaders_offer(&self->leaders, record, largest, err));
    }
    return is_shown ? hdx_print_function(&self->printer, record, err) : HDX_OK;
}

static hdx_status visit_record(void *context, const hdx_pgo_record *record, hdx_error *err)
{
    listing *self = context;
    if (!self->has_begun)
        begin(self);
    if (hdx_records_admit(self->records, record, self->options->context_sensitive))
        HDX_TRY(list_record(self, record, err));
    return hdx_sink_drain(self->sink, err);
}

static void print_totals(const listing *self)
{
    const hdx_profdata_show_options *options = self->options;
    const hdx_pgo_summary *summary = &self->summarizer.summary;
    const uint64_t kind = hdx_records_kind(self->records);
    hdx_buffer *out = self->out;
    if (kind & HDX_PGO_IR)
        hdx_put_format(
            out, "Instrumentation level: IR  entry_first = %d  instrument_loop_entries = %d\n",
            (kind & HDX_PGO_ENTRY_FIRST) != 0, (kind & HDX_PGO_LOOP_ENTRIES) != 0);
    else
        hdx_put_text(out, "Instrumentation level: Front-end\n");
    if (options->all_functions || has_filter(options))
        hdx_put_labelled(out, "Functions shown: ", self->printer.shown, "\n");
    hdx_put_labelled(out, "Total functions: ", summary->functions, "\n");
    hdx_put_labelled(out, "Maximum function count: ", summary->max_entry_count, "\n");
    hdx_put_labelled(out, "Maximum internal block count: ", summary->max_inner_count, "\n");
    hdx_put_labelled(out, "Total number of blocks: ", summary->counters, "\n");
    hdx_put_labelled(out, "Total count: ", summary->total_count, "\n");
    if (options->value_cutoff)
        hdx_put_format(out,
                       "Number of functions with maximum count (< %" PRIu64 "): %" PRIu64 "\n"
                       "Number of functions with maximum count (>= %" PRIu64 "): %" PRIu64 "\n",
                       options->value_cutoff, self->below_cutoff, options->value_cutoff,
                       summary->functions - self->below_cutoff);
}

static hdx_status print_leaders(listing *self, bool with_counts, hdx_error *err)
{
    hdx_leaders_sort(&self->leaders);
    for (size_t i = 0; i < self->leaders.list.count; i++)
        if (!self->leaders.list.items[i].name)
            HDX_TRY(hdx_records_ask_name(self->records, self->leaders.list.items[i].guid, err));
    for (size_t i = 0; i < self->leaders.list.count; i++) {
        const hdx_leader *it = &self->leaders.list.items[i];
        const char *name = it->name;
        if (!name)
            HDX_TRY(hdx_records_name(self->records, it->guid, &name, err));
        if (with_counts)
            hdx_put_format(self->out, "  %s, max count = %" PRIu64 "\n", name, it->count);
        else
            hdx_put_format(self->out, "%s\n", name);
        HDX_TRY(hdx_sink_drain(self->sink, err));
    }
    return HDX_OK;
}

static hdx_status offer_as_hot(void *context, const hdx_pgo_record *record, hdx_error *err)
{
    listing *self = context;
    if (!hdx_records_admit(self->records, record, self->options->context_sensitive) ||
        hdx_is_marked(record) || self->options->list_below_cutoff)
        return HDX_OK;
    return hdx_leaders_offer(&self->leaders, record, largest_count(record), err);
}

/* The threshold is known only at the end, and a second pass spares keeping every name. */
static hdx_status print_hot_functions(listing *self, hdx_error *err)
{
    const hdx_pgo_cutoff *hot = self->cutoffs.items;
    while (hot->share < HOT_SHARE)
        hot++;
    hdx_put_labelled(self->out, "# Hot count threshold: ", hot->count, "\n");
    hdx_leaders_free(&self->leaders);
    self->leaders = (hdx_leaders){self->env, .most = UINT64_MAX,
                                  .least = HDX_MAX(hot->count, self->options->value_cutoff)};
    HDX_TRY(hdx_records_visit(self->records, offer_as_hot, self, err));
    return print_leaders(self, false, err);
}

static void print_cutoffs(const listing *self)
{
    hdx_put_text(self->out, "Detailed summary:\n");
    for (size_t i = 0; i < self->cutoffs.count; i++) {
        const hdx_pgo_cutoff *it = &self->cutoffs.items[i];
        hdx_put_cutoff(self->out, it->share, it->count, it->counters,
                       self->summarizer.summary.counters);
    }
}

static hdx_status print_binary_ids(listing *self, hdx_error *err)
{
    const hdx_pgo_extras *extras;
    HDX_TRY(hdx_records_extras(self->records, &extras, err));
    if (extras->binary_id_count || hdx_records_format(self->records) == HDX_FORMAT_LLVM)
        hdx_put_text(self->out, "Binary IDs: \n");
    for (size_t i = 0; i < extras->binary_id_count; i++) {
        for (size_t k = 0; k < extras->binary_ids[i].length; k++)
            hdx_put_format(self->out, "%02x", extras->binary_ids[i].bytes[k]);
        hdx_put_u8(self->out, '\n');
    }
    return HDX_OK;
}

static hdx_status print_traces(listing *self, hdx_error *err)
{
    const hdx_pgo_extras *extras;
    HDX_TRY(hdx_records_extras(self->records, &extras, err));
    hdx_put_format(self->out, "Temporal Profile Traces (samples=%zu seen=%" PRIu64 "):\n",
                   extras->trace_count, extras->trace_stream_size);
    for (size_t i = 0; i < extras->trace_count; i++) {
        const hdx_pgo_trace *trace = &extras->traces[i];
        hdx_put_format(self->out, "  Temporal Profile Trace %zu (weight=%" PRIu64 " count=%zu):\n",
                       i, trace->weight, trace->length);
        for (size_t step = 0; step < trace->length; step++) {
            const char *name;
            HDX_TRY(hdx_records_name(self->records, trace->functions[step], &name, err));
            hdx_put_format(self->out, "    %s\n", name);
            HDX_TRY(hdx_sink_drain(self->sink, err));
        }
    }
    return HDX_OK;
}

static hdx_status print_ending(listing *self, hdx_error *err)
{
    const hdx_profdata_show_options *options = self->options;
    hdx_histogram *histogram = &self->summarizer.histogram;
    for (size_t i = 0; i < self->cutoffs.count; i++) {
        hdx_pgo_cutoff *it = &self->cutoffs.items[i];
        HDX_TRY(hdx_histogram_cut(histogram, self->summarizer.summary.total_count,
                                  (uint32_t)it->share, err));
        *it = (hdx_pgo_cutoff){it->share, histogram->least, histogram->taken};
    }
    print_totals(self);
    if (options->topn) {
        hdx_put_labelled(self->out, "Top ", options->topn,
                         " functions with the largest internal block counts: \n");
        HDX_TRY(print_leaders(self, true, err));
    }
    if (options->hot_func_list)
        HDX_TRY(print_hot_functions(self, err));
    hdx_print_site_tallies(&self->printer);
    if (options->detailed_summary)
        print_cutoffs(self);
    if (options->binary_ids)
        HDX_TRY(print_binary_ids(self, err));
    if (options->profile_version)
        hdx_put_labelled(self->out, "Profile version: ", hdx_records_version(self->records), "\n");
    return options->temporal_profile_traces ? print_traces(self, err) : HDX_OK;
}

static hdx_status choose_cutoffs(listing *self, hdx_error *err)
{
    const hdx_profdata_show_options *options = self->options;
    if (!options->detailed_summary && !options->hot_func_list)
        return HDX_OK;
    const size_t count = options->cutoff_count ? options->cutoff_count : HDX_SUMMARY_CUTOFFS;
    for (size_t i = 0; i < count; i++) {
        const uint32_t share = options->cutoff_count ? options->cutoffs[i] : hdx_summary_shares[i];
        if (share > MILLION)
            return hdx_fail(err, HDX_ERR_USAGE, NULL, "a cutoff must be at most %d", MILLION);
        HDX_TRY(hdx_vec_push(self->env, &self->cutoffs, ((hdx_pgo_cutoff){.share = share}), err));
    }
    hdx_vec_sort(&self->cutoffs, hdx_compare_u64);
    if (options->hot_func_list && self->cutoffs.items[count - 1].share < HOT_SHARE)
        return hdx_fail(err, HDX_ERR_USAGE, NULL,
                        "the list of hot functions needs a cutoff of at least %d", HOT_SHARE);
    return hdx_spool_new(self->env, HDX_RECORDS_SPOOL_SIZE, &self->summarizer.histogram.spool, err);
}

static hdx_status list(listing *self, const hdx_inputs *inputs, hdx_error *err)
{
    HDX_TRY(choose_cutoffs(self, err));
    const hdx_profdata_show_options *options = self->options;
    const bool needs_names = options->all_functions || has_filter(options) || options->covered ||
                             options->list_below_cutoff || options->temporal_profile_traces;
    HDX_TRY(hdx_records_open(inputs, !needs_names, &self->records, err));
    self->printer.records = self->records;
    HDX_TRY(hdx_records_visit(self->records, visit_record, self, err));
    if (!self->has_begun)
        begin(self);
    return options->text || options->covered ? HDX_OK : print_ending(self, err);
}

hdx_status hdx_list_counters(const hdx_inputs *inputs, const hdx_profdata_show_options *options,
                             hdx_sink *sink, hdx_error *err)
{
    const hdx_env *env = &inputs->env;
    listing self = {env,
                    options,
                    .sink = sink,
                    .out = &sink->bytes,
                    .printer = {options, .out = &sink->bytes},
                    .summarizer.histogram.env = env,
                    .leaders = {env, .most = options->topn}};
    const hdx_status status = list(&self, inputs, err);
    hdx_function_printer_free(&self.printer);
    hdx_spool *spool = self.summarizer.histogram.spool;
    hdx_histogram_free(&self.summarizer.histogram);
    hdx_spool_free(spool);
    hdx_vec_free(env, &self.cutoffs);
    hdx_leaders_free(&self.leaders);
    hdx_records_close(self.records);
    return status;
}
