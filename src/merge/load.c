/* Reads a job's inputs, several at a time, each apart from the others until it is whole. */
#include "merge/job.h"

#include "base/parallel.h"
#include "input/formats.h"
#include "input/plain.h"

enum {
    MAX_OPEN_INPUTS = 48 /* each takes up to three descriptors, of as few as 256 */
};

/* One input on its way. */
typedef struct load {
    size_t index;
    hdx_merge_input input;
    void *drafts[HDX_KIND_COUNT];
    uint32_t read_kinds;
} load;

/* An input's place in the second round. */
typedef struct turn {
    uint64_t turn;
    size_t index;
} turn;

typedef struct loading {
    hdx_job *job;
    const hdx_input *inputs;
    size_t count;
    const hdx_file *opened;
    hdx_format opened_format;
    pthread_mutex_t lock; /* for the job, and for what follows */

    HDX_VEC(turn) waiting; /* the inputs that are left for the second round */
    bool is_first_round;
    size_t done;

    /* Once inputs do not fit into memory side by side, the rest are put off, to be read alone. */
    atomic_bool is_crowded;
    bool *is_taken;        /* by their places in the round */
    HDX_VEC(load) put_off; /* those that were open already: a pipe cannot be read twice */
} loading;

static void discard_drafts(const hdx_job *job, load *one)
{
    for (size_t kind = 0; kind < HDX_KIND_COUNT; kind++) {
        if (one->drafts[kind])
            hdx_merger_kinds[kind]->discard(job->mergers[kind], one->drafts[kind]);
        one->drafts[kind] = NULL;
    }
    one->read_kinds = 0;
}

/* The one that mixes with no other, or NULL. */
static const hdx_merger_ops *lone_kind_among(uint32_t kinds)
{
    for (size_t kind = 0; kind < HDX_KIND_COUNT; kind++)
        if (kinds & HDX_KIND_BIT(kind) && hdx_merger_kinds[kind]->lone_name)
            return hdx_merger_kinds[kind];
    return NULL;
}

static hdx_status open_input(const loading *self, load *one, hdx_error *err)
{
    const hdx_env *env = self->job->shared.context.env;
    hdx_merge_input *input = &one->input;
    input->format = self->opened_format;
    HDX_TRY(self->opened ? hdx_file_share(env, self->opened, &input->file, err)
                         : hdx_input_open(env, &self->inputs[one->index], &input->file,
                                          &input->format, err));
    HDX_TRY(hdx_file_kinds(env, &input->file, input->format, &input->kinds, err));
    const uint32_t wanted = self->job->shared.output_kinds;
    const hdx_merger_ops *lone = lone_kind_among(wanted);
    if (!lone || wanted & (wanted - 1) || input->kinds == wanted)
        return HDX_OK;
    hdx_error_set(err, HDX_ERR_FORMAT, input->file.name, NULL, HDX_NO_OFFSET, "holds no %s",
                  lone->lone_name);
    hdx_error_hint(err, "`heapdex info` tells what it does hold");
    return HDX_ERR_FORMAT;
}

static hdx_status read_kinds(const hdx_job *job, load *one, hdx_error *err)
{
    for (size_t kind = 0; kind < HDX_KIND_COUNT; kind++) {
        if (!(one->input.kinds & HDX_KIND_BIT(kind)))
            continue;
        const hdx_status status =
            hdx_merger_kinds[kind]->read(job->mergers[kind], &one->input, &one->drafts[kind], err);
        if (status == HDX_OK)
            one->read_kinds |= HDX_KIND_BIT(kind);
        else if (status != HDX_NOT_FOUND)
            return hdx_error_blame(err, status, one->input.file.name);
    }
    return HDX_OK;
}

static bool examine(const hdx_input *input, hdx_file_info *info)
{
    return !input->data.data && !hdx_is_standard_input(input->path) &&
           hdx_examine(input->path, info) == 0 && info->type == HDX_REGULAR_FILE;
}

