#include "heap/symbolize/symbolize.h"

#include "base/parallel.h"
#include "heap/model/namesakes.h"
#include "heap/symbolize/bare_units.h"
#include "heap/symbolize/chains.h"
#include "heap/symbolize/estimate.h"
#include "heap/symbolize/symbol_table.h"

typedef struct symbolizer {
    const hdx_env *env;
    const hdx_binary *binary;
    const hdx_symbolize_options *options;
    hdx_catalog *catalog;
    uint32_t *chains;

    hdx_targets targets;
    hdx_set symbols;
    hdx_debug_info info;
    hdx_estimate estimate;
    hdx_units units;
    hdx_dwarf_reader *readers; /* one for each thread, opened when it starts */
    unsigned reader_count;
    hdx_u32_vec unit_symbols; /* see hdx_functions_store() */
} symbolizer;

static hdx_status need_reader(symbolizer *self, unsigned thread, hdx_error *err)
{
    hdx_dwarf_reader *reader = &self->readers[thread];
    return reader->env ? HDX_OK
                       : hdx_dwarf_reader_open(self->env, &self->info.main, &self->info.shared,
                                               reader, err);
}

static void close_readers(symbolizer *self)
{
    for (unsigned i = 0; self->readers && i < self->reader_count; i++)
        hdx_dwarf_reader_close(&self->readers[i]);
    hdx_free(self->env, self->readers);
    self->readers = NULL;
}

static hdx_status find_units(symbolizer *self, hdx_error *err)
{
    self->reader_count = HDX_MAX(self->options->threads, 1);
    self->readers = hdx_new_array(self->env, hdx_dwarf_reader, self->reader_count);
    if (!self->readers)
        return hdx_fail_memory(err);
    HDX_TRY(need_reader(self, 0, err));
    HDX_TRY(hdx_units_find(&self->info, self->readers, self->targets, &self->units, err));
    /* A program built without -g may still have the debug info of the runtime that it links. */
    return self->units.has_program_unit ? HDX_OK : hdx_lacks_debug_info(self->binary, err);
}

static hdx_status resolve_unit(void *context, unsigned thread, size_t job, hdx_error *err)
{
    symbolizer *self = context;
    HDX_TRY(hdx_afford_unit(&self->estimate, err));
    HDX_TRY(need_reader(self, thread, err));
    return hdx_find_chains(&self->info, &self->symbols, self->options, &self->readers[thread],
                           &self->units.list.items[job], err);
}

static bool lacks_a_scope(const hdx_unit *unit)
{
    for (size_t i = 0; i < unit->targets.count; i++)
        if (unit->targets.items[i].owner == HDX_NO_ID)
            return true;
    return false;
}

/* -fsplit-dwarf-inlining is meant to make do without the split parts. It describes only the
   functions that have inlined calls, though. */
static hdx_status check_split_parts(const symbolizer *self, hdx_error *err)
{
    for (size_t i = 0; i < self->units.list.count; i++) {
        const hdx_unit *unit = &self->units.list.items[i];
        if (!unit->missing || !lacks_a_scope(unit))
            continue;
        if (!self->options->use_symbol_table && !self->units.has_split_inlining)
            return hdx_error_copy(err, unit->missing);
        hdx_warn_of(self->env, unit->missing);
        break;
    }
    return HDX_OK;
}

static hdx_status check_names(const symbolizer *self, hdx_error *err)
{
    if (self->options->use_symbol_table)
        return HDX_OK;
    if (self->options->bare_units)
        return hdx_bare_units_add(self->env, self->options->bare_units, &self->units, err);
    hdx_bare_units own = {0};
    const hdx_status status = hdx_bare_units_add(self->env, &own, &self->units, err);
    return hdx_bare_units_end(self->env, &own, self->binary, status, err);
}

static hdx_status note_sources(const symbolizer *self, const hdx_unit *unit,
                               const hdx_target *target, size_t first, hdx_error *err)
{
    const uint32_t *places = self->options->places;
    const hdx_chain chain = hdx_catalog_chain(self->catalog, self->chains[target->index]);
    for (size_t i = 0; i < chain.length; i++) {
        const hdx_frame_source *source = &unit->sources.items[first + i];
        const uint32_t symbol = self->unit_symbols.items[source->function];
        if (self->options->owners)
            HDX_TRY(hdx_frame_owners_add(self->options->owners, self->catalog,
                                         places ? places[target->index] : 0, chain.frames[i],
                                         symbol, err));
        if (source->file != HDX_NO_ID)
            HDX_TRY(hdx_note_file_of_frame(self->catalog, chain.frames[i], symbol,
                                           (const char *)unit->functions.texts.data + source->file,
                                           err));
    }
    return HDX_OK;
}

/* Units hand their results over in order, whichever thread was first. */
static hdx_status gather(symbolizer *self, hdx_unit *unit, hdx_error *err)
{
    const hdx_build_id build_id = {self->binary->build_id, self->binary->build_id_length};
    if (!self->options->omits_names)
        HDX_TRY(hdx_functions_store(&unit->functions, build_id, self->catalog, &self->unit_symbols,
                                    err));
    else if (unit->frames.count)
        HDX_TRY(hdx_catalog_add_build_id(self->catalog, build_id, NULL, err));
    for (size_t i = 0, first = 0; i < unit->targets.count; i++) {
        const hdx_target *target = &unit->targets.items[i];
        uint32_t *chain = &self->chains[target->index];
        if (target->is_in_interceptor)
            *chain = HDX_CHAIN_IN_RUNTIME;
        else if (target->frame_count)
            HDX_TRY(hdx_catalog_add_frames(self->catalog, &unit->frames.items[first],
                                           target->frame_count, chain, err));
        if (!self->options->omits_names && target->frame_count && !target->is_in_interceptor)
            HDX_TRY(note_sources(self, unit, target, first, err));
        first += target->frame_count;
    }
    if (unit->is_gcc_cxx && self->options->met_gcc_cxx)
        *self->options->met_gcc_cxx = true;
    hdx_unit_free(self->env, unit);
    return HDX_OK;
}

