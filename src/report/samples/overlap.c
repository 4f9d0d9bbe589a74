#include "report/samples/overlap.h"

#include "samples/model/order.h"
#include "samples/model/pack.h"

#include <math.h>

/* LLVM's allowance for rounding. */
#define EPSILON 0.000005

typedef struct side {
    hdx_samples_cursor *cursor;
    uint64_t threshold;
    hdx_line_totals *totals; /* by rank */
    uint32_t *partners;      /* by rank: that on the other side, or HDX_NO_ID */
} side;

/* The names of one side, the guest, are given the numbers that the other has for them. */
typedef struct comparison {
    const hdx_env *env;
    side sides[2];
    unsigned guest;
    hdx_u32_vec new_names;
    hdx_buffer key;
    hdx_samples_overlap *overlap;
    hdx_overlap_counts *samples; /* of the function at hand */
} comparison;

hdx_line_totals hdx_total_lines(const hdx_samples_node *nodes, size_t count, uint64_t threshold)
{
    hdx_line_totals totals = {0};
    for (const hdx_samples_node *node = nodes; node < nodes + count; node++) {
        const bool is_line = node->kind == HDX_NODE_LINE;
        const uint64_t samples = is_line ? node->count : 0;
        totals.sum += samples;
        totals.max = HDX_MAX(totals.max, samples);
        totals.hot += is_line && samples >= threshold;
    }
    return totals;
}

static hdx_status survey(comparison *self, unsigned which, hdx_error *err)
{
    side *it = &self->sides[which];
    const hdx_u32_vec *ranks = &it->cursor->reader->ranks;
    const hdx_samples_summary *summary;
    HDX_TRY(hdx_samples_cursor_summary(it->cursor, &summary, err));
    it->threshold = hdx_samples_threshold(summary, HDX_HOT_SHARE);
    it->totals = hdx_new_array(self->env, hdx_line_totals, ranks->count);
    it->partners = hdx_new_array(self->env, uint32_t, ranks->count);
    if (!it->totals || !it->partners)
        return hdx_fail_memory(err);
    for (size_t i = 0; i < ranks->count; i++) {
        const uint32_t rank = ranks->items[i];
        const hdx_samples_nodes *nodes = &it->cursor->function.nodes;
        HDX_TRY(hdx_samples_cursor_load(it->cursor, rank, err));
        it->totals[rank] = hdx_total_lines(nodes->items, nodes->count, it->threshold);
        it->partners[rank] = HDX_NO_ID;
        self->overlap->samples.all[which] += it->totals[rank].sum;
    }
    return HDX_OK;
}

static hdx_status find_partners(comparison *self, hdx_error *err)
{
    self->guest =
        self->sides[HDX_TEST].cursor->reader->info.flags & HDX_SAMPLES_MD5 ? HDX_BASE : HDX_TEST;
    const side *guest = &self->sides[self->guest], *host = &self->sides[!self->guest];
    const hdx_samples_reader *from = guest->cursor->reader, *to = host->cursor->reader;
    for (uint32_t i = 0; i < hdx_samples_name_count(&from->names); i++) {
        const uint32_t found = hdx_samples_find_name(&to->names, hdx_samples_text(&from->names, i));
        HDX_TRY(hdx_vec_push(self->env, &self->new_names,
                             found == HDX_NO_ID ? hdx_samples_name_count(&to->names) + i : found,
                             err));
    }
    for (uint32_t rank = 0; rank < hdx_set_count(&from->keys); rank++) {
        const hdx_bytes key = hdx_set_member(&from->keys, rank);
        self->key.size = 0;
        hdx_put_bytes(&self->key, key.data, key.size);
        HDX_TRY(hdx_buffer_check(&self->key, err));
        hdx_samples_rename_key(self->key.data, self->new_names.items);
        guest->partners[rank] = hdx_set_find(&to->keys, self->key.data, key.size);
        if (guest->partners[rank] != HDX_NO_ID)
            host->partners[guest->partners[rank]] = rank;
    }
    return HDX_OK;
}

static void count_hot(hdx_overlap_counts *counts, bool in_base, bool in_test, uint64_t amount)
{
    counts->all[HDX_BASE] += in_base ? amount : 0;
    counts->all[HDX_TEST] += in_test ? amount : 0;
    counts->both += in_base && in_test ? amount : 0;
    counts->either += in_base || in_test ? amount : 0;
}

static void count_hot_lines(comparison *self, const uint64_t counts[2], uint64_t lines)
{
    count_hot(&self->overlap->hot_lines, counts[HDX_BASE] >= self->sides[HDX_BASE].threshold,
              counts[HDX_TEST] >= self->sides[HDX_TEST].threshold, lines);
}