/* Gives HDX_END for an input that is to wait, which only a plain file can. */
static hdx_status read_input(const loading *self, load *one, hdx_error *err)
{
    if (!one->input.file.name)
        HDX_TRY(open_input(self, one, err));
    const hdx_status status = read_kinds(self->job, one, err);
    hdx_file_info info;
    if (status != HDX_END ||
        (examine(&self->inputs[one->index], &info) && info.size == one->input.file.size))
        return status;
    discard_drafts(self->job, one);
    one->input.may_wait = false;
    return read_kinds(self->job, one, err);
}

static hdx_status commit(hdx_job *job, const load *one, hdx_error *err)
{
    const uint32_t kinds = job->input_kinds | one->input.kinds;
    const hdx_merger_ops *lone = lone_kind_among(kinds);
    if (lone && kinds & (kinds - 1)) {
        hdx_error_set(err, HDX_ERR_INCOMPATIBLE, one->input.file.name, NULL, HDX_NO_OFFSET,
                      "%s has %s, which do not mix with other kinds of profile",
                      lone_kind_among(one->input.kinds) ? "this input" : "an earlier input",
                      lone->lone_name);
        hdx_error_hint(err, "merge the %s by themselves", lone->lone_name);
        return HDX_ERR_INCOMPATIBLE;
    }
    job->shared.context.summary.inputs++;
    job->input_bytes += one->input.file.size;
    job->input_kinds |= one->input.kinds;
    for (size_t kind = 0; kind < HDX_KIND_COUNT; kind++)
        if (one->read_kinds & HDX_KIND_BIT(kind))
            HDX_TRY(hdx_merger_kinds[kind]->commit(job->mergers[kind], &one->input,
                                                   one->drafts[kind], err));
    return HDX_OK;
}

static hdx_status accumulate(const hdx_job *job, const load *one, hdx_error *err)
{
    for (size_t kind = 0; kind < HDX_KIND_COUNT; kind++)
        if (one->read_kinds & HDX_KIND_BIT(kind) && hdx_merger_kinds[kind]->accumulate)
            HDX_TRY(hdx_merger_kinds[kind]->accumulate(job->mergers[kind], &one->input,
                                                       one->drafts[kind], err));
    return HDX_OK;
}

static hdx_status put_off(loading *self, load *one, hdx_error *err)
{
    atomic_store(&self->is_crowded, true);
    discard_drafts(self->job, one);
    one->input.may_wait = false;
    HDX_TRY(hdx_vec_push(self->job->shared.context.env, &self->put_off, *one, err));
    one->input.file = (hdx_file){0};
    return HDX_OK;
}

/* LLVM's tool passes over the empty file that a killed program leaves, whatever the failure mode.
 */
static hdx_status note_bad_input(const loading *self, const load *one, const hdx_error *why,
                                 hdx_error *err)
{
    hdx_job *job = self->job;
    hdx_merge_context *context = &job->shared.context;
    const hdx_input *input = &self->inputs[one->index];
    hdx_file_info info;
    if (context->options.like_llvm_profdata && why->status == HDX_ERR_FORMAT &&
        examine(input, &info) && info.size == 0) {
        hdx_warn(context->env, input->path, NULL, "the file is empty, and is left out");
        job->empty_inputs++;
        return HDX_OK;
    }
    return hdx_job_note_bad_input(job, input, job->input_count - self->count + one->index, why,
                                  err);
}

/* `status` and `why` are the result of reading it. */
static hdx_status deal_with(loading *self, load *one, hdx_status status, const hdx_error *why,
                            hdx_error *err)
{
    const hdx_merge_context *context = &self->job->shared.context;
    if (status == HDX_END)
        return hdx_vec_push(context->env, &self->waiting, ((turn){one->input.turn, one->index}),
                            err);
    if (status == HDX_ERR_MEMORY && hdx_budget_refused_draft(&context->budget))
        return put_off(self, one, err);
    hdx_progress(context->env, "reading", self->done++, self->count);
    return status == HDX_OK ? commit(self->job, one, err) : note_bad_input(self, one, why, err);
}

/* What has been half added cannot be skipped. */
static hdx_status fail_late(loading *self, const load *one, const hdx_error *why, hdx_error *err)
{
    if (self->job->shared.context.options.failure_mode != HDX_FAIL_IF_ANY)
        return hdx_error_copy(err, why);
    (void)pthread_mutex_lock(&self->lock);
    const hdx_status status = note_bad_input(self, one, why, err);
    (void)pthread_mutex_unlock(&self->lock);
    return status;
}

