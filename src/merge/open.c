#include "merge/open.h"

#include "counters/read_indexed.h"
#include "heap/hdx/native.h"
#include "heap/llvm/read.h"
#include "heap/merge/late_names.h"
#include "merge/job.h"

/* Reads a scratch .hdx file, but tells of the inputs that it was made from. It also stands before
   an LLVM file with counters, which that format's reader does not decode. */
typedef struct stand_in {
    hdx_reader base;
    hdx_reader *scratch;
    hdx_file counters; /* a scratch file too, or closed */
    hdx_section sections[HDX_RAW_SECTION_COUNT];
} stand_in;

static void stand_in_close(hdx_reader *reader)
{
    hdx_reader_close(((stand_in *)reader)->scratch);
    hdx_file_close(&reader->env, &((stand_in *)reader)->counters);
    hdx_free(&reader->env, reader);
}

static hdx_status stand_in_verify(const hdx_reader *reader, hdx_error *err)
{
    HDX_TRY(hdx_reader_verify(((const stand_in *)reader)->scratch, err));
    return reader->counters ? hdx_pgo_verify(&reader->env, reader->counters, err) : HDX_OK;
}

static hdx_status stand_in_cursor(const hdx_reader *reader, hdx_cursor **out, hdx_error *err)
{
    return hdx_cursor_new(((const stand_in *)reader)->scratch, out, err);
}

/* Its cursors are those of the scratch file. */
static const hdx_reader_ops stand_in_ops = {
    .close = stand_in_close, .verify = stand_in_verify, .cursor_new = stand_in_cursor};

static void describe_inputs(stand_in *self, const hdx_job *job, hdx_format format)
{
    hdx_reader_info *info = &self->base.info;
    *info = self->scratch->info;
    info->format = format;
    info->version = format == HDX_FORMAT_RAW       ? job->raw.version
                    : format == HDX_FORMAT_PROFRAW ? job->counters.raw_version
                                                   : 0;
    info->has_pgo_counters = self->base.counters != NULL;
    info->file_size = job->input_bytes;
    info->sections = self->sections;
    info->section_count = format == HDX_FORMAT_RAW ? HDX_RAW_SECTION_COUNT : 1;
    if (format == HDX_FORMAT_RAW)
        memcpy(self->sections, job->raw.sections, sizeof self->sections);
    else
        self->sections[0] =
            (hdx_section){format == HDX_FORMAT_YAML ? "text" : "inputs", job->input_bytes};
}

/* Whatever opening has made so far. As a source, it passes on that of `stream`. */
typedef struct opening {
    hdx_source base;
    const hdx_env *env;
    hdx_file file; /* of a lone input */
    hdx_format format;
    hdx_job *job;
    hdx_reader *reader;
    hdx_source *stream;
} opening;

static hdx_status next_context(hdx_source *source, const hdx_context **context, hdx_error *err)
{
    return hdx_source_next(((opening *)source)->stream, context, err);
}

static void close_opening(hdx_source *source)
{
    opening *self = (opening *)source;
    hdx_source_close(self->stream);
    hdx_reader_close(self->reader);
    (void)hdx_job_end(self->job, HDX_OK, NULL);
    hdx_file_close(self->env, &self->file);
    hdx_free(self->env, self);
}

typedef struct wishes {
    bool wants_reader, wants_source;
    const hdx_reader_options *reader_options;
    uint32_t keep; /* in the source */
} wishes;

static hdx_status load(opening *self, const hdx_inputs *inputs, uint32_t keep, bool keeps_counters,
                       hdx_error *err)
{
    static const hdx_pgo_options whole = {.size = sizeof whole,
                                          .keep_vtable_symbols = true,
                                          .trace_reservoir_size = UINT64_MAX,
                                          .max_trace_length = UINT64_MAX};
    const hdx_merge_options options = {.size = sizeof options,
                                       .format = HDX_FORMAT_HDX,
                                       .fields = keep,
                                       .drop_pgo_counters = !keeps_counters,
                                       .pgo = &whole};
    HDX_TRY(hdx_job_new(self->env, &options, NULL, &self->job, err));
    self->job->is_for_reading = true;
    return hdx_job_load(self->job, inputs, self->file.name ? &self->file : NULL, self->format, err);
}

/* It becomes the opening's reader, and takes over the one before. */
static stand_in *add_stand_in(opening *self)
{
    stand_in *reader = hdx_new(self->env, stand_in);
    if (!reader)
        return NULL;
    reader->base = (hdx_reader){.ops = &stand_in_ops, .env = *self->env};
    reader->scratch = self->reader;
    self->reader = &reader->base;
    return reader;
}

