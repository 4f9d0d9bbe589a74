/* `show --debug-info`. */
#include "binary/sections.h"
#include "counters/raw/probes.h"
#include "heap/symbolize/functions.h"
#include "heap/yaml/print.h"
#include "report/llvm/listings.h"

#include <inttypes.h>

typedef struct listing {
    const hdx_env *env;
    const hdx_profdata_show_options *options;
    hdx_sink *sink;
    uint64_t counters_address, counters_size;
    hdx_set addresses, names;

    /* Of the unit at hand. */
    hdx_dwarf_reader *reader;
    const hdx_dwarf_unit *unit;
    hdx_source_files files;
    hdx_buffer directory; /* of its build */
} listing;

static void put_string(hdx_buffer *out, const char *prefix, const char *key, const char *text)
{
    hdx_yaml_put_key(out, prefix, key);
    (void)hdx_yaml_put_string(out, text);
    hdx_put_u8(out, '\n');
}

static void put_hex(hdx_buffer *out, const char *key, uint64_t number)
{
    hdx_yaml_put_key(out, "    ", key);
    hdx_put_format(out, "0x%" PRIX64 "\n", number);
}

static void print_probe(listing *self, const hdx_probe *probe, const hdx_functions *functions)
{
    hdx_buffer *out = &self->sink->bytes;
    const hdx_unit_function *function = functions->list.items;
    const char *texts = (const char *)functions->texts.data, *path = texts + function->path;
    const size_t length = self->directory.size;
    if (length && strncmp(path, (const char *)self->directory.data, length) == 0 &&
        path[length] == '/')
        path += length + 1;
    put_string(out, "  - ", "Function Name", probe->name);
    if (function->has_name)
        put_string(out, "    ", "Linkage Name", texts + function->name);
    put_hex(out, "CFG Hash", probe->hash);
    put_hex(out, "Counter Offset", probe->address - self->counters_address);
    hdx_yaml_put_number(out, "    ", "Num Counters", probe->counter_count);
    if (path[0])
        put_string(out, "    ", "File", path);
    if (function->line)
        hdx_yaml_put_number(out, "    ", "Line", function->line);
}

static hdx_status describe_probe(listing *self, const hdx_probe *probe, hdx_error *err)
{
    const hdx_dwarf_value origin = {.number = probe->function, .meaning = HDX_DWARF_FILE_REFERENCE};
    hdx_functions functions = {0};
    uint32_t number;
    hdx_status status = hdx_functions_add(&functions, self->reader, origin,
                                          (hdx_source_file){self->unit, UINT64_MAX}, &number, err);
    if (status == HDX_OK) {
        functions.list.items[number].is_used = true;
        status = hdx_functions_finish(&functions, &self->files, err);
    }
    if (status == HDX_OK)
        print_probe(self, probe, &functions);
    hdx_functions_free(self->env, &functions);
    return status == HDX_OK ? hdx_sink_drain(self->sink, err) : status;
}

static hdx_status add_probe(void *context, const hdx_probe *probe, hdx_error *err)
{
    listing *self = context;
    if (probe->address - self->counters_address >= self->counters_size)
        return HDX_OK;
    const bool is_first = hdx_set_count(&self->addresses) == 0;
    HDX_TRY(hdx_set_add(self->env, &self->addresses, &probe->address, sizeof(uint64_t), NULL, err));
    if (self->options->format != HDX_SHOW_YAML)
        return hdx_set_add(self->env, &self->names, probe->name, strlen(probe->name), NULL, err);
    hdx_put_text(&self->sink->bytes, is_first ? "---\nProbes:\n" : "");
    return describe_probe(self, probe, err);
}

static hdx_status list_unit(void *context, hdx_dwarf_reader *reader, hdx_dwarf_walk *walk,
                            hdx_error *err)
{
    listing *self = context;
    self->reader = reader;
    self->unit = walk->unit;
    const hdx_dwarf_unit *linked = hdx_dwarf_linked_part(walk->unit);
    HDX_TRY(hdx_dwarf_text(linked, &linked->root, HDX_AT_COMP_DIR, &self->directory, err));
    const hdx_status status =
        hdx_visit_probes(self->env, walk, self->counters_address, add_probe, self, err);
    hdx_source_files_close(&self->files);
    return status;
}

static hdx_status print_totals(listing *self, hdx_error *err)
{
    hdx_buffer *out = &self->sink->bytes;
    HDX_TRY(hdx_set_sort(self->env, &self->names, hdx_bytes_compare, NULL, NULL, err));
    for (uint32_t i = 0; self->options->prof_sym_list && i < hdx_set_count(&self->names); i++) {
        HDX_TRY(hdx_sink_write(self->sink, hdx_set_member(&self->names, i), err));
        hdx_put_u8(out, '\n');
    }
    if (self->options->detailed_summary)
        hdx_put_format(out, "Counters section size: 0x%" PRIx64 " bytes\n", self->counters_size);
    hdx_put_labelled(out, "Found ", hdx_set_count(&self->addresses), " functions\n");
    return HDX_OK;
}

static hdx_status find_counters(listing *self, const char *path, hdx_error *err)
{
    hdx_sections sections;
    const hdx_status status = hdx_sections_open(self->env, path, &sections, err);
    const hdx_binary_section *counters =
        status == HDX_OK ? hdx_sections_find(&sections, "__llvm_prf_cnts") : NULL;
    self->counters_address = counters ? counters->address : 0;
    self->counters_size = counters ? counters->size : 0;
    hdx_sections_close(&sections);
    return status;
}

static hdx_status list(listing *self, const hdx_binaries *binaries, hdx_error *err)
{
    if (binaries->list.count != 1)
        return hdx_fail(err, HDX_ERR_USAGE, NULL, "this takes the debug info of one binary");
    const hdx_binary *binary = binaries->list.items;
    HDX_TRY(find_counters(self, binary->path, err));
    const hdx_status status =
        self->counters_size ? hdx_visit_units(binaries, binary, list_unit, self, err) : HDX_OK;
    if (hdx_failed(status))
        return status;
    if (hdx_set_count(&self->addresses) == 0) {
        hdx_error_set(err, HDX_ERR_SYMBOLS, binary->path, NULL, HDX_NO_OFFSET,
                      "unable to correlate profile: its debug info describes no counters");
        hdx_error_hint(err, "compile it with -g -mllvm -profile-correlate=debug-info");
        return HDX_ERR_SYMBOLS;
    }
    if (self->options->format != HDX_SHOW_YAML)
        return print_totals(self, err);
    hdx_put_text(&self->sink->bytes, "...\n");
    return HDX_OK;
}

hdx_status hdx_list_debug_info(const hdx_inputs *inputs, const hdx_profdata_show_options *options,
                               hdx_sink *sink, hdx_error *err)
{
    const hdx_env *env = &inputs->env;
    listing self = {env, options, sink, .directory.env = env};
    hdx_binaries binaries;
    hdx_status status =
        hdx_binaries_open(env, &inputs->binaries, &inputs->debug_dirs, &binaries, err);
    if (status == HDX_OK)
        status = list(&self, &binaries, err);
    hdx_binaries_close(&binaries);
    hdx_set_free(env, &self.addresses);
    hdx_set_free(env, &self.names);
    hdx_buffer_free(&self.directory);
    return status;
}
