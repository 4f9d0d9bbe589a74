/* `llvm-profdata overlap --sample`. */
#include "report/llvm/listings.h"
#include "report/llvm/samples.h"
#include "report/samples/overlap.h"

#include <inttypes.h>

typedef struct lister {
    const hdx_env *env;
    const hdx_profdata_overlap_options *options;
    const char *paths[2];
    hdx_listed_samples sides[2];
    hdx_samples_overlap overlap;
    hdx_sample_rows rows;
    hdx_buffer context;
    hdx_sink *sink;
} lister;

static double percent(uint64_t part, uint64_t whole)
{
    return hdx_share(part, whole) * 100;
}

static void put_counts(hdx_buffer *out, const char *title, const char *noun, uint64_t both,
                       uint64_t either, uint64_t only_base, uint64_t only_test)
{
    hdx_put_format(out,
                   "  %s overlap: %.3f%%\n    overlap %s: %" PRIu64 "\n"
                   "    %s unique in base profile: %" PRIu64 "\n"
                   "    %s unique in test profile: %" PRIu64 "\n",
                   title, percent(both, either), noun, both, noun, only_base, noun, only_test);
}

static void put_hot(hdx_buffer *out, const char *title, const char *noun,
                    const hdx_overlap_counts *it)
{
    put_counts(out, title, noun, it->both, it->either, it->all[HDX_BASE] - it->both,
               it->all[HDX_TEST] - it->both);
}

static void put_program(const lister *self)
{
    const hdx_samples_overlap *overlap = &self->overlap;
    const hdx_overlap_counts *samples = &overlap->samples, *functions = &overlap->functions;
    hdx_buffer *out = &self->sink->bytes;
    hdx_put_format(out,
                   "Profile overlap information for base_profile: %s and test_profile: %s\n"
                   "Program level:\n"
                   "  Whole program profile similarity: %.3f%%\n"
                   "  Whole program sample overlap: %.3f%%\n"
                   "    percentage of samples unique in base profile: %.3f%%\n"
                   "    percentage of samples unique in test profile: %.3f%%\n"
                   "    total samples in base profile: %" PRIu64 "\n"
                   "    total samples in test profile: %" PRIu64 "\n",
                   self->paths[HDX_BASE], self->paths[HDX_TEST], overlap->similarity * 100,
                   percent(samples->both, samples->either),
                   percent(samples->unique[HDX_BASE], samples->all[HDX_BASE]),
                   percent(samples->unique[HDX_TEST], samples->all[HDX_TEST]),
                   samples->all[HDX_BASE], samples->all[HDX_TEST]);
    put_counts(out, "Function", "functions", functions->both, functions->either,
               functions->unique[HDX_BASE], functions->unique[HDX_TEST]);
    put_hot(out, "Hot-function", "hot functions", &overlap->hot_functions);
    put_hot(out, "Hot-block", "hot blocks", &overlap->hot_lines);
}

static bool is_listed(lister *self, uint32_t rank)
{
    const hdx_profdata_overlap_options *options = self->options;
    const hdx_function_overlap *it = &self->overlap.by_rank[rank];
    if (it->max_count >= (options->value_cutoff ? *options->value_cutoff : UINT64_MAX))
        return true;
    if (!it->is_in_base || it->similarity < (double)options->similarity_cutoff / 1000000)
        return it->is_in_base;
    if (!options->function || !*options->function)
        return false;
    self->context.size = 0;
    hdx_put_ranked_context(&self->context, self->sides[HDX_TEST].cursor->reader, rank);
    return strstr(hdx_buffer_text(&self->context), options->function) != NULL;
}

