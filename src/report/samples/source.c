#include "report/samples/source.h"

#include "container/container.h"
#include "input/inputs.h"
#include "report/samples/build.h"
#include "report/samples/info.h"
#include "report/samples/overlap.h"

#include <inttypes.h>

typedef struct samples_source {
    hdx_function_source base;
    hdx_samples_cursor *walk, *lookup;
    uint64_t next_number;
    hdx_counted_function function;
    hdx_buffer context, text;
    HDX_VEC(hdx_body) bodies;
    HDX_VEC(size_t) path; /* the body at each depth */

    /* For a profile of GUIDs: the names of the binaries' functions, in the same order. */
    hdx_set guids, symbols;
} samples_source;

static const char *symbol_of(const samples_source *self, const char *name)
{
    if (hdx_set_count(&self->guids) == 0)
        return name;
    const uint64_t guid = hdx_samples_guid(name);
    const uint32_t id = hdx_set_find(&self->guids, &guid, sizeof guid);
    return id == HDX_NO_ID ? name : (const char *)hdx_set_member(&self->symbols, id).data;
}

static hdx_phrase line_text(uint32_t line, uint32_t discriminator)
{
    return discriminator ? hdx_phrase_of("%" PRIu32 ".%" PRIu32, line, discriminator)
                         : hdx_integer_text(line);
}

static hdx_figures figures_of(const samples_source *self, const hdx_samples_record *record)
{
    uint64_t own = record->total, hottest = 0;
    for (size_t i = 0; i < record->entry_count; i++) {
        const hdx_samples_entry *entry = &record->entries[i];
        if (entry->kind == HDX_SAMPLES_LINE)
            hottest = HDX_MAX(hottest, entry->count);
        else if (entry->kind == HDX_SAMPLES_INLINED && entry->depth == 0)
            own -= HDX_MIN(own, entry->count);
    }
    return (hdx_figures){{[HDX_AMOUNT_COUNT] = record->total,
                          [HDX_AMOUNT_SELF] = own,
                          [HDX_AMOUNT_ENTRIES] = record->head,
                          [HDX_AMOUNT_BLOCK] = hottest},
                         record->checksum,
                         hdx_heat_of(&self->base, hottest)};
}

static hdx_status add_body(samples_source *self, const char *name, uint64_t checksum,
                           uint64_t total, uint32_t depth, hdx_error *err)
{
    const hdx_body body = {symbol_of(self, name),      checksum, total, total, depth,
                           hdx_heat_of(&self->base, 0)};
    self->path.count = depth;
    HDX_TRY(hdx_vec_push(self->base.env, &self->path, self->bodies.count, err));
    return hdx_vec_push(self->base.env, &self->bodies, body, err);
}

static hdx_status list_bodies(samples_source *self, const hdx_samples_record *record,
                              hdx_error *err)
{
    self->bodies.count = 0;
    HDX_TRY(add_body(self, record->name, record->checksum, record->total, 0, err));
    for (size_t i = 0; i < record->entry_count; i++) {
        const hdx_samples_entry *entry = &record->entries[i];
        hdx_body *owner = &self->bodies.items[self->path.items[entry->depth]];
        if (entry->kind == HDX_SAMPLES_LINE)
            owner->heat = HDX_MAX(owner->heat, hdx_heat_of(&self->base, entry->count));
        if (entry->kind != HDX_SAMPLES_INLINED)
            continue;
        owner->self -= HDX_MIN(owner->self, entry->count);
        HDX_TRY(add_body(self, entry->name, entry->checksum, entry->count, entry->depth + 1, err));
    }
    return HDX_OK;
}

static hdx_status spell_context(samples_source *self, const hdx_samples_record *record,
                                hdx_error *err)
{
    self->context.size = 0;
    for (size_t i = 0; i < record->caller_count; i++) {
        const hdx_samples_frame *caller = &record->callers[i];
        const char *symbol = symbol_of(self, caller->name);
        const hdx_phrase line = line_text(caller->line, caller->discriminator);
        hdx_put_bytes(&self->context, symbol, strlen(symbol) + 1);
        hdx_put_bytes(&self->context, line.text, strlen(line.text) + 1);
    }
    return hdx_buffer_check(&self->context, err);
}

