/* Reads a job's inputs, several at a time, each into a part of its own. */
#include "merge/job.h"

#include "base/parallel.h"
#include "native/native.h"
#include "raw/resolver.h"
#include "yaml/yaml.h"
#include "llvm/layout.h"
#include "llvm/read.h"

enum {
    MAX_OPEN_INPUTS = 64, /* each takes up to three descriptors, of as few as 256 */
    MAX_SLICES = 32,
    LEAST_SLICE_SIZE = 256 * HDX_KIB
};

typedef struct loading {
    hdx_job *job;
    const hdx_inputs *inputs;
    const hdx_file *opened;
    hdx_format opened_format;
    hdx_binaries binaries;
    hdx_resolver *resolver;
    hdx_pgo_input *counters; /* one for each thread */
    pthread_mutex_t lock;    /* for the job and the resolver */
} loading;

/* One input on its way. */
typedef struct load {
    const hdx_input *input;
    hdx_file file;
    hdx_format format;
    hdx_part *part; /* NULL without a heap profile */
    hdx_pgo_input *counters;
    hdx_raw_places places;
    hdx_raw_facts raw;
    bool has_pgo_counters;
} load;

static hdx_status load_slices(const hdx_source *whole, unsigned count, hdx_part *part,
                              hdx_error *err)
{
    hdx_source *slices[MAX_SLICES] = {0};
    hdx_status status = HDX_OK;
    for (unsigned i = 0; i < count && status == HDX_OK; i++)
        status = hdx_native_slice(whole, i, count, &slices[i], err);
    if (status == HDX_OK)
        status = hdx_part_add_sources(part, slices, count, err);
    for (unsigned i = 0; i < count; i++)
        hdx_source_close(slices[i]);
    return status;
}

/* Yesterday's archive may be most of the work, so among few inputs it gets several threads. */
static unsigned slice_count(const loading *self, const hdx_file *file)
{
    const size_t threads = HDX_MIN(self->job->budget.threads, MAX_SLICES);
    const size_t share = 1 + 2 * threads / self->inputs->list.count;
    const size_t worthwhile = 1 + file->size / LEAST_SLICE_SIZE;
    return (unsigned)HDX_MIN(threads, HDX_MIN(share, worthwhile));
}

static hdx_status load_native(const loading *self, const load *one, hdx_error *err)
{
    const hdx_env *env = self->job->env;
    hdx_file own;
    hdx_reader *reader;
    hdx_source *whole;
    HDX_TRY(hdx_file_share(env, &one->file, &own, err));
    HDX_TRY(hdx_native_open(env, &own, NULL, &reader, err));
    hdx_status status = hdx_native_source(reader, hdx_part_kept_fields(one->part), &whole, err);
    if (status == HDX_OK) {
        status = load_slices(whole, slice_count(self, &one->file), one->part, err);
        hdx_source_close(whole);
    }
    hdx_reader_close(reader);
    return status;
}

static hdx_status fill_part(const loading *self, load *one, hdx_error *err)
{
    const hdx_env *env = self->job->env;
    switch (one->format) {
    case HDX_FORMAT_RAW:
        return hdx_raw_load(env, &one->file, &self->binaries, one->part, &one->places, &one->raw,
                            err);
    case HDX_FORMAT_LLVM:
        return hdx_llvm_load(env, &one->file, one->part, err);
    case HDX_FORMAT_YAML:
        return hdx_yaml_load(env, &one->file, one->part, err);
    default:
        return load_native(self, one, err);
    }
}

static hdx_status look_inside(const hdx_job *job, load *one, bool *has_heap, hdx_error *err)
{
    one->has_pgo_counters = one->format == HDX_FORMAT_PROFRAW || one->format == HDX_FORMAT_PROFTEXT;
    *has_heap = !one->has_pgo_counters;
    if (one->format != HDX_FORMAT_LLVM)
        return HDX_OK;
    hdx_llvm_container container;
    HDX_TRY(hdx_llvm_read_container(job->env, &one->file, &container, err));
    *has_heap = container.memprof;
    one->has_pgo_counters = container.has_pgo_counters || !container.memprof;
    return HDX_OK;
}