/* Gives the difference of their shares in the function. */
static double compare_counts(comparison *self, const uint64_t counts[2], uint64_t lines)
{
    hdx_overlap_counts *samples = self->samples;
    samples->either += HDX_MAX(counts[HDX_BASE], counts[HDX_TEST]);
    samples->both += HDX_MIN(counts[HDX_BASE], counts[HDX_TEST]);
    count_hot_lines(self, counts, lines);
    const double alike = 1 - fabs(hdx_share(counts[HDX_BASE], samples->all[HDX_BASE]) -
                                  hdx_share(counts[HDX_TEST], samples->all[HDX_TEST]));
    return 1 - alike; /* rounded as LLVM rounds it */
}

static double count_unique(comparison *self, unsigned which, uint32_t index)
{
    const side *it = &self->sides[which];
    const hdx_samples_function *function = &it->cursor->function;
    const hdx_samples_node *node = &function->nodes.items[index];
    const hdx_line_totals totals =
        hdx_total_lines(node, function->ends.items[index] - index, it->threshold);
    uint64_t counts[2] = {0};
    counts[which] = totals.sum;
    self->samples->unique[which] += totals.sum;
    return compare_counts(self, counts, node->kind == HDX_NODE_LINE ? 1 : totals.hot);
}

static int compare_nodes(const hdx_samples_node *a, const hdx_samples_node *b)
{
    if (a->kind != b->kind)
        return HDX_ORDER(a->kind, b->kind);
    return a->place != b->place ? HDX_ORDER(a->place, b->place) : HDX_ORDER(a->name, b->name);
}

static double compare_bodies(comparison *self, uint32_t base_body, uint32_t test_body)
{
    const hdx_samples_function *base = &self->sides[HDX_BASE].cursor->function;
    const hdx_samples_function *test = &self->sides[HDX_TEST].cursor->function;
    const hdx_samples_children in_base = hdx_samples_children_of(base, base_body);
    const hdx_samples_children in_test = hdx_samples_children_of(test, test_body);
    double difference = 0;
    for (uint32_t i = in_base.lines, j = in_test.lines;
         i < in_base.vtables || j < in_test.vtables;) {
        const hdx_samples_node *a = base->nodes.items + i, *b = test->nodes.items + j;
        const int order = i == in_base.vtables   ? 1
                          : j == in_test.vtables ? -1
                                                 : compare_nodes(a, b);
        if (order)
            difference +=
                order < 0 ? count_unique(self, HDX_BASE, i) : count_unique(self, HDX_TEST, j);
        else if (a->kind == HDX_NODE_LINE)
            difference += compare_counts(self, (uint64_t[]){a->count, b->count}, 1);
        else
            difference += 2 - 2 * compare_bodies(self, i, j);
        i = order <= 0 ? base->ends.items[i] : i;
        j = order >= 0 ? test->ends.items[j] : j;
    }
    return (2 - difference) / 2;
}

static hdx_status load(comparison *self, unsigned which, uint32_t rank, hdx_error *err)
{
    hdx_samples_cursor *cursor = self->sides[which].cursor;
    HDX_TRY(hdx_samples_cursor_load(cursor, rank, err));
    if (which == self->guest) {
        hdx_samples_rename(&cursor->function, self->new_names.items);
        HDX_TRY(hdx_samples_put_in_order(&cursor->function, err));
    }
    return hdx_samples_measure(&cursor->function, err);
}

static hdx_status compare_functions(comparison *self, uint32_t base_rank, uint32_t test_rank,
                                    hdx_function_overlap *result, hdx_error *err)
{
    hdx_samples_overlap *overlap = self->overlap;
    const hdx_line_totals *in_base = &self->sides[HDX_BASE].totals[base_rank];
    HDX_TRY(load(self, HDX_BASE, base_rank, err));
    HDX_TRY(load(self, HDX_TEST, test_rank, err));
    hdx_overlap_counts *samples = self->samples = &result->samples;
    samples->all[HDX_BASE] = in_base->sum;
    const double inner = compare_bodies(self, 0, 0);
    const double base_weight = hdx_share(samples->all[HDX_BASE], overlap->samples.all[HDX_BASE]);
    const double test_weight = hdx_share(samples->all[HDX_TEST], overlap->samples.all[HDX_TEST]);
    result->is_in_base = true;
    result->similarity =
        (fabs(inner) < EPSILON ? 0 : inner) * (1 - fabs(base_weight - test_weight));
    overlap->similarity += result->similarity * (base_weight / 2 + test_weight / 2);
    overlap->samples.both += samples->both;
    overlap->samples.either += samples->either;
    overlap->samples.unique[HDX_BASE] += samples->unique[HDX_BASE];
    overlap->samples.unique[HDX_TEST] += samples->unique[HDX_TEST];
    overlap->functions.both++;
    overlap->functions.either++;
    count_hot(&overlap->hot_functions, in_base->max >= self->sides[HDX_BASE].threshold,
              result->max_count >= self->sides[HDX_TEST].threshold, 1);
    return HDX_OK;
}

