/* Prints a reader's heap profile, its counters or its samples. */
#include <heapdex/show.h>

#include "base/output.h"
#include "binary/demangle.h"
#include "counters/merge/show.h"
#include "heap/yaml/yaml.h"
#include "input/inputs.h"
#include "report/functions/label.h"
#include "report/profile.h"
#include "samples/reader/show.h"

#include <heapdex/samples.h>

/* The functions that reports show by a name. */
typedef struct search {
    const hdx_reader *reader;
    hdx_kind kind;
    const char *name;
    hdx_buffer label;
    hdx_u64_vec guids;
} search;

/* Empty brackets, as in "f<>", may be left out. */
static bool is_spelled(const char *label, const char *name)
{
    while (*label || *name) {
        if (*label == *name)
            label++, name++;
        else if (label[0] == '<' && label[1] == '>')
            label += 2;
        else
            return false;
    }
    return true;
}

static bool is_sought(search *self, const char *symbol)
{
    hdx_demangle_short(&self->label, symbol);
    if (is_spelled(hdx_buffer_text(&self->label), self->name))
        return true;
    if (!strpbrk(self->name, "(<"))
        return false;
    hdx_demangle_full(&self->label, symbol);
    return is_spelled(hdx_buffer_text(&self->label), self->name);
}

static hdx_status try_function(void *context, const hdx_counted_function *function, hdx_error *err)
{
    search *self = context;
    const char *symbol = function->name.symbol;
    if (!is_sought(self, hdx_without_file(symbol)))
        return HDX_OK;
    const uint64_t guid =
        (self->kind == HDX_KIND_SAMPLES ? hdx_samples_guid : hdx_pgo_guid)(symbol);
    return hdx_vec_push(&self->reader->env, &self->guids, guid, err);
}

static hdx_status search_functions(search *self, hdx_error *err)
{
    const hdx_inputs no_binaries = {.env = self->reader->env};
    hdx_function_source *source;
    hdx_status status =
        hdx_function_source_open(hdx_function_kind_of(HDX_KIND_BIT(self->kind)), self->reader,
                                 &no_binaries, &(hdx_report_options){0}, &source, err);
    if (status == HDX_OK)
        status = hdx_each_function(source, try_function, self, err);
    hdx_function_source_close(source);
    return status;
}

static hdx_status search_heap(search *self, hdx_error *err)
{
    hdx_cursor *cursor;
    HDX_TRY(hdx_cursor_new(self->reader, &cursor, err));
    hdx_status status;
    for (uint64_t guid; (status = hdx_cursor_next(cursor, &guid, err)) == HDX_OK;) {
        const hdx_function *function;
        status = hdx_cursor_describe(cursor, guid, 0, &function, err);
        if (status == HDX_OK && is_sought(self, function->name))
            status = hdx_vec_push(&self->reader->env, &self->guids, guid, err);
        if (hdx_failed(status))
            break;
    }
    hdx_cursor_free(cursor);
    return hdx_ended(status);
}

static hdx_status show_kind(const hdx_reader *reader, hdx_kind kind, hdx_show_options options,
                            hdx_sink *sink, hdx_error *err)
{
    if (kind == HDX_KIND_SAMPLES)
        return hdx_samples_show(reader, &options, sink, err);
    if (kind == HDX_KIND_HEAP)
        return hdx_yaml_write(reader, options.function, sink, err);
    const hdx_pgo_only only = {options.function_name, {(uint64_t *)options.function, 1, 1}};
    return hdx_pgo_show(reader, only.name || options.function ? &only : NULL, sink, err);
}

/* Counters have a heading, so theirs are written at once. */
static hdx_status show_found(search *self, hdx_sink *sink, hdx_error *err)
{
    HDX_TRY((self->kind == HDX_KIND_HEAP ? search_heap : search_functions)(self, err));
    HDX_TRY(hdx_buffer_check(&self->label, err));
    if (self->guids.count == 0)
        return HDX_NOT_FOUND;
    hdx_vec_sort(&self->guids, hdx_compare_u64);
    if (self->kind == HDX_KIND_COUNTERS)
        return hdx_pgo_show(self->reader, &(hdx_pgo_only){NULL, self->guids}, sink, err);
    const uint64_t *guids = self->guids.items;
    for (size_t i = 0; i < self->guids.count; i++)
        if (i == 0 || guids[i] != guids[i - 1])
            HDX_TRY(show_kind(self->reader, self->kind, (hdx_show_options){.function = &guids[i]},
                              sink, err));
    return HDX_OK;
}

static hdx_status show(const hdx_reader *reader, const hdx_show_options *options, hdx_sink *sink,
                       hdx_error *err)
{
    hdx_kind kind = reader->kinds[HDX_KIND_SAMPLES] ? HDX_KIND_SAMPLES : HDX_KIND_HEAP;
    if (options->counters || reader->info.kinds == HDX_KIND_BIT(HDX_KIND_COUNTERS))
        kind = HDX_KIND_COUNTERS;
    if (kind == HDX_KIND_HEAP && reader->info.traits.flags & HDX_TRAIT_NO_ACCESSES)
        hdx_warn(&reader->env, NULL, "do not compile with this text",
                 "recorded without access counts, so clang would take it to be cold everywhere");
    hdx_status status = show_kind(reader, kind, *options, sink, err);
    if (status != HDX_NOT_FOUND || !options->function_name)
        return status;
    search self = {reader, kind, options->function_name, {.env = &reader->env}, {0}};
    status = show_found(&self, sink, err);
    hdx_buffer_free(&self.label);
    hdx_vec_free(&reader->env, &self.guids);
    return status;
}

hdx_status hdx_show(const hdx_reader *reader, const hdx_destination *destination,
                    const hdx_show_options *options, hdx_error *err)
{
    hdx_show_options ours;
    hdx_output *output;
    HDX_TRY(hdx_options_copy(&ours, sizeof ours, options, err));
    HDX_TRY(hdx_guard_output(NULL, destination, err));
    HDX_TRY(hdx_output_open(&reader->env, destination, HDX_OUTPUT_STREAM, &output, err));
    return hdx_output_close(output, show(reader, &ours, hdx_output_sink(output), err), err);
}
