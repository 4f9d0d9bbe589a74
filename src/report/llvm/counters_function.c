#include "report/llvm/counters_function.h"

#include "report/llvm/listings.h"

#include <inttypes.h>

/* In the order in which they are printed. */
static const struct {
    hdx_pgo_value_kind kind;
    const char *count, *results, *statistics;
} headings[] = {
    {HDX_PGO_CALL_TARGETS, "    Indirect Call Site Count: ", "    Indirect Target Results:\n",
     "Statistics for indirect call sites profile:\n"},
    {HDX_PGO_VTABLES, "    Number of instrumented vtables: ", "    VTable Results:\n",
     "Statistics for vtable profile:\n"},
    {HDX_PGO_MEMORY_SIZES,
     "    Number of Memory Intrinsics Calls: ", "    Memory Intrinsic Size Results:\n",
     "Statistics for memory intrinsic calls sizes profile:\n"},
};

static bool is_wanted(const hdx_profdata_show_options *options, hdx_pgo_value_kind kind)
{
    return kind == HDX_PGO_CALL_TARGETS ? options->ic_targets
           : kind == HDX_PGO_VTABLES    ? options->vtables
                                        : options->memop_sizes;
}

static bool has_heading(const hdx_function_printer *self, const hdx_pgo_record *record,
                        hdx_pgo_value_kind kind)
{
    return is_wanted(self->options, kind) &&
           (kind != HDX_PGO_MEMORY_SIZES || record->site_counts[kind]);
}

static hdx_status print_site(hdx_function_printer *self, hdx_pgo_value_kind kind, size_t number,
                             hdx_pgo_site site, hdx_error *err)
{
    hdx_site_tally *tally = &self->tallies[kind];
    tally->sites++;
    while (tally->by_values.count < site.value_count)
        HDX_TRY(hdx_vec_push(self->out->env, &tally->by_values, 0, err));
    if (site.value_count)
        tally->by_values.items[site.value_count - 1]++;
    uint64_t sum = 0;
    for (size_t i = 0; i < site.value_count; i++)
        sum += site.values[i].count;
    for (size_t i = 0; i < site.value_count; i++) {
        const hdx_pgo_value it = site.values[i];
        hdx_put_format(self->out, "\t[ %2zu, ", number);
        const char *name = "";
        if (kind == HDX_PGO_MEMORY_SIZES)
            hdx_put_format(self->out, "%4" PRIu64, it.value);
        else
            HDX_TRY(hdx_records_name(self->records, it.value, &name, err));
        hdx_put_format(self->out, "%s, %10" PRId64 " ] (%.2f%%)\n", name, (int64_t)it.count,
                       (double)it.count * 100 / (double)HDX_MAX(sum, 1));
    }
    return HDX_OK;
}

static hdx_status print_details(hdx_function_printer *self, const hdx_pgo_record *record,
                                hdx_error *err)
{
    hdx_buffer *out = self->out;
    const size_t first_block = hdx_records_kind(self->records) & HDX_PGO_IR ? 0 : 1;
    if (first_block && record->counter_count)
        hdx_put_labelled(out, "    Function count: ", record->counters[0], "\n");
    for (size_t i = 0; i < HDX_COUNT_OF(headings); i++)
        if (has_heading(self, record, headings[i].kind))
            hdx_put_labelled(out, headings[i].count, record->site_counts[headings[i].kind], "\n");
    if (self->options->counts) {
        hdx_put_text(out, "    Block counts: [");
        for (size_t i = first_block; i < record->counter_count; i++)
            hdx_put_labelled(out, i > first_block ? ", " : "", record->counters[i], "");
        hdx_put_text(out, "]\n");
    }
    for (size_t i = 0; i < HDX_COUNT_OF(headings); i++) {
        const hdx_pgo_value_kind kind = headings[i].kind;
        if (!has_heading(self, record, kind))
            continue;
        hdx_put_text(out, headings[i].results);
        for (size_t site = 0; site < record->site_counts[kind]; site++)
            HDX_TRY(print_site(self, kind, site, record->sites[kind][site], err));
    }
    return HDX_OK;
}

hdx_status hdx_print_function(hdx_function_printer *self, const hdx_pgo_record *record,
                              hdx_error *err)
{
    hdx_buffer *out = self->out;
    hdx_put_text(out, self->shown++ ? "  " : "Counters:\n  ");
    hdx_put_text(out, record->name);
    hdx_put_format(out, ":\n    Hash: 0x%016" PRIx64, record->hash);
    hdx_put_labelled(out, "\n    Counters: ", record->counter_count, "");
    if (hdx_is_marked(record)) {
        hdx_put_text(out, record->counters[0] == UINT64_MAX ? "    <PseudoHot>\n"
                                                            : "    <PseudoWarm>\n");
        return HDX_OK;
    }
    hdx_put_u8(out, '\n');
    return print_details(self, record, err);
}

static void print_tally(const hdx_site_tally *tally, hdx_buffer *out)
{
    uint64_t sites_with_values = 0, values = 0;
    for (size_t i = 0; i < tally->by_values.count; i++) {
        sites_with_values += tally->by_values.items[i];
        values += tally->by_values.items[i] * (i + 1);
    }
    hdx_put_labelled(out, "  Total number of sites: ", tally->sites, "\n");
    hdx_put_labelled(out, "  Total number of sites with values: ", sites_with_values, "\n");
    hdx_put_labelled(out, "  Total number of profiled values: ", values, "\n");
    hdx_put_text(out, "  Value sites histogram:\n\tNumTargets, SiteCount\n");
    for (size_t i = 0; i < tally->by_values.count; i++)
        if (tally->by_values.items[i])
            hdx_put_format(out, "\t%zu, %" PRIu64 "\n", i + 1, tally->by_values.items[i]);
}

void hdx_print_site_tallies(const hdx_function_printer *self)
{
    for (size_t i = 0; self->shown && i < HDX_COUNT_OF(headings); i++) {
        if (!is_wanted(self->options, headings[i].kind))
            continue;
        hdx_put_text(self->out, headings[i].statistics);
        print_tally(&self->tallies[headings[i].kind], self->out);
    }
}

void hdx_function_printer_free(hdx_function_printer *self)
{
    for (size_t kind = 0; kind < HDX_PGO_VALUE_KINDS; kind++)
        hdx_vec_free(self->out->env, &self->tallies[kind].by_values);
}
