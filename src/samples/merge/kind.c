#include "samples/merge/kind.h"

#include "samples/merge/output.h"
#include "samples/reader/reader.h"

typedef struct samples_kind {
    hdx_merger base;
    hdx_merge_job *job;
    hdx_samples_merger merger;
} samples_kind;

static hdx_status open_kind(hdx_merge_job *job, hdx_merger **out, hdx_error *err)
{
    samples_kind *self = hdx_new(job->context.env, samples_kind);
    *out = (hdx_merger *)self;
    if (!self)
        return hdx_fail_memory(err);
    self->job = job;
    return hdx_samples_merger_open(&self->merger, &job->context, err);
}

static void close_kind(hdx_merger *base)
{
    samples_kind *self = (samples_kind *)base;
    hdx_samples_merger_close(&self->merger);
    hdx_free(self->job->context.env, self);
}

static hdx_status read_input(hdx_merger *base, hdx_merge_input *input, void **draft, hdx_error *err)
{
    samples_kind *self = (samples_kind *)base;
    const hdx_env *env = &self->job->context.budget.draft_env;
    *draft = hdx_new(env, hdx_samples_part);
    if (!*draft)
        return hdx_fail_memory(err);
    return hdx_samples_part_read(&self->merger, env, &input->file, input->format, input->weight,
                                 *draft, err);
}

static hdx_status commit(hdx_merger *base, const hdx_merge_input *input, void *draft,
                         hdx_error *err)
{
    samples_kind *self = (samples_kind *)base;
    hdx_merge_context *context = &self->job->context;
    if (!self->job->is_for_reading &&
        !hdx_samples_format_for(&self->merger, context->options.format))
        return hdx_samples_refuse_format(input->file.name, err);
    base->has_inputs = base->has_data = true;
    context->summary.sample_inputs++;
    return hdx_samples_commit(&self->merger, draft, input->file.name, err);
}

static void discard(hdx_merger *base, void *draft)
{
    const hdx_env *env = ((samples_kind *)base)->merger.env;
    hdx_samples_part_free(env, draft);
    hdx_free(env, draft);
}

/* What is left to do depends on the format, and so is part of the writing. */
static hdx_status finish(hdx_merger *base, hdx_error *err)
{
    (void)base, (void)err;
    return HDX_OK;
}

static hdx_status write_output(hdx_merger *base, hdx_target *target, hdx_error *err)
{
    return hdx_samples_write(&((samples_kind *)base)->merger, target, err);
}

static hdx_status add_reader(hdx_merger *base, const hdx_reader_options *options, hdx_format like,
                             hdx_reader **reader, hdx_error *err)
{
    const hdx_merge_context *context = &((samples_kind *)base)->job->context;
    const hdx_env *env = &context->budget.callers;
    hdx_output *scratch;
    hdx_file file;
    (void)options, (void)like;
    HDX_TRY(hdx_output_open_scratch(context->env, &scratch, err));
    hdx_target target = hdx_target_of(HDX_FORMAT_SAMPLES_EXTBINARY, NULL, hdx_output_sink(scratch),
                                      HDX_KIND_BIT(HDX_KIND_SAMPLES));
    hdx_status status = write_output(base, &target, err);
    HDX_TRY(hdx_output_read_back(scratch, status, hdx_temp_dir(env), &file, err));
    status = hdx_samples_open_reader(env, &file, reader, err);
    hdx_file_close(env, &file);
    if (status == HDX_OK)
        (*reader)->info.section_count = 0; /* they are those of the scratch file */
    return status;
}

const hdx_merger_ops hdx_samples_merger_ops = {.lone_name = "samples",
                                               .text_format = HDX_FORMAT_SAMPLES_TEXT,
                                               .open = open_kind,
                                               .read = read_input,
                                               .commit = commit,
                                               .discard = discard,
                                               .finish = finish,
                                               .write = write_output,
                                               .add_reader = add_reader,
                                               .close = close_kind};
