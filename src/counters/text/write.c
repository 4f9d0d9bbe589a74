#include "counters/text/text.h"

#include "base/digits.h"
#include "counters/model/finish.h"
#include "counters/text/names.h"
#include "spool/sorter.h"

typedef struct printer {
    const hdx_pgo_metadata *metadata;
    const hdx_pgo_only *only;
    hdx_sink *sink;
    hdx_buffer *out;
    hdx_pgo_target_names names;

    hdx_sorter *sorter; /* of packed functions */
    hdx_feed feed;
    bool has_functions;
    hdx_pgo_draft draft;
    hdx_pgo_function function;
    hdx_pgo_losses losses;
    HDX_VEC(hdx_pgo_site) sites;
} printer;

/* The format has no quoting, so such a name would be read as something else. */
static hdx_status check_name(const char *name, hdx_error *err)
{
    const size_t length = strlen(name);
    const char *number = name + (name[0] == '$');
    bool fits = !strchr(":# ", name[0]) && name[length - 1] != ' ' &&
                number[strspn(number, " 0123456789")] != '\0';
    for (size_t i = 0; i < length; i++)
        fits = fits && (unsigned char)name[i] >= ' ';
    if (fits)
        return HDX_OK;
    hdx_error_set(err, HDX_ERR_INCOMPATIBLE, NULL, NULL, HDX_NO_OFFSET,
                  "the text of counters cannot hold the name \"%.80s\"", name);
    hdx_error_hint(err, "write an indexed file, or leave the function out");
    return HDX_ERR_INCOMPATIBLE;
}

static void put_headings(hdx_buffer *out, uint64_t kind)
{
    if (kind & HDX_PGO_CONTEXT_SENSITIVE)
        hdx_put_text(out, "# CSIR level Instrumentation Flag\n:csir\n");
    else if (kind & HDX_PGO_IR)
        hdx_put_text(out, "# IR level Instrumentation Flag\n:ir\n");
    if (kind & HDX_PGO_ENTRY_FIRST)
        hdx_put_text(out, "# Always instrument the function entry block\n:entry_first\n");
    if (kind & HDX_PGO_LOOP_ENTRIES)
        hdx_put_text(out, "# Always instrument the loop entry blocks\n:instrument_loop_entries\n");
    if (kind & HDX_PGO_SINGLE_BYTE)
        hdx_put_text(out, "# Instrument block coverage\n:single_byte_coverage\n");
}

static hdx_status print_traces(const printer *self, hdx_error *err)
{
    const hdx_pgo_traces *traces = &self->metadata->traces;
    hdx_put_labelled(self->out, ":temporal_prof_traces\n# Num Temporal Profile Traces:\n",
                     traces->kept.count, "\n");
    hdx_put_labelled(self->out, "# Temporal Profile Trace Stream Size:\n", traces->stream_size,
                     "\n");
    for (size_t i = 0; i < traces->kept.count; i++) {
        const hdx_pgo_trace *trace = &traces->kept.items[i].trace;
        hdx_put_labelled(self->out, "# Weight:\n", trace->weight, "\n");
        for (size_t at = 0; at < trace->length; at++) {
            hdx_put_text(self->out, hdx_pgo_target_name(&self->names, trace->functions[at], ""));
            hdx_put_u8(self->out, ',');
            HDX_TRY(hdx_sink_drain(self->sink, err));
        }
        hdx_put_u8(self->out, '\n');
    }
    hdx_put_u8(self->out, '\n');
    return HDX_OK;
}

static hdx_status name_target(void *names, uint64_t guid, const char **name, hdx_error *err)
{
    (void)err;
    *name = hdx_pgo_target_name(names, guid, "");
    return HDX_OK;
}

