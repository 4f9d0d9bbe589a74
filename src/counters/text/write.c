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

static void put_number(hdx_buffer *out, const char *before, uint64_t number, char after)
{
    hdx_put_text(out, before);
    uint8_t *at = hdx_buffer_reserve(out, HDX_MAX_DECIMAL_SIZE);
    if (at)
        hdx_buffer_end_at(out, hdx_store_decimal(at, number));
    hdx_put_u8(out, (uint8_t)after);
}

static void put_line(hdx_buffer *out, const char *before, uint64_t number)
{
    put_number(out, before, number, '\n');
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
    put_line(self->out, ":temporal_prof_traces\n# Num Temporal Profile Traces:\n",
             traces->kept.count);
    put_line(self->out, "# Temporal Profile Trace Stream Size:\n", traces->stream_size);
    for (size_t i = 0; i < traces->kept.count; i++) {
        const hdx_pgo_trace *trace = &traces->kept.items[i].trace;
        put_line(self->out, "# Weight:\n", trace->weight);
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

static hdx_status print_site(const printer *self, size_t kind, const hdx_pgo_tally *site,
                             hdx_error *err)
{
    put_line(self->out, "", site->count);
    for (size_t i = 0; i < site->count; i++) {
        const hdx_pgo_value it = site->values[i];
        if (kind == HDX_PGO_MEMORY_SIZES) {
            put_number(self->out, "", it.value, ':');
        } else {
            hdx_put_text(self->out,
                         hdx_pgo_target_name(&self->names, it.value, HDX_PGO_UNKNOWN_TARGET));
            hdx_put_u8(self->out, ':');
        }
        put_line(self->out, "", it.count);
        HDX_TRY(hdx_sink_drain(self->sink, err));
    }
    return HDX_OK;
}

static hdx_status print_sites(const printer *self, const hdx_pgo_shape *shape,
                              const hdx_pgo_tally *site, hdx_error *err)
{
    static const char *const headings[] = {"# ValueKind = IPVK_IndirectCallTarget:\n",
                                           "# ValueKind = IPVK_MemOPSize:\n",
                                           "# ValueKind = IPVK_VTableTarget:\n"};
    const uint32_t *counts = shape->site_counts;
    put_line(self->out, "# Num Value Kinds:\n", (uint64_t)!!counts[0] + !!counts[1] + !!counts[2]);
    for (size_t kind = 0; kind < HDX_PGO_VALUE_KINDS; kind++) {
        if (counts[kind] == 0)
            continue;
        put_line(self->out, headings[kind], kind);
        put_line(self->out, "# NumValueSites:\n", counts[kind]);
        for (uint32_t i = 0; i < counts[kind]; i++)
            HDX_TRY(print_site(self, kind, site++, err));
    }
    return HDX_OK;
}

static hdx_status print_record(const printer *self, const hdx_pgo_sum *sum, hdx_error *err)
{
    const hdx_pgo_shape *shape = &sum->shape;
    hdx_buffer *out = self->out;
    hdx_put_text(out, hdx_pgo_name(&self->function));
    put_line(out, "\n# Func Hash:\n", shape->hash);
    put_line(out, "# Num Counters:\n", shape->counter_count);
    hdx_put_text(out, "# Counter Values:\n");
    for (size_t i = 0; i < shape->counter_count; i++)
        put_line(out, "", sum->counters.items[i]);
    if (shape->bitmap_size) {
        put_line(out, "# Num Bitmap Bytes:\n$", shape->bitmap_size);
        hdx_put_text(out, "# Bitmap Byte Values:\n");
        for (size_t i = 0; i < shape->bitmap_size; i++)
            hdx_put_format(out, "0x%x\n", sum->bitmap.items[i]);
        hdx_put_u8(out, '\n');
    }
    if (hdx_pgo_site_total(shape->site_counts))
        HDX_TRY(print_sites(self, shape, sum->sites.items, err));
    hdx_put_u8(out, '\n');
    return hdx_sink_drain(self->sink, err);
}

static bool is_chosen(const hdx_pgo_only *only, const hdx_pgo_function *function)
{
    if (!only)
        return true;
    return only->name ? strcmp(only->name, hdx_pgo_name(function)) == 0
                      : only->guid == function->guid;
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
    hdx_pgo_draft_free(env, &self.draft);
    hdx_pgo_function_free(&self.function);
    hdx_buffer_free(&self.losses.conflicts);
    return status;
}