static hdx_status next(hdx_function_source *source, const hdx_counted_function **function,
                       hdx_error *err)
{
    samples_source *self = (samples_source *)source;
    const hdx_samples_record *record;
    const hdx_status status = hdx_samples_cursor_get(self->walk, self->next_number++, &record, err);
    if (status == HDX_NOT_FOUND)
        self->next_number = 0;
    HDX_TRY(status == HDX_NOT_FOUND ? HDX_END : status);
    HDX_TRY(list_bodies(self, record, err));
    HDX_TRY(spell_context(self, record, err));
    self->function =
        (hdx_counted_function){{self->bodies.items->symbol, hdx_buffer_bytes(&self->context)},
                               figures_of(self, record),
                               self->bodies.items,
                               self->bodies.count,
                               record};
    *function = &self->function;
    return HDX_OK;
}

static hdx_status find(hdx_function_source *source, const hdx_counted_function *like, size_t index,
                       hdx_figures *figures, hdx_error *err)
{
    samples_source *self = (samples_source *)source;
    const hdx_samples_record *record;
    if (index)
        return HDX_NOT_FOUND;
    HDX_TRY(hdx_samples_cursor_find_like(self->lookup, like->record, &record, err));
    *figures = figures_of(self, record);
    return HDX_OK;
}

/* Samples do not tell direct calls from indirect ones, but only those have several targets. */
static hdx_status visit_calls(hdx_function_source *source, hdx_call_visitor visit, void *context,
                              hdx_error *err)
{
    samples_source *self = (samples_source *)source;
    const hdx_samples_record *record = self->function.record;
    const hdx_samples_entry *end = record->entries + record->entry_count;
    size_t body = 0; /* lines come before the calls that are inlined at their depth */
    for (const hdx_samples_entry *at = record->entries; at < end;) {
        const hdx_samples_entry *line = at++;
        body += line->kind == HDX_SAMPLES_INLINED;
        uint64_t count = 0;
        for (; at < end && at->kind == HDX_SAMPLES_TARGET; at++)
            count = hdx_saturating_add(count, at->count);
        if (at - line <= 2)
            continue;
        const hdx_indirect_call call = {.caller = self->bodies.items[body].symbol,
                                        .site = line_text(line->line, line->discriminator),
                                        .count = count,
                                        .target_count = (uint64_t)(at - line) - 1,
                                        .target = symbol_of(self, line[1].name),
                                        .target_calls = line[1].count};
        HDX_TRY(visit(context, &call, err));
    }
    return HDX_OK;
}

static void json_details(hdx_function_source *source, hdx_json *json)
{
    static const char *const kinds[] = {"line", "target", "inlined", "vtable"};
    samples_source *self = (samples_source *)source;
    const hdx_samples_record *record = self->function.record;
    hdx_json_text(json, "guid", hdx_guid_text(record->guid).text);
    hdx_json_array(json, "body");
    for (size_t i = 0; i < record->entry_count; i++) {
        const hdx_samples_entry *entry = &record->entries[i];
        hdx_json_object(json, NULL);
        hdx_json_text(json, "kind", kinds[entry->kind]);
        hdx_json_integer(json, "depth", entry->depth);
        hdx_json_integer(json, "line", entry->line);
        hdx_json_integer(json, "discriminator", entry->discriminator);
        hdx_json_integer(json, "count", entry->count);
        if (entry->kind != HDX_SAMPLES_LINE) {
            self->text.size = 0;
            hdx_put_printable(&self->text, symbol_of(self, entry->name), HDX_MAX_SHOWN_LENGTH);
            hdx_json_text(json, "symbol", hdx_buffer_text(&self->text));
        }
        hdx_json_end_object(json);
    }
    hdx_json_end_array(json);
    json->out->failed |= self->text.failed;
}

