/* `overlap` for counters. One pass over each profile gives its totals, and a second over the test
   profile looks each of its records up in the base. */
#include "report/counters/overlap.h"
#include "report/llvm/listings.h"
#include "report/llvm/records.h"

#include <inttypes.h>

enum {
    EDGES, /* the counters; each kind of value follows */
    MEASURES = 1 + HDX_PGO_VALUE_KINDS
};

/* Sums of counts, or shares of those. */
typedef struct amounts {
    uint64_t entries;
    double of[MEASURES];
} amounts;

/* Of the program, or of one function. */
typedef struct account {
    amounts base, test, overlap, mismatch, unique;
} account;

typedef HDX_VEC(hdx_pgo_value) values;

typedef struct comparison {
    const hdx_env *env;
    const hdx_profdata_overlap_options *options;
    hdx_sink *sink;
    hdx_pgo_cursor *base;
    account program;
    values sorted[2];
} comparison;

typedef struct totalling {
    const hdx_records *records;
    bool context_sensitive;
    amounts *totals;
} totalling;

static void add_counts(const hdx_pgo_record *record, amounts *sums)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < record->counter_count; i++)
        sum += record->counters[i];
    sums->of[EDGES] += (double)sum;
    for (size_t kind = 0; kind < HDX_PGO_VALUE_KINDS; kind++) {
        sum = 0;
        for (size_t i = 0; i < record->site_counts[kind]; i++)
            for (size_t k = 0; k < record->sites[kind][i].value_count; k++)
                sum += record->sites[kind][i].values[k].count;
        sums->of[1 + kind] += (double)sum;
    }
}

static hdx_status add_to_totals(void *context, const hdx_pgo_record *record, hdx_error *err)
{
    (void)err;
    const totalling *self = context;
    if (hdx_records_admit(self->records, record, self->context_sensitive))
        add_counts(record, self->totals);
    return HDX_OK;
}

static void print_measure(const account *it, size_t measure, hdx_buffer *out)
{
    static const char *const names[MEASURES] = {"Edge", "IndirectCall", "MemOP", "VTable"};
    const char *name = names[measure];
    hdx_put_format(out, "  %s profile overlap: %.3f%%\n", name, it->overlap.of[measure] * 100);
    if (it->mismatch.entries)
        hdx_put_format(out, "  Mismatched count percentage (%s): %.3f%%\n", name,
                       it->mismatch.of[measure] * 100);
    if (it->unique.entries)
        hdx_put_format(out, "  Percentage of %s profile only in test_profile: %.3f%%\n", name,
                       it->unique.of[measure] * 100);
    hdx_put_format(out, "  %s profile base count sum: %.0f\n  %s profile test count sum: %.0f\n",
                   name, it->base.of[measure], name, it->test.of[measure]);
}

static void print_account(const account *it, const char *entries, hdx_buffer *out)
{
    hdx_put_format(out, "  # of %s overlap: %" PRIu64 "\n", entries, it->overlap.entries);
    if (it->mismatch.entries)
        hdx_put_format(out, "  # of %s mismatch: %" PRIu64 "\n", entries, it->mismatch.entries);
    if (it->unique.entries)
        hdx_put_format(out, "  # of %s only in test_profile: %" PRIu64 "\n", entries,
                       it->unique.entries);
    for (size_t measure = EDGES; measure < MEASURES; measure++)
        if (measure == EDGES || it->base.of[measure] >= 1 || it->test.of[measure] >= 1)
            print_measure(it, measure, out);
}

/* Counts a function of the test profile that has no partner. */
static void set_apart(amounts *apart, const amounts *function, const amounts *totals)
{
    apart->entries++;
    for (size_t measure = EDGES; measure < MEASURES; measure++)
        if (totals->of[measure] >= 1)
            apart->of[measure] += function->of[measure] / totals->of[measure];
}

static hdx_status sort_by_value(const hdx_env *env, hdx_pgo_site site, values *sorted,
                                hdx_error *err)
{
    HDX_TRY(hdx_vec_reserve(env, sorted, site.value_count, err));
    /* A site has few values, and equal ones must keep their order. */
    for (sorted->count = 0; sorted->count < site.value_count; sorted->count++) {
        const hdx_pgo_value next = site.values[sorted->count];
        size_t at = sorted->count;
        for (; at && sorted->items[at - 1].value > next.value; at--)
            sorted->items[at] = sorted->items[at - 1];
        sorted->items[at] = next;
    }
    return HDX_OK;
}

static void overlap_sorted(const values sorted[2], size_t measure, account *it)
{
    double score = 0;
    for (size_t i = 0, k = 0; i < sorted[0].count && k < sorted[1].count;) {
        const hdx_pgo_value a = sorted[0].items[i], b = sorted[1].items[k];
        if (a.value == b.value)
            score +=
                hdx_pgo_lesser_share(a.count, b.count, it->base.of[measure], it->test.of[measure]);
        i += a.value <= b.value;
        k += a.value >= b.value;
    }
    it->overlap.of[measure] += score;
}

