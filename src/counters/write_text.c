#include "counters/text.h"

#include "base/digits.h"
#include "base/guid.h"

#include <stdlib.h>

typedef struct named {
    uint64_t hash;
    const char *name;
} named;

typedef struct printer {
    const hdx_pgo_store *store;
    hdx_sink *sink;
    hdx_buffer *out;
    HDX_VEC(named) names; /* by hash */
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

static hdx_status list_names(printer *self, const hdx_pgo_result *result, hdx_error *err)
{
    const hdx_pgo_store *store = self->store;
    for (size_t i = 0; i < result->order.count; i++) {
        const uint32_t name = hdx_pgo_key_of(store, result->order.items[i])->name;
        const named it = {store->name_hashes.items[name], hdx_pgo_name(store, name)};
        HDX_TRY(check_name(it.name, err));
        HDX_TRY(hdx_vec_push(store->env, &self->names, it, err));
    }
    for (uint32_t i = 0; i < hdx_set_count(&store->vtable_names); i++) {
        const hdx_bytes name = hdx_set_member(&store->vtable_names, i);
        const named it = {hdx_hash_name((hdx_bytes){name.data, name.size - 1}),
                          (const char *)name.data};
        HDX_TRY(hdx_vec_push(store->env, &self->names, it, err));
    }
    hdx_vec_sort(&self->names, hdx_compare_u64);
    return HDX_OK;
}

static const char *name_of(const printer *self, uint64_t hash, const char *otherwise)
{
    const named *found = self->names.count ? bsearch(&hash, self->names.items, self->names.count,
                                                     sizeof *found, hdx_compare_u64)
                                           : NULL;
    return found ? found->name : otherwise;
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
    const hdx_pgo_traces *traces = &self->store->traces;
    put_line(self->out, ":temporal_prof_traces\n# Num Temporal Profile Traces:\n",
             traces->kept.count);
    put_line(self->out, "# Temporal Profile Trace Stream Size:\n", traces->stream_size);
    for (size_t i = 0; i < traces->kept.count; i++) {
        const hdx_pgo_trace *trace = &traces->kept.items[i];
        put_line(self->out, "# Weight:\n", trace->weight);
        for (size_t at = 0; at < trace->length; at++) {
            hdx_put_text(self->out, name_of(self, trace->functions[at], ""));
            hdx_put_u8(self->out, ',');
            HDX_TRY(hdx_sink_drain(self->sink, err));
        }
        hdx_put_u8(self->out, '\n');
    }
    hdx_put_u8(self->out, '\n');
    return HDX_OK;
}

static hdx_status print_site(const printer *self, size_t kind, const hdx_pgo_values *site,
                             hdx_error *err)
{
    put_line(self->out, "", site->count);
    for (size_t i = 0; i < site->count; i++) {
        const hdx_pgo_value it = site->items[i];
        if (kind == HDX_PGO_MEMORY_SIZES) {
            put_number(self->out, "", it.value, ':');
        } else {
            hdx_put_text(self->out, name_of(self, it.value, HDX_PGO_UNKNOWN_TARGET));
            hdx_put_u8(self->out, ':');
        }
        put_line(self->out, "", it.count);
        HDX_TRY(hdx_sink_drain(self->sink, err));
    }
    return HDX_OK;
}

static hdx_status print_sites(const printer *self, const hdx_pgo_key *key,
                              const hdx_pgo_values *site, hdx_error *err)
{
    static const char *const headings[] = {"# ValueKind = IPVK_IndirectCallTarget:\n",
                                           "# ValueKind = IPVK_MemOPSize:\n",
                                           "# ValueKind = IPVK_VTableTarget:\n"};
    const uint32_t *counts = key->site_counts;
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

static hdx_status print_function(const printer *self, uint32_t function, hdx_error *err)
{
    const hdx_pgo_key *key = hdx_pgo_key_of(self->store, function);
    const hdx_pgo_function *it = &self->store->functions.items[function];
    hdx_buffer *out = self->out;
    hdx_put_text(out, hdx_pgo_name(self->store, key->name));
    put_line(out, "\n# Func Hash:\n", key->hash);
    put_line(out, "# Num Counters:\n", key->counter_count);
    hdx_put_text(out, "# Counter Values:\n");
    for (size_t i = 0; i < key->counter_count; i++)
        put_line(out, "", it->counters[i]);
    if (key->bitmap_size) {
        put_line(out, "# Num Bitmap Bytes:\n$", key->bitmap_size);
        hdx_put_text(out, "# Bitmap Byte Values:\n");
        for (size_t i = 0; i < key->bitmap_size; i++)
            hdx_put_format(out, "0x%x\n", hdx_pgo_bitmap_of(self->store, function)[i]);
        hdx_put_u8(out, '\n');
    }
    if (it->sites)
        HDX_TRY(print_sites(self, key, it->sites, err));
    hdx_put_u8(out, '\n');
    return hdx_sink_drain(self->sink, err);
}

static bool is_chosen(const hdx_pgo_store *store, uint32_t function, const char *only)
{
    return !only || strcmp(hdx_pgo_name(store, hdx_pgo_key_of(store, function)->name), only) == 0;
}

static hdx_status print_all(printer *self, const hdx_pgo_result *result, const char *only,
                            hdx_error *err)
{
    const hdx_u32_vec *order = &result->order;
    size_t first = 0;
    while (first < order->count && !is_chosen(self->store, order->items[first], only))
        first++;
    if (only && first == order->count)
        return HDX_NOT_FOUND;
    HDX_TRY(list_names(self, result, err));
    put_headings(self->out, self->store->kind);
    if (self->store->kind & HDX_PGO_TEMPORAL && !only)
        HDX_TRY(print_traces(self, err));
    for (size_t i = first; i < order->count && is_chosen(self->store, order->items[i], only); i++)
        HDX_TRY(print_function(self, order->items[i], err));
    return hdx_sink_drain(self->sink, err);
}

hdx_status hdx_pgo_write_text(const hdx_pgo_result *result, const char *only, hdx_sink *sink,
                              hdx_error *err)
{
    printer self = {.store = result->store, .sink = sink, .out = &sink->bytes};
    const hdx_status status = print_all(&self, result, only, err);
    hdx_vec_free(self.store->env, &self.names);
    return status;
}