static hdx_status open_indexed(opening *self, const hdx_reader_options *options, hdx_error *err)
{
    HDX_TRY(hdx_llvm_open(self->env, &self->file, options, &self->reader, err));
    if (!self->reader->counters)
        return HDX_OK;
    stand_in *reader = add_stand_in(self);
    if (!reader)
        return hdx_fail_memory(err);
    reader->base = *reader->scratch;
    reader->base.ops = &stand_in_ops;
    return HDX_OK;
}

static hdx_status open_through_scratch(opening *self, const hdx_inputs *inputs,
                                       const wishes *wished, hdx_error *err)
{
    HDX_TRY(load(self, inputs, HDX_FIELDS_EVERY, true, err));
    stand_in *reader = add_stand_in(self);
    if (!reader)
        return hdx_fail_memory(err);
    if (self->job->counters.inputs) {
        HDX_TRY(hdx_job_counters_file(self->job, &reader->counters, err));
        reader->base.counters = &reader->counters;
        reader->base.has_only_counters = self->job->heap_inputs == 0;
    }
    HDX_TRY(hdx_job_reader(self->job, wished->reader_options, &reader->scratch, err));
    describe_inputs(reader, self->job, self->format);
    if (wished->wants_source)
        return hdx_native_source(reader->scratch, wished->keep, &self->stream, err);
    return HDX_OK;
}

static hdx_status open_native(opening *self, const hdx_inputs *inputs, const wishes *wished,
                              hdx_error *err)
{
    hdx_file own;
    HDX_TRY(hdx_file_share(self->env, &self->file, &own, err));
    HDX_TRY(hdx_native_open(self->env, &own, wished->reader_options, &self->reader, err));
    if (!wished->wants_source)
        return HDX_OK;
    HDX_TRY(hdx_native_source(self->reader, wished->keep, &self->stream, err));
    if (!hdx_may_name_late(inputs, self->stream->catalog))
        return HDX_OK;
    hdx_source_close(self->stream);
    self->stream = NULL;
    HDX_TRY(load(self, inputs, wished->keep, false, err));
    return hdx_job_source(self->job, &self->stream, err);
}

static hdx_status open_as_wished(opening *self, const hdx_inputs *inputs, const wishes *wished,
                                 hdx_error *err)
{
    if (inputs->list.count == 1 && inputs->list.items[0].weight == 1)
        HDX_TRY(hdx_input_open(self->env, inputs->list.items, &self->file, &self->format, err));
    if (self->format == HDX_FORMAT_HDX)
        return open_native(self, inputs, wished, err);
    if (wished->wants_reader && self->format != HDX_FORMAT_LLVM)
        return open_through_scratch(self, inputs, wished, err);
    if (wished->wants_source) {
        HDX_TRY(load(self, inputs, wished->keep, false, err));
        HDX_TRY(hdx_job_source(self->job, &self->stream, err));
    }
    if (wished->wants_reader)
        return open_indexed(self, wished->reader_options, err);
    return HDX_OK;
}

/* Gives the reader and the source for which a place is given. */
static hdx_status open_inputs(const hdx_inputs *inputs, const hdx_reader_options *options,
                              uint32_t keep, hdx_reader **reader, hdx_source **source,
                              hdx_error *err)
{
    opening *self = hdx_new(&inputs->env, opening);
    if (!self)
        return hdx_fail_memory(err);
    self->env = &inputs->env;
    const wishes wished = {reader != NULL, source != NULL, options, keep};
    const hdx_status status = open_as_wished(self, inputs, &wished, err);
    if (status == HDX_OK && reader) {
        *reader = self->reader;
        self->reader = NULL;
    }
    if (status == HDX_OK && source) {
        self->base = (hdx_source){self->stream->catalog, next_context, close_opening};
        *source = &self->base;
    } else {
        close_opening(&self->base);
    }
    return status;
}

hdx_status hdx_inputs_open(const hdx_inputs *inputs, const hdx_reader_options *options,
                           hdx_reader **out, hdx_error *err)
{
    *out = NULL;
    return open_inputs(inputs, options, HDX_FIELDS_EVERY, out, NULL, err);
}

hdx_status hdx_inputs_source(const hdx_inputs *inputs, uint32_t keep, hdx_source **out,
                             hdx_error *err)
{
    *out = NULL;
    return open_inputs(inputs, NULL, keep, NULL, out, err);
}

hdx_status hdx_inputs_open_both(const hdx_inputs *inputs, uint32_t keep, hdx_reader **reader,
                                hdx_source **source, hdx_error *err)
{
    *reader = NULL;
    *source = NULL;
    return open_inputs(inputs, NULL, keep, reader, source, err);
}