static void count_unique_function(comparison *self, unsigned which, uint32_t rank)
{
    hdx_samples_overlap *overlap = self->overlap;
    const hdx_line_totals *totals = &self->sides[which].totals[rank];
    const bool is_hot = totals->max >= self->sides[which].threshold;
    uint64_t counts[2] = {0};
    counts[which] = totals->sum;
    overlap->functions.unique[which]++;
    overlap->functions.either++;
    overlap->samples.unique[which] += totals->sum;
    overlap->samples.either += totals->sum;
    count_hot_lines(self, counts, totals->hot);
    count_hot(&overlap->hot_functions, is_hot && which == HDX_BASE, is_hot && which == HDX_TEST, 1);
}

static hdx_status compare_all(comparison *self, hdx_error *err)
{
    const side *base = &self->sides[HDX_BASE], *test = &self->sides[HDX_TEST];
    const hdx_u32_vec *ranks = &test->cursor->reader->ranks;
    for (size_t i = 0; i < ranks->count; i++) {
        const uint32_t rank = ranks->items[i];
        hdx_function_overlap *result = &self->overlap->by_rank[rank];
        result->samples.all[HDX_TEST] = test->totals[rank].sum;
        result->max_count = test->totals[rank].max;
        HDX_TRY(hdx_check_cancelled(self->env, err));
        if (test->partners[rank] != HDX_NO_ID) {
            HDX_TRY(compare_functions(self, test->partners[rank], rank, result, err));
        } else {
            result->samples.unique[HDX_TEST] = test->totals[rank].sum;
            count_unique_function(self, HDX_TEST, rank);
        }
    }
    for (uint32_t rank = 0; rank < base->cursor->reader->ranks.count; rank++)
        if (base->partners[rank] == HDX_NO_ID)
            count_unique_function(self, HDX_BASE, rank);
    if (fabs(self->overlap->similarity - 1) < EPSILON)
        self->overlap->similarity = 1;
    return HDX_OK;
}

static hdx_status compare(comparison *self, hdx_error *err)
{
    const hdx_samples_info *base = &self->sides[HDX_BASE].cursor->reader->info;
    const hdx_samples_info *test = &self->sides[HDX_TEST].cursor->reader->info;
    hdx_samples_overlap *overlap = self->overlap;
    if ((base->flags ^ test->flags) & HDX_SAMPLES_PROBES)
        return hdx_fail(err, HDX_ERR_INCOMPATIBLE, NULL,
                        "cannot compare probe-based profile with non-probe-based profile");
    if ((base->flags ^ test->flags) & HDX_SAMPLES_CONTEXTS)
        return hdx_fail(err, HDX_ERR_INCOMPATIBLE, NULL,
                        "cannot compare CS profile with non-CS profile");
    HDX_TRY(survey(self, HDX_BASE, err));
    HDX_TRY(survey(self, HDX_TEST, err));
    if (!overlap->samples.all[HDX_BASE] || !overlap->samples.all[HDX_TEST])
        return HDX_OK;
    HDX_TRY(find_partners(self, err));
    overlap->by_rank = hdx_new_array(self->env, hdx_function_overlap, (size_t)test->record_count);
    return overlap->by_rank ? compare_all(self, err) : hdx_fail_memory(err);
}

hdx_status hdx_compare_samples(const hdx_env *env, hdx_samples_cursor *base,
                               hdx_samples_cursor *test, hdx_samples_overlap *overlap,
                               hdx_error *err)
{
    *overlap = (hdx_samples_overlap){0};
    comparison self = {.env = env,
                       .sides = {{.cursor = base}, {.cursor = test}},
                       .key.env = env,
                       .overlap = overlap};
    const hdx_status status = compare(&self, err);
    for (size_t i = 0; i < HDX_COUNT_OF(self.sides); i++) {
        hdx_free(env, self.sides[i].totals);
        hdx_free(env, self.sides[i].partners);
    }
    hdx_vec_free(env, &self.new_names);
    hdx_buffer_free(&self.key);
    return status;
}

hdx_status hdx_samples_similarity(const hdx_reader *a, const hdx_reader *b, double *similarity,
                                  hdx_error *err)
{
    hdx_samples_cursor *base, *test = NULL;
    hdx_samples_overlap overlap = {0};
    hdx_status status = hdx_samples_cursor_new(a, &base, err);
    if (status == HDX_OK)
        status = hdx_samples_cursor_new(b, &test, err);
    if (status == HDX_OK)
        status = hdx_compare_samples(&a->env, base, test, &overlap, err);
    *similarity = HDX_MAX(overlap.similarity, 0);
    hdx_free(&a->env, overlap.by_rank);
    hdx_samples_cursor_free(base);
    hdx_samples_cursor_free(test);
    return status;
}
