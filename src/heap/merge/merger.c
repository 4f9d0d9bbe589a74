#include "heap/merge/merger.h"

#include "heap/hdx/native.h"
#include "heap/llvm/read.h"
#include "heap/merge/late_names.h"
#include "heap/raw/pending.h"
#include "heap/raw/raw.h"
#include "heap/yaml/yaml.h"

enum {
    LAST_CLANG_OF_SECTION_0 = 18
};

typedef struct heap_merger {
    hdx_merger base;
    hdx_merge_job *job;
    hdx_heap_profile profile;
    hdx_pending_raw *pending;
    uint64_t inputs, inputs_with_data;
    hdx_raw_facts raw;   /* of the last raw one */
    char *with_accesses; /* the name of the first that has access counts, if any */
} heap_merger;

/* An input is an archive or a part. */
typedef struct draft {
    hdx_archive_input archive;
    hdx_part *part;
    hdx_raw_places places;
    hdx_raw_facts raw;
} draft;

hdx_heap_profile *hdx_heap_profile_of(hdx_merger *merger)
{
    return &((heap_merger *)merger)->profile;
}

static hdx_status open_merger(hdx_merge_job *job, hdx_merger **out, hdx_error *err)
{
    heap_merger *self = hdx_new(job->context.env, heap_merger);
    if (!self)
        return hdx_fail_memory(err);
    *out = &self->base;
    self->job = job;
    return hdx_heap_profile_open(&self->profile, &job->context, err);
}

static void close_merger(hdx_merger *merger)
{
    heap_merger *self = (heap_merger *)merger;
    const hdx_env *env = self->job->context.env;
    hdx_pending_raw_free(self->pending);
    hdx_heap_profile_close(&self->profile);
    hdx_free(env, self->with_accesses);
    hdx_free(env, self);
}

/* The section decides which fields are kept, so it must be known before any input is read. */
static hdx_status begin(hdx_merger *merger, hdx_error *err)
{
    heap_merger *self = (heap_merger *)merger;
    hdx_merge_job *job = self->job;
    hdx_heap_profile *profile = &self->profile;
    if (job->newest_clang && job->newest_clang <= LAST_CLANG_OF_SECTION_0 &&
        !job->context.options.memprof_version) {
        profile->llvm.memprof_version = HDX_MEMPROF_V0;
        HDX_TRY(hdx_llvm_plan(&profile->llvm, &profile->keep, err));
        profile->archives.keep = profile->keep;
    }
    return hdx_pending_raw_new(job->context.env, &job->binaries, &job->context.budget,
                               &self->pending, err);
}

static hdx_status load_with_late_names(const heap_merger *self, const hdx_env *env,
                                       const hdx_file *file, hdx_part *part, hdx_error *err)
{
    hdx_file own;
    hdx_reader *reader;
    hdx_source *source = NULL;
    HDX_TRY(hdx_file_share(env, file, &own, err));
    HDX_TRY(hdx_native_open(env, &own, NULL, &reader, err));
    hdx_status status = hdx_native_source(reader, self->profile.keep, &source, err);
    if (status == HDX_OK)
        status = hdx_name_late(source, &self->job->binaries, part, err);
    hdx_source_close(source);
    hdx_reader_close(reader);
    return status;
}

static hdx_status fill_part(const heap_merger *self, const hdx_env *env,
                            const hdx_merge_input *input, draft *it, hdx_error *err)
{
    switch (input->format) {
    case HDX_FORMAT_RAW:
        return hdx_raw_load(env, &input->file, &self->job->binaries, it->part, &it->places,
                            &it->raw, err);
    case HDX_FORMAT_LLVM:
        return hdx_llvm_load(env, &input->file, it->part, err);
    case HDX_FORMAT_HDX:
        return load_with_late_names(self, env, &input->file, it->part, err);
    default:
        return hdx_yaml_load(env, &input->file, it->part, err);
    }
}

