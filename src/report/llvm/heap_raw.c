/* Lists a raw heap profile. Records come in the order in which its contexts first name them: those
   that allocate, and then those that only call. */
#include "report/llvm/heap.h"

#include "base/guid.h"
#include "base/sort.h"
#include "report/llvm/heap_run.h"
#include "report/llvm/listings.h"

#include <inttypes.h>

/* What a record holds: a context, or the number of an address with a call. It has no padding. */
typedef struct member {
    uint32_t record, is_call, number;
} member;

typedef struct listing {
    const hdx_env *env;
    hdx_listed_run run;
    hdx_sink *sink;
    hdx_set functions; /* the GUIDs of the records */
    hdx_set members;
    hdx_u32_vec order; /* of the members: by record, and else as they came */
    hdx_buffer frame_texts;
    hdx_u64_vec frame_starts; /* in those, of each frame of the catalog, and the end */
    hdx_u64_vec histogram;
    HDX_VEC(hdx_frame) stack;
} listing;

static hdx_chain chain_at(const listing *self, uint32_t address)
{
    return hdx_catalog_chain(&self->run.catalog, self->run.chains.items[address]);
}

/* Gives `what` to the function of each frame at an address, from number `first` on. */
static hdx_status add_member(listing *self, uint32_t address, size_t first, member what,
                             hdx_error *err)
{
    const hdx_chain chain = chain_at(self, address);
    for (size_t i = first; i < chain.length; i++) {
        const uint64_t guid = hdx_catalog_frame(&self->run.catalog, chain.frames[i]).function;
        HDX_TRY(hdx_set_add(self->env, &self->functions, &guid, sizeof guid, &what.record, err));
        HDX_TRY((what.is_call ? hdx_set_add : hdx_set_append)(self->env, &self->members, &what,
                                                              sizeof what, NULL, err));
    }
    return HDX_OK;
}

static int compare_members(const void *context, uint32_t a, uint32_t b)
{
    const member *members = context;
    return members[a].record != members[b].record ? HDX_ORDER(members[a].record, members[b].record)
                                                  : HDX_ORDER(a, b);
}

static hdx_status make_records(listing *self, hdx_error *err)
{
    const hdx_listed_run *run = &self->run;
    const uint32_t *addresses = run->addresses.items;
    for (uint32_t i = 0; i < run->counted; i++)
        if (run->contexts.items[i].depth)
            HDX_TRY(add_member(self, addresses[run->contexts.items[i].first], 0,
                               (member){.number = i}, err));
    for (size_t i = 0; i < run->counted; i++) {
        const hdx_listed_context *context = &run->contexts.items[i];
        for (size_t k = context->first; k < context->first + context->depth; k++)
            HDX_TRY(add_member(self, addresses[k], k == context->first,
                               (member){.is_call = true, .number = addresses[k]}, err));
    }
    self->order.count = hdx_set_count(&self->members);
    HDX_TRY(hdx_vec_reserve(self->env, &self->order, self->order.count, err));
    const hdx_sort_rules rules = {self->members.bytes.items, NULL, compare_members};
    return hdx_sort_ids(self->env, rules, self->order.items, (uint32_t)self->order.count, err);
}

static void print_frame(hdx_buffer *out, hdx_frame frame, const char *name)
{
    const hdx_bytes canonical =
        hdx_canonical_name((hdx_bytes){(const uint8_t *)name, strlen(name)});
    hdx_put_format(out,
                   "      -\n        Function: %" PRIu64 "\n        SymbolName: %.*s\n"
                   "        LineOffset: %" PRIu32 "\n        Column: %" PRIu32
                   "\n        Inline: %d\n",
                   frame.function, (int)canonical.size, name, frame.line_offset, frame.column,
                   frame.is_inline);
}

static int order_symbols(hdx_bytes a, hdx_bytes b)
{
    const int order = hdx_compare_u64(a.data, b.data);
    return order ? order : hdx_bytes_compare(a, b);
}