static hdx_status put_row(const lister *self, uint32_t rank, hdx_error *err)
{
    static const size_t columns[] = {15, 30, 43, 53, 67, 81, 96, 111};
    const hdx_function_overlap *it = &self->overlap.by_rank[rank];
    const hdx_overlap_counts *samples = &it->samples, *whole = &self->overlap.samples;
    const double percents[] = {percent(samples->all[HDX_BASE], whole->all[HDX_BASE]),
                               percent(samples->all[HDX_TEST], whole->all[HDX_TEST]),
                               it->similarity * 100,
                               percent(samples->both, samples->either),
                               percent(samples->unique[HDX_BASE], samples->all[HDX_BASE]),
                               percent(samples->unique[HDX_TEST], samples->all[HDX_TEST])};
    hdx_buffer *out = &self->sink->bytes;
    const size_t start = out->size;
    for (size_t i = 0; i < HDX_COUNT_OF(columns); i++) {
        if (i < HDX_COUNT_OF(percents))
            hdx_put_format(out, "%.2f%%", percents[i]);
        else
            hdx_put_format(out, "%" PRIu64, samples->all[i - HDX_COUNT_OF(percents)]);
        hdx_pad_to(out, start, columns[i]);
    }
    hdx_put_ranked_context(out, self->sides[HDX_TEST].cursor->reader, rank);
    hdx_put_u8(out, '\n');
    return hdx_sink_drain(self->sink, err);
}

static hdx_status put_functions(lister *self, hdx_error *err)
{
    hdx_sample_rows *rows = &self->rows;
    HDX_TRY(hdx_list_sample_rows(self->sides[HDX_TEST].cursor->reader, rows, err));
    size_t count = 0;
    for (size_t i = 0; i < rows->count; i++) {
        const uint32_t rank = rows->items[i].rank;
        if (is_listed(self, rank))
            rows->items[count++] =
                (hdx_sample_row){self->overlap.by_rank[rank].samples.all[HDX_BASE], rank};
    }
    rows->count = count;
    HDX_TRY(hdx_buffer_check(&self->context, err));
    hdx_sort_sample_rows(rows);
    if (count)
        hdx_put_text(&self->sink->bytes,
                     "Function-level details:\n"
                     "Base weight    Test weight    Similarity   Overlap   Base unique   "
                     "Test unique   Base samples   Test samples   Function name\n");
    for (size_t i = 0; i < count; i++)
        HDX_TRY(put_row(self, rows->items[i].rank, err));
    return HDX_OK;
}

static hdx_status list(lister *self, const hdx_inputs *const inputs[2], hdx_error *err)
{
    for (size_t i = 0; i < 2; i++) {
        self->paths[i] = hdx_inputs_get(inputs[i], 0, NULL);
        HDX_TRY(hdx_listed_samples_open(inputs[i], self->options->discriminator_mask,
                                        self->options->flow_sensitive, &self->sides[i], err));
    }
    HDX_TRY(hdx_compare_samples(self->env, self->sides[HDX_BASE].cursor,
                                self->sides[HDX_TEST].cursor, &self->overlap, err));
    for (size_t i = 0; i < 2; i++)
        if (self->overlap.samples.all[i] == 0)
            hdx_put_format(&self->sink->bytes, "Sum of sample counts for profile %s is 0.\n",
                           self->paths[i]);
    if (!self->overlap.by_rank)
        return HDX_OK;
    put_program(self);
    return put_functions(self, err);
}

hdx_status hdx_overlap_samples(const hdx_inputs *base, const hdx_inputs *test,
                               const hdx_profdata_overlap_options *options, hdx_sink *sink,
                               hdx_error *err)
{
    lister self = {.env = &base->env, .options = options, .context.env = &base->env, .sink = sink};
    const hdx_status status = list(&self, (const hdx_inputs *[]){base, test}, err);
    hdx_free(self.env, self.overlap.by_rank);
    hdx_vec_free(self.env, &self.rows);
    hdx_buffer_free(&self.context);
    hdx_listed_samples_close(&self.sides[HDX_BASE]);
    hdx_listed_samples_close(&self.sides[HDX_TEST]);
    return status;
}