static hdx_status refuse_counters(const char *name, hdx_error *err)
{
    hdx_error_set(err, HDX_ERR_FORMAT, name, NULL, HDX_NO_OFFSET,
                  "has counters of PGO or coverage, and no heap profile");
    hdx_error_hint(err, "of the reports, only info, show and verify take counters");
    return HDX_ERR_FORMAT;
}

static hdx_status read_counters(const loading *self, load *one, hdx_error *err)
{
    hdx_job *job = self->job;
    if (job->options.drop_pgo_counters) {
        one->has_pgo_counters = false;
        return job->is_for_reading && one->format != HDX_FORMAT_LLVM
                   ? refuse_counters(one->file.name, err)
                   : HDX_OK;
    }
    return hdx_pgo_read(&job->counters, &self->binaries, &one->file, one->format, one->counters,
                        err);
}

static hdx_status read_input(const loading *self, load *one, hdx_error *err)
{
    const hdx_job *job = self->job;
    one->format = self->opened_format;
    HDX_TRY(self->opened ? hdx_file_share(job->env, self->opened, &one->file, err)
                         : hdx_input_open(job->env, one->input, &one->file, &one->format, err));
    bool has_heap;
    HDX_TRY(look_inside(job, one, &has_heap, err));
    if (one->has_pgo_counters)
        HDX_TRY(hdx_error_blame(err, read_counters(self, one, err), one->file.name));
    if (!has_heap)
        return HDX_OK;
    HDX_TRY(
        hdx_part_new(job->env, job->budget.spool, job->keep, one->input->weight, &one->part, err));
    HDX_TRY(hdx_error_blame(err, fill_part(self, one, err), one->file.name));
    return hdx_part_settle(one->part, err);
}

static hdx_status check_traits(hdx_job *job, const char *name, const hdx_traits *traits,
                               hdx_error *err)
{
    char **first =
        traits->flags & HDX_TRAIT_NO_ACCESSES ? &job->without_accesses : &job->with_accesses;
    if (!*first && !(*first = hdx_copy_text(job->env, name)))
        return hdx_fail_memory(err);
    if (job->with_accesses && job->without_accesses) {
        hdx_error_set(err, HDX_ERR_INCOMPATIBLE, job->without_accesses, NULL, HDX_NO_OFFSET,
                      "recorded without access counts, but %s has them; mixed in, it would make "
                      "allocations look cold to clang",
                      job->with_accesses);
        hdx_error_hint(err, "merge the two kinds of profile apart");
        return HDX_ERR_INCOMPATIBLE;
    }
    if (traits->flags & HDX_TRAIT_PRUNED && !job->is_for_reading)
        hdx_warn(
            job->env, name, "merge whole profiles, and prune last",
            "was pruned at a lifetime of %g s and a density of %g: it lacks most contexts, and "
            "hints at other thresholds or with more data may be wrong",
            traits->pruned_at.cold_lifetime, traits->pruned_at.cold_density);
    return HDX_OK;
}

/* An indexed file with nothing in it, as a merge of no inputs leaves, fits any output. */
static hdx_status commit_counters(hdx_job *job, const load *one, hdx_error *err)
{
    const hdx_pgo_store *read = &one->counters->store;
    const bool is_empty =
        one->format == HDX_FORMAT_LLVM && !read->functions.count && !read->traces.kept.count;
    if (is_empty && hdx_job_admit_counters(job, one->file.name, NULL) != HDX_OK)
        return HDX_OK;
    HDX_TRY(hdx_job_admit_counters(job, one->file.name, err));
    return hdx_pgo_commit(&job->counters, one->counters, one->file.name, one->input->weight, err);
}