static hdx_status load_one(loading *self, load *one, hdx_error *err)
{
    hdx_error why;
    const hdx_status read = read_input(self, one, &why);
    (void)pthread_mutex_lock(&self->lock);
    hdx_status status = deal_with(self, one, read, &why, err);
    (void)pthread_mutex_unlock(&self->lock);
    if (read == HDX_OK && status == HDX_OK && accumulate(self->job, one, &why) != HDX_OK)
        status = fail_late(self, one, &why, err);
    discard_drafts(self->job, one);
    hdx_file_close(self->job->shared.context.env, &one->input.file);
    return status;
}

static hdx_status load_in_turn(void *context, unsigned worker, size_t place, hdx_error *err)
{
    loading *self = context;
    (void)worker;
    if (self->is_taken[place] || atomic_load(&self->is_crowded))
        return HDX_OK;
    self->is_taken[place] = true;
    const size_t index = self->is_first_round ? place : self->waiting.items[place].index;
    load one = {.index = index,
                .input = {.weight = self->inputs[index].weight, .may_wait = self->is_first_round}};
    return load_one(self, &one, err);
}

static hdx_status load_round(loading *self, size_t count, hdx_error *err)
{
    hdx_merge_job *shared = &self->job->shared;
    hdx_budget *budget = &shared->context.budget;
    const unsigned threads = HDX_MIN(budget->threads, (unsigned)MAX_OPEN_INPUTS);
    memset(self->is_taken, 0, count * sizeof *self->is_taken);
    hdx_budget_limit_drafts(budget, threads > 1 && count > 1);
    const hdx_status status =
        hdx_parallel_for(&budget->env, threads, count, load_in_turn, self, err);
    hdx_budget_limit_drafts(budget, false);
    if (status != HDX_OK || !atomic_exchange(&self->is_crowded, false))
        return status;
    HDX_TRY(shared->make_room(shared, err));
    for (size_t i = 0; i < self->put_off.count; i++)
        HDX_TRY(load_one(self, &self->put_off.items[i], err));
    self->put_off.count = 0;
    return hdx_parallel_for(&budget->env, 1, count, load_in_turn, self, err);
}

static hdx_status load_rounds(loading *self, hdx_error *err)
{
    self->is_first_round = true;
    HDX_TRY(load_round(self, self->count, err));
    self->is_first_round = false;
    hdx_vec_sort(&self->waiting, hdx_compare_u64);
    return self->waiting.count ? load_round(self, self->waiting.count, err) : HDX_OK;
}

static hdx_status load_all(loading *self, hdx_error *err)
{
    const hdx_env *env = self->job->shared.context.env;
    self->job->input_count += self->count;
    self->is_taken = hdx_new_array(env, bool, self->count);
    const hdx_status status = self->is_taken ? load_rounds(self, err) : hdx_fail_memory(err);
    for (size_t i = 0; i < self->put_off.count; i++)
        hdx_file_close(env, &self->put_off.items[i].input.file);
    hdx_vec_free(env, &self->put_off);
    hdx_vec_free(env, &self->waiting);
    hdx_free(env, self->is_taken);
    return status;
}

hdx_status hdx_job_add(hdx_job *job, const hdx_input *inputs, size_t count, hdx_error *err)
{
    return load_all(
        &(loading){.job = job, .inputs = inputs, .count = count, .lock = PTHREAD_MUTEX_INITIALIZER},
        err);
}

hdx_status hdx_job_load(hdx_job *job, const hdx_inputs *inputs, const hdx_file *opened,
                        hdx_format format, hdx_error *err)
{
    loading self = {job,
                    inputs->list.items,
                    inputs->list.count,
                    opened,
                    format,
                    .lock = PTHREAD_MUTEX_INITIALIZER};
    HDX_TRY(hdx_job_begin(job, inputs, err));
    HDX_TRY(load_all(&self, err));
    return hdx_job_finish(job, err);
}