static hdx_status similarity(hdx_function_source *a, hdx_function_source *b, double *result,
                             hdx_error *err)
{
    return hdx_samples_similarity(a->reader, b->reader, result, err);
}

static hdx_status learn_name(void *context, const char *name, uint64_t checksum, hdx_error *err)
{
    (void)checksum;
    samples_source *self = context;
    const uint64_t guid = hdx_samples_guid(name);
    uint32_t id;
    HDX_TRY(hdx_set_add(self->base.env, &self->guids, &guid, sizeof guid, &id, err));
    if (id < hdx_set_count(&self->symbols))
        return HDX_OK;
    return hdx_set_add(self->base.env, &self->symbols, name, strlen(name) + 1, NULL, err);
}

static uint64_t least_count_at(const hdx_samples_summary *summary, uint64_t share)
{
    size_t at = 0;
    while (summary->cutoffs[at].share < share)
        at++;
    return summary->cutoffs[at].least;
}

static hdx_status find_thresholds(samples_source *self, hdx_error *err)
{
    const hdx_samples_summary *summary;
    HDX_TRY(hdx_samples_cursor_summary(self->lookup, &summary, err));
    if (!summary->cutoff_count ||
        summary->cutoffs[summary->cutoff_count - 1].share < HDX_COLD_SHARE)
        return HDX_OK;
    self->base.has_thresholds = true;
    self->base.hot_threshold = least_count_at(summary, HDX_HOT_SHARE);
    self->base.cold_threshold = least_count_at(summary, HDX_COLD_SHARE);
    return HDX_OK;
}

static hdx_status open_source(const hdx_reader *reader, const hdx_inputs *inputs,
                              const hdx_report_options *options, hdx_function_source **out,
                              hdx_error *err)
{
    (void)options;
    samples_source *self = hdx_new(&inputs->env, samples_source);
    if (!self)
        return hdx_fail_memory(err);
    *out = &self->base;
    self->base = (hdx_function_source){.kind = &hdx_samples_as_functions,
                                       .env = &inputs->env,
                                       .reader = reader,
                                       .amounts = (1 << HDX_AMOUNT_KINDS) - 1};
    self->context.env = self->text.env = &inputs->env;
    HDX_TRY(hdx_samples_cursor_new(reader, &self->walk, err));
    HDX_TRY(hdx_samples_cursor_new(reader, &self->lookup, err));
    const uint32_t flags = hdx_samples_cursor_info(self->walk)->flags;
    self->base.has_contexts = (flags & HDX_SAMPLES_CONTEXTS) != 0;
    bool knows_inlined;
    if (flags & HDX_SAMPLES_MD5)
        HDX_TRY(hdx_visit_functions_of(inputs, learn_name, self, &knows_inlined, err));
    return find_thresholds(self, err);
}

static void close_source(hdx_function_source *source)
{
    samples_source *self = (samples_source *)source;
    hdx_samples_cursor_free(self->walk);
    hdx_samples_cursor_free(self->lookup);
    hdx_buffer_free(&self->context);
    hdx_buffer_free(&self->text);
    hdx_vec_free(source->env, &self->bodies);
    hdx_vec_free(source->env, &self->path);
    hdx_set_free(source->env, &self->guids);
    hdx_set_free(source->env, &self->symbols);
    hdx_free(source->env, self);
}

const hdx_function_kind hdx_samples_as_functions = {.id = HDX_KIND_SAMPLES,
                                                    .name = "samples",
                                                    .unit = "samples",
                                                    .has_inlining = true,
                                                    .open = open_source,
                                                    .close = close_source,
                                                    .next = next,
                                                    .find = find,
                                                    .visit_calls = visit_calls,
                                                    .json_details = json_details,
                                                    .describe = hdx_samples_describe,
                                                    .similarity = similarity,
                                                    .open_build = hdx_samples_build_open,
                                                    .close_build = hdx_samples_build_close,
                                                    .judge = hdx_samples_build_judge};
