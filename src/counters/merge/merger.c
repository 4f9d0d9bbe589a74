#include "counters/merge/merger.h"

#include "counters/indexed/cursor.h"
#include "counters/merge/shards.h"
#include "counters/merge/text_input.h"
#include "counters/raw/raw.h"

#include <inttypes.h>

typedef struct counter_merger {
    hdx_merger base;
    hdx_merge_job *job;
    hdx_pgo_profile profile;
    hdx_profraw_cache cache; /* its lock guards the profile's collector */
    hdx_pgo_shards shards;
    uint64_t inputs;
    uint32_t raw_version; /* of the last raw one */
    bool refuses_large_counts;
} counter_merger;

/* One of the three is in use. */
typedef struct draft {
    hdx_profraw_file raw;
    hdx_pgo_text_input text;
    hdx_pgo_shard *shard;
} draft;

static hdx_status open_merger(hdx_merge_job *job, hdx_merger **out, hdx_error *err)
{
    const hdx_merge_options *options = &job->context.options;
    counter_merger *self = hdx_new(job->context.env, counter_merger);
    if (!self)
        return hdx_fail_memory(err);
    *out = &self->base;
    self->job = job;
    self->refuses_large_counts =
        options->like_llvm_profdata && options->failure_mode == HDX_FAIL_IF_ANY;
    self->shards = (hdx_pgo_shards){.job = job, .profile = &self->profile};
    self->cache = (hdx_profraw_cache){.env = job->context.env,
                                      .binaries = &job->binaries,
                                      .sink = &self->profile.collector.sink,
                                      .lock = PTHREAD_MUTEX_INITIALIZER};
    HDX_TRY(hdx_pgo_profile_open(&self->profile, &job->context, err));
    const uint64_t share = hdx_spool_budget(self->profile.spool);
    self->cache.spool = self->profile.spool;
    self->cache.room = share / 4 * 3;
    self->profile.collector.room = share / 2;
    return HDX_OK;
}

hdx_pgo_profile *hdx_pgo_profile_of(hdx_merger *merger)
{
    return &((counter_merger *)merger)->profile;
}

static void close_merger(hdx_merger *merger)
{
    counter_merger *self = (counter_merger *)merger;
    hdx_pgo_shards_free(&self->shards);
    hdx_profraw_cache_free(&self->cache);
    hdx_pgo_profile_close(&self->profile);
    hdx_free(self->job->context.env, self);
}

/* A file that has another kind too must be known to be whole before that is committed. */
static hdx_status read_shard(const counter_merger *self, const hdx_merge_input *input, draft *it,
                             hdx_error *err)
{
    const bool is_alone = input->kinds == HDX_KIND_BIT(HDX_KIND_COUNTERS);
    HDX_TRY(hdx_pgo_shard_open(self->job->context.env, input, !is_alone, &it->shard, err));
    return is_alone || it->shard->file.container.has_counters ? HDX_OK : HDX_NOT_FOUND;
}

static hdx_status read_input(hdx_merger *merger, hdx_merge_input *input, void **out, hdx_error *err)
{
    counter_merger *self = (counter_merger *)merger;
    const hdx_env *env = self->job->context.env;
    if (self->job->context.options.drop_pgo_counters)
        return HDX_NOT_FOUND;
    draft *it = *out = hdx_new(env, draft);
    if (!it)
        return hdx_fail_memory(err);
    if (input->format == HDX_FORMAT_LLVM)
        return read_shard(self, input, it, err);
    if (input->format == HDX_FORMAT_PROFTEXT)
        return hdx_pgo_text_input_read(&it->text, env, self->profile.spool, input, err);
    it->raw = (hdx_profraw_file){
        .cache = &self->cache, .file = &input->file, .may_wait = input->may_wait};
    const hdx_status status = hdx_profraw_read(&it->raw, err);
    input->turn = it->raw.turn;
    return status;
}

static void discard(hdx_merger *merger, void *discarded)
{
    const hdx_env *env = ((counter_merger *)merger)->job->context.env;
    draft *it = discarded;
    hdx_profraw_free(&it->raw);
    hdx_pgo_text_input_free(&it->text);
    hdx_pgo_shard_free(env, it->shard);
    hdx_free(env, it);
}

