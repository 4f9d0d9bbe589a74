#include "heap/yaml/write_data.h"

#include "base/vec.h"
#include "heap/yaml/print.h"
#include "heap/yaml/variable.h"

#include <inttypes.h>

/* An entry that waits for its turn. `texts` has its symbol and then its YAML, each with a NUL. */
typedef struct printed_entry {
    const hdx_buffer *texts;
    size_t at;
    hdx_data_kind kind;
    uint64_t hash, access_count;
} printed_entry;

typedef struct printer {
    hdx_buffer texts;
    HDX_VEC(printed_entry) entries;
    bool has_changed_names; /* some were not UTF-8 */
    bool has_suffixes;      /* on names of variables */
} printer;

static void print_name(printer *self, const char *name)
{
    self->has_changed_names |= !hdx_yaml_put_string(&self->texts, name);
    hdx_put_u8(&self->texts, '\n');
}

static void print_symbol(printer *self, const char *name)
{
    self->has_suffixes |= name[hdx_variable_name_length(name)] != '\0';
    print_name(self, name);
}

static void print_sample(printer *self, const hdx_data_entry *entry)
{
    hdx_buffer *out = &self->texts;
    if (entry->kind == HDX_DATA_SAMPLED_SYMBOL) {
        hdx_yaml_put_key(out, "    - ", "Symbol");
        print_symbol(self, entry->symbol);
    } else {
        hdx_yaml_put_number(out, "    - ", "Hash", entry->hash);
    }
    hdx_yaml_put_number(out, "      ", "AccessCount", entry->access_count);
    hdx_put_text(out, entry->location_count ? "      Locations:\n" : "");
    for (size_t i = 0; i < entry->location_count; i++) {
        hdx_yaml_put_key(out, "        - ", "FileName");
        print_name(self, entry->locations[i].file);
        hdx_yaml_put_number(out, "          ", "Line", entry->locations[i].line);
    }
}

static hdx_status add_entry(printer *self, const hdx_data_entry *entry, hdx_error *err)
{
    hdx_buffer *out = &self->texts;
    const bool is_symbol =
        entry->kind == HDX_DATA_SAMPLED_SYMBOL || entry->kind == HDX_DATA_COLD_SYMBOL;
    const printed_entry printed = {out, out->size, entry->kind, is_symbol ? 0 : entry->hash,
                                   entry->access_count};
    hdx_put_text(out, is_symbol ? entry->symbol : "");
    hdx_put_u8(out, '\0');
    if (entry->kind == HDX_DATA_COLD_LITERAL) {
        hdx_put_format(out, "%" PRIu64, entry->hash);
    } else if (entry->kind == HDX_DATA_COLD_SYMBOL) {
        hdx_put_text(out, "    - ");
        print_symbol(self, entry->symbol);
    } else {
        print_sample(self, entry);
    }
    hdx_put_u8(out, '\0');
    HDX_TRY(hdx_buffer_check(out, err));
    return hdx_vec_push(out->env, &self->entries, printed, err);
}

static const char *symbol_of(const printed_entry *entry)
{
    return (const char *)entry->texts->data + entry->at;
}

/* The sampled ones come first, by falling count, and the cold literals last. */
static int compare_entries(const void *left, const void *right)
{
    const printed_entry *a = left, *b = right;
    int order = HDX_ORDER(a->kind == HDX_DATA_COLD_LITERAL, b->kind == HDX_DATA_COLD_LITERAL);
    if (!order)
        order = HDX_ORDER(b->access_count, a->access_count);
    if (!order)
        order = HDX_ORDER(a->kind, b->kind);
    if (!order && a->kind < HDX_DATA_COLD_LITERAL)
        order = HDX_ORDER(a->at, b->at);
    if (!order)
        order = HDX_ORDER(a->hash, b->hash);
    return order ? order : strcmp(symbol_of(a), symbol_of(b));
}

static hdx_status write_entries(const printer *self, hdx_sink *sink, hdx_error *err)
{
    static const char *const headings[] = {[HDX_DATA_SAMPLED_LITERAL] = "  SampledRecords:\n",
                                           [HDX_DATA_SAMPLED_SYMBOL] = "  SampledRecords:\n",
                                           [HDX_DATA_COLD_LITERAL] = "  KnownColdStrHashes: ",
                                           [HDX_DATA_COLD_SYMBOL] = "  KnownColdSymbols:\n"};
    hdx_yaml_flow literals = {.start = strlen(headings[HDX_DATA_COLD_LITERAL])};
    hdx_put_text(&sink->bytes, self->entries.count ? "DataAccessProfiles:\n" : "");
    for (size_t i = 0; i < self->entries.count; i++) {
        const printed_entry *entry = &self->entries.items[i];
        const char *text = symbol_of(entry) + strlen(symbol_of(entry)) + 1;
        if (i == 0 || strcmp(headings[entry[-1].kind], headings[entry->kind]) != 0)
            hdx_put_text(&sink->bytes, headings[entry->kind]);
        if (entry->kind == HDX_DATA_COLD_LITERAL)
            hdx_yaml_put_item(&sink->bytes, &literals, text);
        else
            hdx_put_text(&sink->bytes, text);
        HDX_TRY(hdx_sink_drain(sink, err));
    }
    hdx_put_text(&sink->bytes, literals.column ? " ]\n" : "");
    return HDX_OK;
}

hdx_status hdx_yaml_write_data(const hdx_env *env, hdx_cursor *cursor, hdx_sink *sink,
                               hdx_error *err)
{
    printer self = {.texts.env = env};
    hdx_status status = HDX_OK;
    for (const hdx_data_entry *entry;
         status == HDX_OK && (status = hdx_cursor_next_data_entry(cursor, &entry, err)) == HDX_OK;)
        status = add_entry(&self, entry, err);
    if (status == HDX_END) {
        hdx_vec_sort(&self.entries, compare_entries);
        status = write_entries(&self, sink, err);
    }
    if (self.has_changed_names)
        hdx_warn(env, NULL, NULL,
                 "some data-access names are not UTF-8; the YAML has them as if they were Latin-1");
    if (self.has_suffixes)
        hdx_warn(env, NULL, NULL,
                 "some names of variables have a dot, at which readers of the YAML will cut them");
    hdx_buffer_free(&self.texts);
    hdx_vec_free(env, &self.entries);
    return status;
}