static hdx_status commit(loading *self, load *one, hdx_error *err)
{
    hdx_job *job = self->job;
    if (one->has_pgo_counters)
        HDX_TRY(commit_counters(job, one, err));
    job->summary.inputs++;
    job->input_bytes += one->file.size;
    if (!one->part)
        return HDX_OK;
    HDX_TRY(check_traits(job, one->file.name, &hdx_part_catalog(one->part)->traits, err));
    job->heap_inputs++;
    job->seen_fields |= hdx_part_seen_fields(one->part);
    if (one->format != HDX_FORMAT_RAW)
        return hdx_collector_commit(job->collector, one->part, err);
    job->raw = one->raw;
    job->summary.raw_inputs++;
    return hdx_resolver_add(self->resolver, one->file.name, one->part, &one->places, err);
}

static hdx_status skip_or_fail(hdx_job *job, const hdx_error *why, hdx_error *err)
{
    if (job->options.failure_mode == HDX_FAIL_IF_ANY || !hdx_is_fault_of_input(job->env, why))
        return hdx_error_copy(err, why);
    hdx_error warning = *why;
    hdx_error_hint(&warning, "this input is skipped");
    hdx_warn_of(job->env, &warning);
    job->summary.skipped_inputs++;
    return HDX_OK;
}

static hdx_status reject_raw_input(void *context, const hdx_error *why, hdx_error *err)
{
    hdx_job *job = context;
    job->summary.inputs--;
    job->summary.raw_inputs--;
    job->heap_inputs--;
    return skip_or_fail(job, why, err);
}

static hdx_status load_input(void *context, unsigned worker, size_t index, hdx_error *err)
{
    loading *self = context;
    hdx_job *job = self->job;
    load one = {.input = &self->inputs->list.items[index], .counters = &self->counters[worker]};
    hdx_error why;
    hdx_progress(job->env, "reading", index, self->inputs->list.count);
    hdx_status status = read_input(self, &one, &why);

    (void)pthread_mutex_lock(&self->lock);
    status = status == HDX_OK ? commit(self, &one, err) : skip_or_fail(job, &why, err);
    (void)pthread_mutex_unlock(&self->lock);

    hdx_raw_places_free(job->env, &one.places);
    hdx_part_free(one.part);
    hdx_file_close(job->env, &one.file);
    return status;
}

static hdx_status load_on_threads(loading *self, hdx_error *err)
{
    const hdx_env *env = self->job->env;
    const unsigned threads = HDX_MIN(self->job->budget.threads, MAX_OPEN_INPUTS);
    self->counters = hdx_new_array(env, hdx_pgo_input, threads);
    if (!self->counters)
        return hdx_fail_memory(err);
    const hdx_status status =
        hdx_parallel_for(env, threads, self->inputs->list.count, load_input, self, err);
    for (unsigned i = 0; i < threads; i++)
        hdx_pgo_input_free(&self->counters[i]);
    hdx_free(env, self->counters);
    return status;
}

static hdx_status load_all(loading *self, hdx_error *err)
{
    hdx_job *job = self->job;
    const hdx_inputs *inputs = self->inputs;
    HDX_TRY(
        hdx_binaries_open(job->env, &inputs->binaries, &inputs->debug_dirs, &self->binaries, err));
    HDX_TRY(hdx_resolver_new(job->env, &self->binaries, &job->budget, &self->resolver, err));
    HDX_TRY(load_on_threads(self, err));
    HDX_TRY(hdx_resolver_finish(self->resolver, job->collector, reject_raw_input, job, err));
    if (job->summary.inputs == 0 && job->options.failure_mode != HDX_FAIL_NEVER)
        return hdx_fail(err, HDX_ERR_FORMAT, NULL, "%s",
                        inputs->list.count ? "no input could be read" : "there is no input");
    return HDX_OK;
}

hdx_status hdx_job_load(hdx_job *job, const hdx_inputs *inputs, const hdx_file *opened,
                        hdx_format format, hdx_error *err)
{
    loading self = {job, inputs, opened, format, .lock = PTHREAD_MUTEX_INITIALIZER};
    const hdx_status status = load_all(&self, err);
    hdx_resolver_free(self.resolver);
    hdx_binaries_close(&self.binaries);
    return status;
}