static hdx_status check_place(const counter_merger *self, const char *name, hdx_error *err)
{
    if (self->job->output_kinds & HDX_KIND_BIT(HDX_KIND_COUNTERS) ||
        self->profile.selection.options.destination)
        return HDX_OK;
    hdx_error_set(err, HDX_ERR_INCOMPATIBLE, name, NULL, HDX_NO_OFFSET,
                  "has PGO counters, for which %s output has no place",
                  hdx_format_name(self->job->context.options.format));
    hdx_error_hint(
        err,
        "to keep them: heapdex merge %s INPUT... -o merged.profdata, or add "
        "hdx_pgo_options.destination; hdx_merge_options.drop_pgo_counters leaves them out",
        name);
    return HDX_ERR_INCOMPATIBLE;
}

static hdx_status commit_raw(counter_merger *self, const hdx_merge_input *input,
                             hdx_profraw_file *raw, hdx_error *err)
{
    self->raw_version = raw->version;
    if (raw->metadata.traces.kept.count)
        raw->metadata.traces.kept.items->trace.weight = input->weight;
    if (raw->has_repeat)
        hdx_pgo_warn_of_repeat(self->cache.env, input->file.name, NULL);
    return hdx_pgo_profile_add_metadata(&self->profile, &raw->metadata, input->file.name, err);
}

static hdx_status commit_text(counter_merger *self, const char *name, hdx_pgo_text_input *text,
                              hdx_error *err)
{
    if (text->repeater.size)
        hdx_pgo_warn_of_repeat(self->cache.env, name, hdx_buffer_text(&text->repeater));
    HDX_TRY(hdx_pgo_profile_add_metadata(&self->profile, &text->metadata, name, err));
    return hdx_pgo_collector_add_tape(&self->profile.collector, &text->records, err);
}

/* An input with nothing in it, as a merge of no inputs leaves, fits any output. */
static hdx_status commit(hdx_merger *merger, const hdx_merge_input *input, void *committed,
                         hdx_error *err)
{
    counter_merger *self = (counter_merger *)merger;
    draft *it = committed;
    const hdx_pgo_metadata *metadata = it->raw.cache ? &it->raw.metadata : &it->text.metadata;
    const bool has_data = it->shard ? it->shard->file.container.has_counters
                                    : metadata->has_functions || metadata->traces.kept.count;
    if (!has_data && check_place(self, input->file.name, NULL) != HDX_OK)
        return HDX_OK;
    HDX_TRY(check_place(self, input->file.name, err));
    self->inputs++;
    merger->has_inputs = true;
    merger->has_data |= has_data;
    if (it->raw.cache)
        return commit_raw(self, input, &it->raw, err);
    (void)pthread_mutex_lock(&self->cache.lock);
    const hdx_status status = it->shard ? hdx_pgo_shards_add(&self->shards, &it->shard, err)
                                        : commit_text(self, input->file.name, &it->text, err);
    (void)pthread_mutex_unlock(&self->cache.lock);
    return status;
}

/* LLVM's tool keeps such a run too, except where any bad input fails the merge. */
static hdx_status accumulate(hdx_merger *merger, const hdx_merge_input *input, void *committed,
                             hdx_error *err)
{
    const counter_merger *self = (const counter_merger *)merger;
    draft *it = committed;
    uint64_t count = 0;
    if (it->raw.cache)
        HDX_TRY(hdx_profraw_add(&it->raw, input->weight, &count, err));
    if (count == 0)
        return HDX_OK;
    hdx_error why;
    hdx_error_set(&why, HDX_ERR_CORRUPT, input->file.name, NULL, HDX_NO_OFFSET,
                  "excessively large counter value suggests corrupted profile data: %" PRIu64,
                  count);
    hdx_error_hint(
        &why, self->refuses_large_counts
                  ? "if the optimizer has folded a long loop, HDX_FAIL_IF_ALL keeps the run"
                  : "the run is kept; unless the optimizer has folded a long loop, leave it out");
    if (self->refuses_large_counts)
        return hdx_error_copy(err, &why);
    hdx_warn_of(self->cache.env, &why);
    return HDX_OK;
}

