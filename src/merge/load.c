/* Reads a job's inputs, several at a time, each apart from the others until it is whole. */
#include "merge/job.h"

#include "base/parallel.h"
#include "heap/hdx/native.h"
#include "heap/llvm/layout.h"
#include "heap/llvm/read.h"
#include "heap/merge/late_names.h"
#include "heap/raw/pending.h"
#include "heap/yaml/yaml.h"

enum {
    MAX_OPEN_INPUTS = 64 /* each takes up to three descriptors, of as few as 256 */
};

/* One input on its way. */
typedef struct load {
    const hdx_input *input;
    hdx_file file;
    hdx_format format;
    hdx_pgo_input *counters;
    bool has_pgo_counters;

    /* Its heap profile is one of these two. */
    bool has_heap;
    hdx_archive_input archive;
    hdx_part *part;
    hdx_raw_places places;
    hdx_raw_facts raw;
} load;

typedef struct loading {
    hdx_job *job;
    const hdx_inputs *inputs;
    const hdx_file *opened;
    hdx_format opened_format;
    hdx_binaries binaries;
    hdx_pending_raw *pending;
    hdx_pgo_input *counters; /* one for each thread */
    pthread_mutex_t lock;    /* for the job and the pending inputs */

    /* Once inputs do not fit into memory side by side, the rest are put off, to be read alone. */
    atomic_bool is_crowded;
    bool *is_done;
    HDX_VEC(load) put_off; /* those that were open already: a pipe cannot be read twice */
} loading;

static hdx_status load_with_late_names(const loading *self, const hdx_env *env, load *one,
                                       hdx_error *err)
{
    hdx_file own;
    hdx_reader *reader;
    hdx_source *source = NULL;
    HDX_TRY(hdx_file_share(env, &one->file, &own, err));
    HDX_TRY(hdx_native_open(env, &own, NULL, &reader, err));
    hdx_status status = hdx_native_source(reader, self->job->keep, &source, err);
    if (status == HDX_OK)
        status = hdx_name_late(source, &self->binaries, one->part, err);
    hdx_source_close(source);
    hdx_reader_close(reader);
    return status;
}

static hdx_status fill_part(const loading *self, const hdx_env *env, load *one, hdx_error *err)
{
    switch (one->format) {
    case HDX_FORMAT_RAW:
        return hdx_raw_load(env, &one->file, &self->binaries, one->part, &one->places, &one->raw,
                            err);
    case HDX_FORMAT_LLVM:
        return hdx_llvm_load(env, &one->file, one->part, err);
    case HDX_FORMAT_HDX:
        return load_with_late_names(self, env, one, err);
    default:
        return hdx_yaml_load(env, &one->file, one->part, err);
    }
}

static hdx_status read_heap(const loading *self, load *one, hdx_error *err)
{
    hdx_job *job = self->job;
    const hdx_env *env = &job->budget.modest_env;
    const uint64_t weight = one->input->weight;
    if (one->format == HDX_FORMAT_HDX) {
        HDX_TRY(
            hdx_archive_input_open(&job->archives, env, &one->file, weight, &one->archive, err));
        if (!hdx_may_name_late(self->inputs, &one->archive.catalog))
            return HDX_OK;
        hdx_archive_input_close(&job->archives, &one->archive);
    }
    HDX_TRY(hdx_part_new(env, job->budget.spool, job->keep, weight, &one->part, err));
    HDX_TRY(fill_part(self, env, one, err));
    return hdx_part_settle(one->part, err);
}

static void forget_heap(hdx_job *job, load *one)
{
    hdx_raw_places_free(job->env, &one->places);
    hdx_archive_input_close(&job->archives, &one->archive);
    hdx_part_free(one->part);
    one->part = NULL;
}