static hdx_status print_record(printer *self, const hdx_pgo_sum *sum, hdx_error *err)
{
    const hdx_pgo_shape *shape = &sum->shape;
    hdx_pgo_record record = {.name = hdx_pgo_name(&self->function),
                             .hash = shape->hash,
                             .counters = sum->counters.items,
                             .counter_count = shape->counter_count,
                             .bitmap = sum->bitmap.items,
                             .bitmap_size = shape->bitmap_size};
    HDX_TRY(hdx_vec_reserve(self->out->env, &self->sites,
                            hdx_pgo_site_total(shape->site_counts) + 1, err));
    for (size_t kind = 0, site = 0; kind < HDX_PGO_VALUE_KINDS; kind++) {
        record.sites[kind] = self->sites.items + site;
        record.site_counts[kind] = shape->site_counts[kind];
        for (size_t i = 0; i < shape->site_counts[kind]; i++, site++)
            self->sites.items[site] = hdx_pgo_tally_site(&sum->sites.items[site]);
    }
    return hdx_pgo_print_record(&record, name_target, &self->names, self->sink, err);
}

static bool is_chosen(const hdx_pgo_only *only, const hdx_pgo_function *function)
{
    if (!only)
        return true;
    if (only->name)
        return strcmp(only->name, hdx_pgo_name(function)) == 0;
    const size_t count = hdx_vec_count_up_to(&only->guids, function->guid);
    return count && only->guids.items[count - 1] == function->guid;
}

static hdx_status sort_functions(printer *self, hdx_pgo_source *source, hdx_error *err)
{
    hdx_status status;
    for (hdx_pgo_function *function; (status = source->next(source, &function, err)) == HDX_OK;) {
        const bool is_written = is_chosen(self->only, function);
        HDX_TRY(hdx_pgo_target_names_add(&self->names, function, is_written, err));
        if (!is_written)
            continue;
        HDX_TRY(check_name(hdx_pgo_name(function), err));
        hdx_pgo_pack(function, &self->feed.items);
        HDX_TRY(hdx_feed_end_item(&self->feed, err));
        self->has_functions = true;
    }
    return hdx_ended(status);
}

static hdx_status print_functions(printer *self, hdx_error *err)
{
    hdx_pgo_function *function = &self->function;
    hdx_status status;
    for (hdx_sorted_item item; (status = hdx_sorter_next(self->sorter, &item, err)) == HDX_OK;) {
        hdx_pgo_function_begin(function, 0);
        HDX_TRY(hdx_pgo_unpack(item.bytes, &self->draft, function, err));
        HDX_TRY(hdx_pgo_function_finish(function, &self->losses, err));
        for (size_t i = 0; i < function->sum_count; i++)
            HDX_TRY(print_record(self, &function->sums.items[i], err));
    }
    return hdx_ended(status);
}

static hdx_status print_all(printer *self, hdx_pgo_source *source, hdx_error *err)
{
    self->feed = hdx_feed_open(self->sorter);
    HDX_TRY(hdx_feed_close(&self->feed, sort_functions(self, source, err), err));
    if (self->only && !self->has_functions)
        return HDX_NOT_FOUND;
    HDX_TRY(hdx_pgo_target_names_finish(&self->names, self->metadata, err));
    put_headings(self->out, self->metadata->kind);
    if (self->metadata->kind & HDX_PGO_TEMPORAL && !self->only)
        HDX_TRY(print_traces(self, err));
    HDX_TRY(print_functions(self, err));
    hdx_pgo_losses_tell(&self->losses);
    return hdx_sink_drain(self->sink, err);
}

hdx_status hdx_pgo_write_text(hdx_pgo_source *source, const hdx_pgo_metadata *metadata,
                              const hdx_pgo_only *only, hdx_spool *spool, hdx_sink *sink,
                              hdx_error *err)
{
    const hdx_env *env = sink->bytes.env;
    printer self = {.metadata = metadata,
                    .only = only,
                    .sink = sink,
                    .out = &sink->bytes,
                    .names = {.all = {.spool = spool, .pending.env = env}, .text.env = env},
                    .function.name.env = env,
                    .losses.conflicts.env = env};
    HDX_TRY(hdx_sorter_new(env, spool, &self.sorter, err));
    const hdx_status status = print_all(&self, source, err);
    hdx_sorter_free(self.sorter);
    hdx_pgo_target_names_free(&self.names);
    hdx_vec_free(env, &self.sites);
    hdx_pgo_draft_free(env, &self.draft);
    hdx_pgo_function_free(&self.function);
    hdx_buffer_free(&self.losses.conflicts);
    return status;
}
