#include "merge/open.h"

#include "heap/hdx/native.h"
#include "heap/merge/merger.h"
#include "heap/model/unnamed.h"
#include "input/formats.h"
#include "merge/job.h"
#include "reader/open.h"

#define HEAP HDX_KIND_BIT(HDX_KIND_HEAP)

typedef struct request {
    uint32_t reader_kinds;
    const hdx_reader_options *reader_options;
    bool wants_source;
    uint32_t keep;          /* in the source */
    const hdx_file *opened; /* the lone input, or NULL */
    hdx_format opened_format;
} request;

/* Whatever opening has made so far. As a source, it passes on that of `stream`. */
typedef struct opening {
    hdx_source base;
    const hdx_inputs *inputs;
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
    hdx_file_close(&self->inputs->env, &self->file);
    hdx_free(&self->inputs->env, self);
}

static hdx_status new_job(opening *self, uint32_t keep, bool keeps_counters, hdx_error *err)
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
    HDX_TRY(hdx_job_new(&self->inputs->env, &options, NULL, &self->job, err));
    self->job->shared.is_for_reading = true;
    self->job->shared.output_kinds = HDX_ALL_KINDS;
    return HDX_OK;
}

static hdx_status load(opening *self, uint32_t keep, bool keeps_counters, hdx_error *err)
{
    HDX_TRY(new_job(self, keep, keeps_counters, err));
    return hdx_job_load(self->job, self->inputs, self->file.name ? &self->file : NULL, self->format,
                        err);
}

static hdx_status take_source(opening *self, hdx_error *err)
{
    return hdx_heap_profile_source(hdx_heap_profile_of(self->job->mergers[HDX_KIND_HEAP]),
                                   &self->stream, err);
}

static hdx_status open_archive_source(opening *self, uint32_t keep, hdx_error *err)
{
    const hdx_inputs *inputs = self->inputs;
    HDX_TRY(hdx_native_source(self->reader, keep, &self->stream, err));
    if (!(inputs->binaries.count || inputs->debug_dirs.count) ||
        !hdx_has_unnamed(self->stream->catalog))
        return HDX_OK;
    hdx_source_close(self->stream);
    self->stream = NULL;
    HDX_TRY(load(self, keep, false, err));
    return take_source(self, err);
}

static hdx_status open_in_place(opening *self, const request *wanted, hdx_error *err)
{
    const hdx_env *env = &self->inputs->env;
    hdx_file own;
    HDX_TRY(hdx_file_share(env, &self->file, &own, err));
    HDX_TRY(hdx_reader_open_file(env, &own, wanted->reader_options, &self->reader, err));
    if (!wanted->wants_source)
        return HDX_OK;
    if (self->format == HDX_FORMAT_HDX)
        return open_archive_source(self, wanted->keep, err);
    HDX_TRY(self->reader->info.kinds & HEAP ? load(self, wanted->keep, false, err)
                                            : new_job(self, wanted->keep, false, err));
    return take_source(self, err);
}

static hdx_status open_merged(opening *self, const request *wanted, hdx_error *err)
{
    const bool has_heap_reader = wanted->reader_kinds & HEAP;
    HDX_TRY(load(self, has_heap_reader ? HDX_FIELDS_EVERY : wanted->keep, true, err));
    HDX_TRY(hdx_job_reader(self->job, wanted->reader_kinds, wanted->reader_options, self->format,
                           &self->reader, err));
    if (!wanted->wants_source)
        return HDX_OK;
    if (self->reader->info.kinds & HEAP)
        return hdx_native_source(self->reader, wanted->keep, &self->stream, err);
    if (self->job->mergers[HDX_KIND_HEAP]->has_inputs)
        self->reader->info.kinds |= HEAP;
    return take_source(self, err);
}

static hdx_status open_as_requested(opening *self, const request *wanted, hdx_error *err)
{
    const hdx_inputs *inputs = self->inputs;
    self->format = wanted->opened_format;
    if (wanted->opened)
        HDX_TRY(hdx_file_share(&inputs->env, wanted->opened, &self->file, err));
    else if (inputs->list.count == 1 && inputs->list.items[0].weight == 1)
        HDX_TRY(hdx_input_open(&inputs->env, inputs->list.items, &self->file, &self->format, err));
    const bool is_in_place = self->format == HDX_FORMAT_HDX || self->format == HDX_FORMAT_LLVM ||
                             hdx_format_kinds(self->format) == HDX_KIND_BIT(HDX_KIND_SAMPLES);
    return (is_in_place ? open_in_place : open_merged)(self, wanted, err);
}

/* `source` may be NULL. */
static hdx_status open_inputs(const hdx_inputs *inputs, request wanted, hdx_reader **reader,
                              hdx_source **source, hdx_error *err)
{
    *reader = NULL;
    if (source)
        *source = NULL;
    opening *self = hdx_new(&inputs->env, opening);
    if (!self)
        return hdx_fail_memory(err);
    self->inputs = inputs;
    wanted.wants_source = source != NULL;
    const hdx_status status = open_as_requested(self, &wanted, err);
    if (status == HDX_OK) {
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
    return open_inputs(inputs, (request){.reader_kinds = HDX_ALL_KINDS, .reader_options = options},
                       out, NULL, err);
}

hdx_status hdx_inputs_open_file(const hdx_inputs *inputs, const hdx_file *file, hdx_format format,
                                hdx_reader **out, hdx_error *err)
{
    const request wanted = {.reader_kinds = HDX_ALL_KINDS, .opened = file, .opened_format = format};
    return open_inputs(inputs, wanted, out, NULL, err);
}

hdx_status hdx_inputs_open_both(const hdx_inputs *inputs, uint32_t keep, hdx_reader **reader,
                                hdx_source **source, hdx_error *err)
{
    return open_inputs(inputs, (request){.reader_kinds = HDX_ALL_KINDS, .keep = keep}, reader,
                       source, err);
}

hdx_status hdx_inputs_open_kinds(const hdx_inputs *inputs, uint32_t keep, hdx_reader **reader,
                                 hdx_source **source, hdx_error *err)
{
    return open_inputs(inputs, (request){.reader_kinds = HDX_ALL_KINDS & ~HEAP, .keep = keep},
                       reader, source, err);
}