static hdx_status look_inside(const hdx_job *job, load *one, hdx_error *err)
{
    one->has_pgo_counters = one->format == HDX_FORMAT_PROFRAW || one->format == HDX_FORMAT_PROFTEXT;
    one->has_heap = !one->has_pgo_counters;
    if (one->format != HDX_FORMAT_LLVM)
        return HDX_OK;
    hdx_llvm_container container;
    HDX_TRY(hdx_llvm_read_container(job->env, &one->file, &container, err));
    one->has_heap = container.memprof;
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
    if (self->opened && !one->file.name) {
        one->format = self->opened_format;
        HDX_TRY(hdx_file_share(job->env, self->opened, &one->file, err));
    }
    if (!one->file.name)
        HDX_TRY(hdx_input_open(job->env, one->input, &one->file, &one->format, err));
    HDX_TRY(look_inside(job, one, err));
    if (one->has_heap)
        HDX_TRY(hdx_error_blame(err, read_heap(self, one, err), one->file.name));
    if (one->has_pgo_counters)
        HDX_TRY(hdx_error_blame(err, read_counters(self, one, err), one->file.name));
    return HDX_OK;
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
    if (!one->has_heap)
        return HDX_OK;
    const hdx_catalog *catalog = one->part ? hdx_part_catalog(one->part) : &one->archive.catalog;
    HDX_TRY(check_traits(job, one->file.name, &catalog->traits, err));
    job->heap_inputs++;
    job->seen_fields |= one->part ? hdx_part_seen_fields(one->part) : catalog->fields_present;
    if (!one->part)
        return hdx_archives_commit(&job->archives, &one->archive,
                                   hdx_collector_catalog(job->collector), err);
    if (one->format != HDX_FORMAT_RAW)
        return hdx_collector_commit(job->collector, one->part, err);
    job->raw = one->raw;
    job->summary.raw_inputs++;
    return hdx_pending_raw_add(self->pending, one->file.name, one->part, &one->places, err);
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

static hdx_status make_room(void *context, hdx_error *err)
{
    hdx_job *job = context;
    HDX_TRY(hdx_archives_spill(&job->archives, err));
    return hdx_collector_spill(job->collector, err);
}

static hdx_status put_off(loading *self, load *one, hdx_error *err)
{
    atomic_store(&self->is_crowded, true);
    forget_heap(self->job, one);
    HDX_TRY(hdx_vec_push(self->job->env, &self->put_off, *one, err));
    one->file = (hdx_file){0};
    return HDX_OK;
}

static hdx_status load_one(loading *self, load *one, hdx_error *err)
{
    hdx_job *job = self->job;
    hdx_error why;
    hdx_status status = read_input(self, one, &why);

    (void)pthread_mutex_lock(&self->lock);
    if (status == HDX_OK)
        status = commit(self, one, err);
    else if (status == HDX_ERR_MEMORY && hdx_budget_was_modest(&job->budget))
        status = put_off(self, one, err);
    else
        status = skip_or_fail(job, &why, err);
    (void)pthread_mutex_unlock(&self->lock);

    forget_heap(job, one);
    hdx_file_close(job->env, &one->file);
    return status;
}

static hdx_status load_input(void *context, unsigned worker, size_t index, hdx_error *err)
{
    loading *self = context;
    if (self->is_done[index] || atomic_load(&self->is_crowded))
        return HDX_OK;
    self->is_done[index] = true;
    hdx_progress(self->job->env, "reading", index, self->inputs->list.count);
    load one = {.input = &self->inputs->list.items[index], .counters = &self->counters[worker]};
    return load_one(self, &one, err);
}

static hdx_status load_side_by_side(loading *self, unsigned threads, hdx_error *err)
{
    hdx_budget *budget = &self->job->budget;
    const size_t count = self->inputs->list.count;
    hdx_budget_ask_modesty(budget, threads > 1 && count > 1);
    const hdx_status status = hdx_parallel_for(&budget->env, threads, count, load_input, self, err);
    hdx_budget_ask_modesty(budget, false);
    if (status != HDX_OK || !atomic_exchange(&self->is_crowded, false))
        return status;
    HDX_TRY(make_room(self->job, err));
    HDX_TRY(hdx_pending_raw_spill(self->pending, err));
    for (size_t i = 0; i < self->put_off.count; i++)
        HDX_TRY(load_one(self, &self->put_off.items[i], err));
    return hdx_parallel_for(&budget->env, 1, count, load_input, self, err);
}

static hdx_status load_on_threads(loading *self, hdx_error *err)
{
    const hdx_env *env = self->job->env;
    const unsigned threads = HDX_MIN(self->job->budget.threads, MAX_OPEN_INPUTS);
    self->counters = hdx_new_array(env, hdx_pgo_input, threads);
    self->is_done = hdx_new_array(env, bool, self->inputs->list.count);
    const hdx_status status = self->counters && self->is_done
                                  ? load_side_by_side(self, threads, err)
                                  : hdx_fail_memory(err);
    for (unsigned i = 0; self->counters && i < threads; i++)
        hdx_pgo_input_free(&self->counters[i]);
    for (size_t i = 0; i < self->put_off.count; i++)
        hdx_file_close(env, &self->put_off.items[i].file);
    hdx_vec_free(env, &self->put_off);
    hdx_free(env, self->is_done);
    hdx_free(env, self->counters);
    return status;
}

static hdx_status load_all(loading *self, hdx_error *err)
{
    hdx_job *job = self->job;
    const hdx_inputs *inputs = self->inputs;
    HDX_TRY(
        hdx_binaries_open(job->env, &inputs->binaries, &inputs->debug_dirs, &self->binaries, err));
    HDX_TRY(hdx_pending_raw_new(job->env, &self->binaries, &job->budget, &self->pending, err));
    HDX_TRY(load_on_threads(self, err));
    const hdx_raw_destination destination = {.collector = job->collector,
                                             .wants_names = job->options.format != HDX_FORMAT_LLVM,
                                             .wants_origins = job->keep & HDX_FIELD_BIT(HDX_ORIGIN),
                                             .context = job,
                                             .reject = reject_raw_input,
                                             .make_room = make_room};
    HDX_TRY(hdx_pending_raw_finish(self->pending, &destination, err));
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
    hdx_pending_raw_free(self.pending);
    hdx_binaries_close(&self.binaries);
    return status;
}