static hdx_status read_input(hdx_merger *merger, hdx_merge_input *input, void **out, hdx_error *err)
{
    heap_merger *self = (heap_merger *)merger;
    hdx_budget *budget = &self->job->context.budget;
    hdx_archives *archives = &self->profile.archives;
    const hdx_env *env = &budget->draft_env;
    draft *it = *out = hdx_new(env, draft);
    if (!it)
        return hdx_fail_memory(err);
    if (input->format == HDX_FORMAT_HDX) {
        HDX_TRY(
            hdx_archive_input_open(archives, env, &input->file, input->weight, &it->archive, err));
        if (!hdx_may_name_late(&self->job->binaries, &it->archive.catalog))
            return HDX_OK;
        hdx_archive_input_close(archives, &it->archive);
    }
    HDX_TRY(hdx_part_new(env, budget->spool, self->profile.keep, input->weight, &it->part, err));
    HDX_TRY(fill_part(self, env, input, it, err));
    return hdx_part_finish(it->part, err);
}

static void discard(hdx_merger *merger, void *discarded)
{
    const heap_merger *self = (const heap_merger *)merger;
    const hdx_env *env = self->job->context.env;
    draft *it = discarded;
    hdx_raw_places_free(env, &it->places);
    hdx_archive_input_close(&self->profile.archives, &it->archive);
    hdx_part_free(it->part);
    hdx_free(env, it);
}

static hdx_status check_traits(heap_merger *self, const char *name, const hdx_traits *traits,
                               hdx_error *err)
{
    char **first = traits->flags & HDX_TRAIT_NO_ACCESSES ? &self->profile.without_accesses
                                                         : &self->with_accesses;
    if (!*first && !(*first = hdx_copy_text(self->job->context.env, name)))
        return hdx_fail_memory(err);
    if (self->with_accesses && self->profile.without_accesses) {
        hdx_error_set(err, HDX_ERR_INCOMPATIBLE, self->profile.without_accesses, NULL,
                      HDX_NO_OFFSET,
                      "recorded without access counts, but %s has them; mixed in, it would make "
                      "allocations look cold to clang",
                      self->with_accesses);
        hdx_error_hint(err, "merge the two kinds of profile apart");
        return HDX_ERR_INCOMPATIBLE;
    }
    if (traits->flags & HDX_TRAIT_PRUNED && !self->job->is_for_reading)
        hdx_warn(
            self->job->context.env, name, "merge whole profiles, and prune last",
            "was pruned at a lifetime of %g s and a density of %g: it lacks most contexts, and "
            "hints at other thresholds or with more data may be wrong",
            traits->pruned_at.cold_lifetime, traits->pruned_at.cold_density);
    return HDX_OK;
}

/* LLVM's tool, and releases of heapdex, leave an empty heap profile where they had nothing to
 * merge. */
static bool has_data(hdx_format format, const hdx_catalog *catalog)
{
    return format == HDX_FORMAT_RAW || hdx_set_count(&catalog->chains) ||
           hdx_set_count(&catalog->data) || hdx_set_count(&catalog->bare_records);
}

static hdx_status commit(hdx_merger *merger, const hdx_merge_input *input, void *committed,
                         hdx_error *err)
{
    heap_merger *self = (heap_merger *)merger;
    hdx_heap_profile *profile = &self->profile;
    draft *it = committed;
    const hdx_catalog *catalog = it->part ? hdx_part_catalog(it->part) : &it->archive.catalog;
    HDX_TRY(check_traits(self, input->file.name, &catalog->traits, err));
    self->inputs++;
    self->inputs_with_data += has_data(input->format, catalog);
    merger->has_data = self->inputs_with_data > 0;
    profile->seen_fields |= it->part ? hdx_part_seen_fields(it->part) : catalog->fields_present;
    if (!it->part)
        return hdx_archives_commit(&profile->archives, &it->archive, profile->collector, err);
    if (input->format != HDX_FORMAT_RAW)
        return hdx_collector_commit(profile->collector, it->part, err);
    self->raw = it->raw;
    self->job->context.summary.raw_inputs++;
    return hdx_pending_raw_add(self->pending, input->file.name, it->part, &it->places, err);
}