/* Gives HDX_NOT_FOUND, described in `err`, if there is no debug info. */
static hdx_status use_debug_info(symbolizer *self, hdx_error *err)
{
    HDX_TRY(
        hdx_estimate_open(&self->estimate, self->options, &self->info, self->targets.count, err));
    HDX_TRY(hdx_debug_info_unpack(&self->info, err));
    HDX_TRY(find_units(self, err));

    unsigned threads = 1;
    HDX_TRY(hdx_afford_threads(&self->estimate, self->readers, &self->units, &threads, err));
    HDX_TRY(hdx_parallel_for(self->env, threads, self->units.list.count, resolve_unit, self, err));
    close_readers(self);
    hdx_debug_info_close(&self->info);

    HDX_TRY(check_split_parts(self, err));
    HDX_TRY(check_names(self, err));
    for (size_t i = 0; i < self->units.list.count; i++)
        HDX_TRY(gather(self, &self->units.list.items[i], err));
    return HDX_OK;
}

static hdx_status find_symbols_in(symbolizer *self, const char *path, hdx_error *err)
{
    for (size_t i = 0; path && i < self->targets.count; i++)
        if (self->targets.items[i].symbol == HDX_NO_ID)
            return hdx_find_symbols(self->env, path, self->targets, &self->symbols, err);
    return HDX_OK;
}

/* Stripping moves the full table to the debug file, and leaves only what is exported. */
static hdx_status find_symbols(symbolizer *self, hdx_error *err)
{
    const char *debug_file = self->info.main.object.file.name;
    if (debug_file && strcmp(debug_file, self->binary->path) != 0)
        HDX_TRY(find_symbols_in(self, debug_file, err));
    for (size_t i = 0; hdx_binary_path(self->binary, i); i++)
        HDX_TRY(find_symbols_in(self, hdx_binary_path(self->binary, i), err));
    return HDX_OK;
}

/* For what lies outside all units. */
static hdx_status use_symbols(symbolizer *self, hdx_error *err)
{
    for (size_t i = 0; i < self->targets.count; i++) {
        const hdx_target *target = &self->targets.items[i];
        uint32_t *chain = &self->chains[target->index];
        if (*chain != HDX_CHAIN_UNKNOWN || target->symbol == HDX_NO_ID)
            continue;
        const char *name = (const char *)hdx_set_member(&self->symbols, target->symbol).data;
        const hdx_function function = {
            .guid = hdx_guid(name),
            .name = name,
            .file = "",
            .build_id = {self->binary->build_id, self->binary->build_id_length}};
        HDX_TRY(hdx_catalog_add_function(self->catalog, &function, err));
        HDX_TRY(hdx_catalog_add_frames(self->catalog, &(hdx_frame){.function = function.guid}, 1,
                                       chain, err));
    }
    return HDX_OK;
}

static hdx_status symbolize(symbolizer *self, const hdx_binaries *binaries, hdx_error *err)
{
    hdx_error problem;
    hdx_status status = hdx_debug_info_open(binaries, self->binary, &self->info, &problem);
    if (!hdx_failed(status) && self->options->use_symbol_table)
        HDX_TRY(find_symbols(self, err));
    if (status == HDX_OK)
        status = use_debug_info(self, &problem);
    if (hdx_failed(status))
        return hdx_error_copy(err, &problem);
    if (self->options->use_symbol_table)
        return use_symbols(self, err);
    if (status == HDX_OK)
        return HDX_OK;
    /* A directory may well hold stripped libraries that nobody cares about. */
    if (self->binary->was_named)
        return hdx_error_copy(err, &problem);
    hdx_warn_of(self->env, &problem);
    return HDX_OK;
}

hdx_status hdx_symbolize(const hdx_binaries *binaries, const hdx_binary *binary,
                         const hdx_symbolize_options *options, const uint64_t *addresses,
                         size_t count, hdx_catalog *catalog, uint32_t *chains, hdx_error *err)
{
    const hdx_env *env = binaries->env;
    symbolizer self = {.env = env,
                       .binary = binary,
                       .options = options,
                       .catalog = catalog,
                       .chains = chains,
                       .targets = {hdx_new_array(env, hdx_target, count), count}};
    if (!self.targets.items)
        return hdx_fail_memory(err);
    for (size_t i = 0; i < count; i++) {
        chains[i] = HDX_CHAIN_UNKNOWN;
        self.targets.items[i] =
            (hdx_target){.address = addresses[i], .index = i, .symbol = HDX_NO_ID};
    }
    const hdx_status status = symbolize(&self, binaries, err);
    close_readers(&self);
    hdx_units_free(env, &self.units);
    hdx_debug_info_close(&self.info);
    hdx_set_free(env, &self.symbols);
    hdx_vec_free(env, &self.unit_symbols);
    hdx_free(env, self.targets.items);
    return hdx_error_blame(err, status, binary->path);
}