/* Nearly all of the listing is frames, and few of them differ. */
static hdx_status prepare_frames(listing *self, hdx_error *err)
{
    hdx_catalog *catalog = &self->run.catalog;
    hdx_u64_vec *starts = &self->frame_starts;
    HDX_TRY(hdx_set_sort(self->env, &catalog->symbols, order_symbols, NULL, NULL, err));
    HDX_TRY(hdx_vec_push(self->env, starts, 0, err));
    for (uint32_t i = 0; i < hdx_set_count(&catalog->frames); i++) {
        const hdx_frame frame = hdx_catalog_frame(catalog, i);
        const size_t after = hdx_count_up_to(catalog->symbols.bytes.items, catalog->symbols.count,
                                             sizeof(hdx_symbol), frame.function);
        const hdx_symbol *symbol = after ? hdx_catalog_symbol(catalog, (uint32_t)after - 1) : NULL;
        print_frame(&self->frame_texts, frame,
                    symbol && symbol->guid == frame.function
                        ? hdx_catalog_string(catalog, symbol->name)
                        : "<None>");
        HDX_TRY(hdx_vec_push(self->env, starts, self->frame_texts.size, err));
    }
    return hdx_buffer_check(&self->frame_texts, err);
}

static void print_chain(const listing *self, uint32_t address, const char *before_each)
{
    const hdx_chain chain = chain_at(self, address);
    for (size_t i = 0; i < chain.length; i++) {
        const uint64_t *start = &self->frame_starts.items[chain.frames[i]];
        hdx_put_text(&self->sink->bytes, before_each);
        hdx_put_bytes(&self->sink->bytes, self->frame_texts.data + start[0],
                      (size_t)(start[1] - start[0]));
    }
}

static hdx_status print_context(listing *self, const hdx_listed_context *context, hdx_error *err)
{
    hdx_buffer *out = &self->sink->bytes;
    hdx_put_text(out, "    -\n      Callstack:\n");
    for (size_t k = context->first; k < context->first + context->depth; k++)
        print_chain(self, self->run.addresses.items[k], "");
    hdx_counters counters;
    HDX_TRY(hdx_listed_counters(&self->run, context, &counters, &self->histogram, err));
    hdx_put_text(out, "      MemInfoBlock:\n");
    for (unsigned field = 1; field <= HDX_LAST_LLVM_FIELD; field++) {
        hdx_put_text(out, "        ");
        hdx_put_text(out, hdx_fields[field].name);
        hdx_put_labelled(out, ": ", counters.values[field], "\n");
    }
    hdx_put_text(out, "        AccessHistogram: 0\n"); /* in LLVM, an address of its own */
    const size_t length = counters.fields & HDX_FIELDS_HISTOGRAM ? counters.histogram_length : 0;
    for (size_t i = 0; i < length; i++)
        hdx_put_labelled(out, i ? " " : "        AccessHistogramValues: ", counters.histogram[i],
                         i + 1 == length ? "\n" : "");
    return HDX_OK;
}

static const member *member_at(const listing *self, size_t index)
{
    return &hdx_set_array(&self->members, member)[self->order.items[index]];
}

static hdx_status print_records(listing *self, hdx_error *err)
{
    hdx_buffer *out = &self->sink->bytes;
    hdx_put_text(out, "  Records:\n");
    for (size_t i = 0; i < self->order.count; i++) {
        const member *it = member_at(self, i), *last = i ? member_at(self, i - 1) : NULL;
        const bool begins_record = !last || last->record != it->record;
        if (begins_record)
            hdx_put_labelled(out, "  -\n    FunctionGUID: ",
                             hdx_set_array(&self->functions, uint64_t)[it->record], "\n");
        if (begins_record || last->is_call != it->is_call)
            hdx_put_text(out, it->is_call ? "    CallSites:\n" : "    AllocSites:\n");
        if (it->is_call)
            print_chain(self, it->number, "    -\n");
        else
            HDX_TRY(print_context(self, &self->run.contexts.items[it->number], err));
        HDX_TRY(hdx_sink_drain(self->sink, err));
    }
    return HDX_OK;
}

