#include <heapdex/subset.h>

#include "heap/hdx/native.h"
#include "heap/llvm/write.h"
#include "heap/transform/prune.h"

/* What is held back past this goes to a scratch file: many compilers run at once. */
#define SPOOL_BUDGET (32 * HDX_MIB)

struct hdx_subset {
    hdx_env env;
    hdx_sink sink;
};

typedef struct job {
    const hdx_reader *reader;
    hdx_subset_options options;
    hdx_thresholds thresholds;
    hdx_u64_vec guids; /* ascending, without repeats */
    hdx_spool *spool;
    hdx_source *source;
} job;

static hdx_status check_profile(const hdx_reader_info *info, hdx_error *err)
{
    if (info->format == HDX_FORMAT_LLVM || !(info->kinds & HDX_KIND_BIT(HDX_KIND_HEAP))) {
        hdx_error_set(err, HDX_ERR_FORMAT, NULL, NULL, HDX_NO_OFFSET, "not an .hdx profile");
        hdx_error_hint(err, "convert it with heapdex merge -o FILE.hdx");
        return HDX_ERR_FORMAT;
    }
    if (info->traits.flags & HDX_TRAIT_NO_ACCESSES) {
        hdx_error_set(err, HDX_ERR_INCOMPATIBLE, NULL, NULL, HDX_NO_OFFSET,
                      "recorded without access counts, so it cannot tell what is cold");
        hdx_error_hint(err, "profile a program that was built with -fmemory-profile");
        return HDX_ERR_INCOMPATIBLE;
    }
    return HDX_OK;
}

static void put_thresholds(hdx_buffer *out, const hdx_thresholds *thresholds)
{
    hdx_put_format(out, "lifetime %g, density %g", thresholds->cold_lifetime,
                   thresholds->cold_density);
    if (thresholds->use_hot_hints)
        hdx_put_format(out, ", hot density %g", thresholds->hot_density);
}

static hdx_status check_pruning(const job *self, hdx_error *err)
{
    const hdx_traits *traits = &self->reader->info.traits;
    if (hdx_pruning_covers(traits, &self->thresholds))
        return HDX_OK;
    hdx_buffer text = {.env = &self->reader->env};
    hdx_put_text(&text, "pruned at ");
    put_thresholds(&text, &traits->pruned_at);
    hdx_put_text(&text, ", but used at ");
    put_thresholds(&text, &self->thresholds);
    const char *problem = hdx_buffer_text(&text);
    const hdx_status status = hdx_buffer_check(&text, err);
    if (status == HDX_OK)
        hdx_warn(text.env, NULL, "merge the runs again without pruning, or at these thresholds",
                 "%s, so hints may be wrong", problem);
    hdx_buffer_free(&text);
    return status;
}

static hdx_status take_guids(job *self, const uint64_t *guids, size_t count, hdx_error *err)
{
    /* One more, because the writer takes NULL for all functions. */
    HDX_TRY(hdx_vec_reserve(&self->reader->env, &self->guids, count + 1, err));
    uint64_t *items = self->guids.items;
    for (size_t i = 0; i < count; i++)
        items[i] = guids[i];
    hdx_sort_array(items, count, sizeof *items, hdx_compare_u64);
    for (size_t i = 0; i < count; i++)
        if (i == 0 || items[i] != items[self->guids.count - 1])
            items[self->guids.count++] = items[i];
    return HDX_OK;
}

static hdx_status open_source(job *self, uint32_t fields, hdx_error *err)
{
    const hdx_reader *reader = self->reader;
    hdx_source *whole;
    HDX_TRY(self->options.all_functions ? hdx_native_source(reader, fields, &whole, err)
                                        : hdx_native_subset(reader, fields, self->guids.items,
                                                            self->guids.count, &whole, err));
    if (self->options.prune)
        return hdx_prune(&reader->env, whole, self->spool, &self->thresholds, &self->source, err);
    self->source = whole;
    return HDX_OK;
}

static hdx_status write_profile(job *self, hdx_sink *sink, hdx_error *err)
{
    const hdx_llvm_options layout = {.for_clang = self->options.for_clang,
                                     .memprof_version = self->options.memprof_version,
                                     .thresholds = &self->thresholds,
                                     .only = self->guids.items,
                                     .only_count = self->guids.count};
    uint32_t fields;
    HDX_TRY(hdx_llvm_plan(&layout, &fields, err));
    HDX_TRY(hdx_spool_new(&self->reader->env, SPOOL_BUDGET, &self->spool, err));
    HDX_TRY(open_source(self, fields, err));
    hdx_writing writing = {.env = &self->reader->env, .source = self->source, .sink = sink};
    HDX_TRY(hdx_llvm_write(&writing, self->spool, &layout, err));
    (void)hdx_buffer_text(&sink->bytes);
    return hdx_buffer_check(&sink->bytes, err);
}

static hdx_status plan_job(job *self, const hdx_subset_options *options, hdx_error *err)
{
    HDX_TRY(hdx_options_copy(&self->options, sizeof self->options, options, err));
    const hdx_thresholds *thresholds = self->options.thresholds;
    self->thresholds = thresholds ? *thresholds : hdx_default_thresholds();
    if (self->options.prune)
        HDX_TRY(hdx_pruning_suit_clang(&self->thresholds, self->options.for_clang, err));
    HDX_TRY(check_profile(&self->reader->info, err));
    return check_pruning(self, err);
}

hdx_status hdx_subset_new(const hdx_reader *reader, const uint64_t *guids, size_t count,
                          const hdx_subset_options *options, hdx_subset **out, hdx_error *err)
{
    *out = NULL;
    job self = {.reader = reader};
    HDX_TRY(plan_job(&self, options, err));
    hdx_subset *subset = hdx_new(&reader->env, hdx_subset);
    if (!subset)
        return hdx_fail_memory(err);
    subset->env = reader->env;
    subset->sink = hdx_memory_sink(&subset->env);

    hdx_status status = self.options.all_functions ? HDX_OK : take_guids(&self, guids, count, err);
    if (status == HDX_OK)
        status = write_profile(&self, &subset->sink, err);
    hdx_source_close(self.source);
    hdx_spool_free(self.spool);
    hdx_vec_free(&reader->env, &self.guids);
    if (status == HDX_OK)
        *out = subset;
    else
        hdx_subset_free(subset);
    return status;
}

void hdx_subset_free(hdx_subset *subset)
{
    if (!subset)
        return;
    hdx_buffer_free(&subset->sink.bytes);
    hdx_free(&subset->env, subset);
}

const void *hdx_subset_data(const hdx_subset *subset)
{
    return subset->sink.bytes.data;
}

size_t hdx_subset_size(const hdx_subset *subset)
{
    return subset->sink.bytes.size;
}