static hdx_status make_room(hdx_merger *merger, hdx_error *err)
{
    counter_merger *self = (counter_merger *)merger;
    hdx_pgo_collector *collector = &self->profile.collector;
    if (self->cache.oldest == self->cache.newest && !hdx_pgo_collector_has_sums(collector))
        collector->room = 0; /* a lone binary has nothing to be added to */
    HDX_TRY(hdx_profraw_cache_empty(&self->cache, err));
    return hdx_pgo_collector_flush(collector, err);
}

static hdx_status finish(hdx_merger *merger, hdx_error *err)
{
    counter_merger *self = (counter_merger *)merger;
    hdx_pgo_metadata *metadata = &self->profile.metadata;
    HDX_TRY(make_room(merger, err));
    HDX_TRY(hdx_pgo_add_members(self->cache.env, &metadata->vtable_names, &self->cache.vtable_names,
                                err));
    HDX_TRY(hdx_pgo_shards_gather(&self->shards, err));
    self->job->context.summary.pgo_inputs = self->inputs - self->shards.rejected;
    merger->has_inputs = self->job->context.summary.pgo_inputs > 0;
    merger->has_data = metadata->has_functions || metadata->traces.kept.count ||
                       (merger->has_inputs && self->profile.selection.options.destination);
    return HDX_OK;
}

static hdx_status refuse_front_end_counters(const char *name, hdx_error *err)
{
    hdx_error_set(
        err, HDX_ERR_INCOMPATIBLE, name, NULL, HDX_NO_OFFSET,
        "holds front-end PGO counters, which clang refuses in a file with a heap profile");
    hdx_error_hint(err, "keep two files: heapdex merge INPUT... --counters-output pgo.profdata -o "
                        "heap.profdata && clang -fprofile-instr-use=pgo.profdata "
                        "-fmemory-profile-use=heap.profdata ...");
    return HDX_ERR_INCOMPATIBLE;
}

static hdx_status write_alone(counter_merger *self, hdx_sink *sink, hdx_error *err)
{
    hdx_target own = hdx_target_of(HDX_FORMAT_LLVM, NULL, sink, HDX_KIND_BIT(HDX_KIND_COUNTERS));
    return hdx_container_end(&own.container, hdx_pgo_profile_write(&self->profile, &own, err), err);
}

static hdx_status write_output(hdx_merger *merger, hdx_target *target, hdx_error *err)
{
    counter_merger *self = (counter_merger *)merger;
    const hdx_destination *apart = self->profile.selection.options.destination;
    if (apart && merger->has_inputs) {
        target->kinds &= ~HDX_KIND_BIT(HDX_KIND_COUNTERS);
        HDX_TRY(
            hdx_output_open(self->cache.env, apart, HDX_OUTPUT_WHOLE, &target->second_output, err));
        return write_alone(self, hdx_output_sink(target->second_output), err);
    }
    if (target->format == HDX_FORMAT_LLVM && target->kinds & HDX_KIND_BIT(HDX_KIND_HEAP) &&
        self->profile.first_name && !(self->profile.metadata.kind & HDX_PGO_IR))
        return refuse_front_end_counters(self->profile.first_name, err);
    return hdx_pgo_profile_write(&self->profile, target, err);
}

static hdx_status add_reader(hdx_merger *merger, const hdx_reader_options *options, hdx_format like,
                             hdx_reader **reader, hdx_error *err)
{
    counter_merger *self = (counter_merger *)merger;
    const hdx_env *env = &self->job->context.budget.callers;
    hdx_output *scratch;
    hdx_file file;
    HDX_TRY(hdx_output_open_scratch(self->cache.env, &scratch, err));
    const hdx_status status = write_alone(self, hdx_output_sink(scratch), err);
    HDX_TRY(hdx_output_read_back(scratch, status, hdx_temp_dir(env), &file, err));
    HDX_TRY(hdx_pgo_reader_add(env, &file, options, reader, err));
    if (like == HDX_FORMAT_PROFRAW)
        (*reader)->info.version = self->raw_version;
    return HDX_OK;
}

const hdx_merger_ops hdx_pgo_merger_ops = {.text_format = HDX_FORMAT_PROFTEXT,
                                           .open = open_merger,
                                           .read = read_input,
                                           .commit = commit,
                                           .accumulate = accumulate,
                                           .discard = discard,
                                           .make_room = make_room,
                                           .finish = finish,
                                           .write = write_output,
                                           .add_reader = add_reader,
                                           .close = close_merger};