static hdx_status summarize(listing *self, const hdx_listed_context *context,
                            hdx_heap_summary *summary, hdx_error *err)
{
    self->stack.count = 0;
    for (size_t k = context->first; k < context->first + context->depth; k++) {
        const hdx_chain chain = chain_at(self, self->run.addresses.items[k]);
        for (size_t i = 0; i < chain.length; i++)
            HDX_TRY(hdx_vec_push(self->env, &self->stack,
                                 hdx_catalog_frame(&self->run.catalog, chain.frames[i]), err));
    }
    hdx_alloc_site site = {self->stack.items, .frame_count = self->stack.count};
    HDX_TRY(hdx_listed_counters(&self->run, context, &site.counters, &self->histogram, err));
    return hdx_heap_summary_add(self->env, summary, &site, err);
}

static hdx_status print_summary(listing *self, hdx_error *err)
{
    const hdx_listed_run *run = &self->run;
    hdx_heap_summary summary = {0};
    hdx_status status = HDX_OK;
    size_t sites = 0, functions = 0, stacks = 0;
    for (size_t i = 0; status == HDX_OK && i < self->order.count; i++) {
        const member *it = member_at(self, i);
        if (it->is_call)
            continue;
        sites++;
        functions = (size_t)it->record + 1;
        status = summarize(self, &run->contexts.items[it->number], &summary, err);
    }
    for (size_t i = 0; i < run->contexts.count; i++)
        stacks += run->contexts.items[i].depth != 0;
    hdx_set_free(self->env, &summary.stacks);

    hdx_buffer *out = &self->sink->bytes;
    hdx_put_text(out, "---\n");
    hdx_heap_summary_print(&summary, out);
    hdx_put_format(out,
                   "MemprofProfile:\n  Summary:\n    Version: %" PRIu32 "\n    NumSegments: %zu\n"
                   "    NumMibInfo: %zu\n    NumAllocFunctions: %zu\n    NumStackOffsets: %zu\n",
                   run->version, run->segments.count, sites, functions, stacks);
    return status;
}

static void print_segments(const hdx_segments *segments, hdx_buffer *out)
{
    hdx_put_text(out, "  Segments:\n");
    for (const hdx_segment *it = segments->items; it < segments->items + segments->count; it++) {
        char id[2 * HDX_RAW_BUILD_ID_SIZE + 1];
        hdx_hex(id, sizeof id, (hdx_bytes){it->build_id, (size_t)it->build_id_length});
        hdx_put_format(out,
                       "  -\n    BuildId: %s\n    Start: 0x%" PRIX64 "\n    End: 0x%" PRIX64
                       "\n    Offset: 0x%" PRIX64 "\n",
                       id[0] ? id : "<None>", it->start, it->end, it->offset);
    }
}

static hdx_status list(listing *self, const hdx_file *file, hdx_error *err)
{
    HDX_TRY(make_records(self, err));
    if (self->order.count == 0)
        return hdx_fail(err, HDX_ERR_SYMBOLS, file->name,
                        "no entries in callstack map after symbolization: the debug info has no "
                        "function for any of its addresses");
    HDX_TRY(prepare_frames(self, err));
    HDX_TRY(print_summary(self, err));
    print_segments(&self->run.segments, &self->sink->bytes);
    return print_records(self, err);
}

hdx_status hdx_list_raw_heap(const hdx_env *env, const hdx_file *file, const hdx_binaries *binaries,
                             hdx_sink *sink, hdx_error *err)
{
    listing self = {env, .sink = sink, .frame_texts.env = env};
    hdx_status status = hdx_listed_run_read(env, file, binaries, &self.run, err);
    if (status == HDX_OK)
        status = list(&self, file, err);
    hdx_listed_run_free(&self.run);
    hdx_set_free(env, &self.functions);
    hdx_set_free(env, &self.members);
    hdx_vec_free(env, &self.order);
    hdx_buffer_free(&self.frame_texts);
    hdx_vec_free(env, &self.frame_starts);
    hdx_vec_free(env, &self.histogram);
    hdx_vec_free(env, &self.stack);
    return status;
}