static hdx_status overlap_records(comparison *self, const hdx_pgo_record *base,
                                  const hdx_pgo_record *test, account *it, hdx_error *err)
{
    it->overlap.of[EDGES] +=
        hdx_pgo_overlap_score(base, test, it->base.of[EDGES], it->test.of[EDGES]);
    for (size_t kind = 0; kind < HDX_PGO_VALUE_KINDS; kind++) {
        for (size_t i = 0; i < base->site_counts[kind]; i++) {
            HDX_TRY(sort_by_value(self->env, base->sites[kind][i], &self->sorted[0], err));
            HDX_TRY(sort_by_value(self->env, test->sites[kind][i], &self->sorted[1], err));
            overlap_sorted(self->sorted, 1 + kind, it);
        }
    }
    return HDX_OK;
}

static bool gets_account(const hdx_profdata_overlap_options *options, const hdx_pgo_record *test)
{
    const uint64_t cutoff = options->value_cutoff ? *options->value_cutoff : UINT64_MAX;
    for (size_t i = 0; i < test->counter_count; i++)
        if (test->counters[i] >= cutoff)
            return true;
    return options->function && options->function[0] && strstr(test->name, options->function);
}

static hdx_status compare_pair(comparison *self, const hdx_pgo_record *base,
                               const hdx_pgo_record *test, account *function, hdx_error *err)
{
    self->program.overlap.entries++;
    HDX_TRY(overlap_records(self, base, test, &self->program, err));
    if (!gets_account(self->options, test))
        return HDX_OK;
    add_counts(base, &function->base);
    function->overlap.entries = test->counter_count;
    HDX_TRY(overlap_records(self, base, test, function, err));
    hdx_put_format(&self->sink->bytes, "Function level:\n  Function: %s (Hash=%" PRIu64 ")\n",
                   test->name, test->hash);
    print_account(function, "edge counters", &self->sink->bytes);
    return hdx_sink_drain(self->sink, err);
}

static hdx_status compare_record(void *context, const hdx_pgo_record *test, hdx_error *err)
{
    comparison *self = context;
    account *program = &self->program, function = {0};
    add_counts(test, &function.test);
    const hdx_pgo_record *base;
    hdx_status status;
    size_t index = 0;
    while ((status = hdx_pgo_cursor_find_guid(self->base, test->guid, index, &base, err)) ==
               HDX_OK &&
           base->hash != test->hash)
        index++;
    if (hdx_failed(status))
        return status;
    if (status != HDX_OK && index == 0)
        set_apart(&program->unique, &function.test, &program->test);
    else if (function.test.of[EDGES] < 1)
        program->overlap.entries++;
    else if (status != HDX_OK || !hdx_pgo_records_match(base, test))
        set_apart(&program->mismatch, &function.test, &program->test);
    else
        return compare_pair(self, base, test, &function, err);
    return HDX_OK;
}

static hdx_status compare(comparison *self, hdx_records *records[2], const char *const names[2],
                          hdx_error *err)
{
    amounts *totals[] = {&self->program.base, &self->program.test};
    for (int side = 0; side < 2; side++) {
        totalling sum = {records[side], self->options->context_sensitive, totals[side]};
        HDX_TRY(hdx_records_visit(records[side], add_to_totals, &sum, err));
    }
    hdx_buffer *out = &self->sink->bytes;
    for (int side = 0; side < 2; side++) {
        if (totals[side]->of[EDGES] < 1) {
            hdx_warn(self->env, NULL, NULL, "Sum of edge counts for profile %s is 0.", names[side]);
            return HDX_OK;
        }
    }
    HDX_TRY(hdx_records_cursor(records[0], &self->base, err));
    HDX_TRY(hdx_records_visit(records[1], compare_record, self, err));
    hdx_put_format(out,
                   "Profile overlap information for base_profile: %s and test_profile: %s\n"
                   "Program level:\n",
                   names[0], names[1]);
    print_account(&self->program, "functions", out);
    return HDX_OK;
}

hdx_status hdx_overlap_counters(const hdx_inputs *base, const hdx_inputs *test,
                                const hdx_profdata_overlap_options *options, hdx_sink *sink,
                                hdx_error *err)
{
    comparison self = {&base->env, options, .sink = sink};
    hdx_records *records[2] = {NULL, NULL};
    const char *const names[] = {base->list.items->path, test->list.items->path};
    hdx_status status = hdx_records_open(base, false, &records[0], err);
    if (status == HDX_OK)
        status = hdx_records_open(test, false, &records[1], err);
    if (status == HDX_OK)
        status = compare(&self, records, names, err);
    for (int side = 0; side < 2; side++) {
        hdx_records_close(records[side]);
        hdx_vec_free(self.env, &self.sorted[side]);
    }
    return status;
}