static hdx_status make_room(hdx_merger *merger, hdx_error *err)
{
    heap_merger *self = (heap_merger *)merger;
    HDX_TRY(hdx_archives_spill(&self->profile.archives, err));
    HDX_TRY(hdx_collector_spill(self->profile.collector, err));
    return self->pending ? hdx_pending_raw_spill(self->pending, err) : HDX_OK;
}

static hdx_status make_room_for_symbolizer(void *context, hdx_error *err)
{
    const heap_merger *self = context;
    return self->job->make_room(self->job, err);
}

static hdx_status reject_raw_input(void *context, const hdx_error *why, hdx_error *err)
{
    heap_merger *self = context;
    self->inputs--;
    self->inputs_with_data--;
    self->job->context.summary.raw_inputs--;
    return self->job->reject(self->job, why, err);
}

/* Some archives are read only while the output is written. Once that cannot be, they are checked,
   so that every bad one is named. */
static hdx_status reject_damaged_archives(const heap_merger *self, hdx_error *err)
{
    const hdx_archives *archives = &self->profile.archives;
    hdx_error why;
    for (size_t i = 0; i < archives->list.count; i++)
        if (hdx_archives_verify(archives, i, &why) != HDX_OK)
            HDX_TRY(self->job->reject(self->job, &why, err));
    return HDX_OK;
}

static hdx_status finish(hdx_merger *merger, hdx_error *err)
{
    heap_merger *self = (heap_merger *)merger;
    const hdx_heap_profile *profile = &self->profile;
    const hdx_raw_destination destination = {
        .collector = profile->collector,
        .wants_names = self->job->context.options.format != HDX_FORMAT_LLVM,
        .wants_origins = profile->keep & HDX_FIELD_BIT(HDX_ORIGIN),
        .has_failed = &self->job->has_failed,
        .context = self,
        .reject = reject_raw_input,
        .make_room = make_room_for_symbolizer};
    hdx_pending_raw *pending = self->pending;
    self->pending = NULL;
    const hdx_status status = hdx_pending_raw_finish(pending, &destination, err);
    hdx_pending_raw_free(pending);
    merger->has_inputs = self->inputs > 0;
    merger->has_data = self->inputs_with_data > 0;
    return status == HDX_OK && self->job->has_failed ? reject_damaged_archives(self, err) : status;
}

static hdx_status write_output(hdx_merger *merger, hdx_target *target, hdx_error *err)
{
    heap_merger *self = (heap_merger *)merger;
    const hdx_status status = hdx_heap_profile_write(&self->profile, target, err);
    if (status == HDX_ERR_CORRUPT)
        HDX_TRY(reject_damaged_archives(self, err));
    return status;
}

/* It is the first to add one, since the info of a scratch .hdx file is all its own. */
static hdx_status add_reader(hdx_merger *merger, const hdx_reader_options *options, hdx_format like,
                             hdx_reader **reader, hdx_error *err)
{
    heap_merger *self = (heap_merger *)merger;
    HDX_TRY(hdx_heap_profile_reader(&self->profile, options, reader, err));
    (*reader)->info.version = like == HDX_FORMAT_RAW ? self->raw.version : 0;
    (*reader)->info.section_count = 0;
    if (like == HDX_FORMAT_RAW)
        return hdx_reader_set_sections(*reader, self->raw.sections, HDX_RAW_SECTION_COUNT, err);
    return HDX_OK;
}

const hdx_merger_ops hdx_heap_merger_ops = {.text_format = HDX_FORMAT_YAML,
                                            .open = open_merger,
                                            .begin = begin,
                                            .read = read_input,
                                            .commit = commit,
                                            .discard = discard,
                                            .make_room = make_room,
                                            .finish = finish,
                                            .write = write_output,
                                            .add_reader = add_reader,
                                            .close = close_merger};
