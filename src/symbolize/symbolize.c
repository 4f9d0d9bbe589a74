#include "symbolize/symbolize.h"

#include "base/parallel.h"
#include "symbolize/budget.h"
#include "symbolize/resolve.h"
#include "symbolize/symbol_table.h"

typedef struct worker {
    const hdx_debug_info *info;
    hdx_dwarf_view view;
    uint64_t burden; /* of the units that the view has resolved */
} worker;

typedef struct symbolizer {
    const hdx_env *env;
    const hdx_binary *binary;
    const hdx_symbolize_options *options;
    const uint64_t *addresses;
    hdx_catalog *catalog;
    uint32_t *chains;

    hdx_targets targets;
    hdx_debug_info info;
    hdx_units units;
    HDX_VEC(worker) workers;
    hdx_u32_vec chain_ids;
} symbolizer;

static void reset_targets(symbolizer *self)
{
    for (size_t i = 0; i < self->targets.count; i++)
        self->targets.items[i] =
            (hdx_target){.address = self->addresses[i], .index = i, .owner = HDX_NO_ID};
}

static hdx_status add_worker(symbolizer *self, hdx_error *err)
{
    return hdx_vec_push(self->env, &self->workers, (worker){.info = &self->info}, err);
}

static hdx_status open_view(void *context, hdx_error *err)
{
    worker *self = context;
    hdx_dwarf_close(&self->view);
    self->burden = 0;
    return hdx_dwarf_open(self->info, &self->view, err);
}

static hdx_status find_units(void *context, hdx_error *err)
{
    symbolizer *self = context;
    HDX_TRY(add_worker(self, err));
    HDX_TRY(open_view(&self->workers.items[0], err));
    HDX_TRY(hdx_units_find(&self->workers.items[0].view, self->targets, &self->units, err));
    /* A program built without -g may still have the debug info of the runtime that it links. */
    return self->units.has_program_unit ? HDX_OK : hdx_lacks_debug_info(self->binary, err);
}

static hdx_status resolve_unit(void *context, unsigned thread, size_t job, hdx_error *err)
{
    symbolizer *self = context;
    worker *mine = &self->workers.items[thread];
    hdx_unit *unit = &self->units.list.items[job];
    if (!mine->view.env || mine->burden > hdx_burden_allowance(self->units.total))
        HDX_TRY(hdx_dwarf_guard(open_view, mine, err));
    mine->burden += hdx_unit_burden(unit);
    return hdx_resolve_unit(&mine->view, unit, self->chains, err);
}

static void close_views(symbolizer *self)
{
    for (size_t i = 0; i < self->workers.count; i++)
        hdx_dwarf_close(&self->workers.items[i].view);
    hdx_vec_free(self->env, &self->workers);
}

static hdx_status check_split_parts(const symbolizer *self, hdx_error *err)
{
    for (size_t i = 0; i < self->units.list.count; i++) {
        const hdx_error *missing = self->units.list.items[i].missing;
        if (missing && !self->options->use_symbol_table)
            return hdx_error_copy(err, missing);
        if (missing) {
            hdx_warn_of(self->env, missing);
            break;
        }
    }
    return HDX_OK;
}

/* Bare names hash to GUIDs that no compiler looks up. That spoils a profile if it is so with the
   whole program, but not if it is so with some library that was linked in. */
static hdx_status check_names(const symbolizer *self, hdx_error *err)
{
    static const char hint[] = "add -fdebug-info-for-profiling, or build with -g";
    size_t bare = 0, total = 0;
    for (size_t i = 0; i < self->units.list.count; i++) {
        const hdx_unit *unit = &self->units.list.items[i];
        total += !unit->is_runtime;
        bare += !unit->is_runtime && unit->has_bare_names;
    }
    if (bare == 0 || self->options->use_symbol_table)
        return HDX_OK;
    if (bare < total) {
        hdx_warn(self->env, self->binary->path, hint,
                 "%zu of the %zu units in the profile have line tables without linkage names, so "
                 "clang will not match their frames",
                 bare, total);
        return HDX_OK;
    }
    (void)hdx_fail(
        err, HDX_ERR_SYMBOLS, self->binary->path,
        "has line tables without linkage names, so clang would match none of its frames");
    hdx_error_hint(err, "%s", hint);
    return HDX_ERR_SYMBOLS;
}

/* Units hand their results over in order, whichever thread was first. */
static hdx_status gather(symbolizer *self, hdx_unit *unit, hdx_error *err)
{
    HDX_TRY(hdx_catalog_absorb(self->catalog, &unit->catalog, 1, &self->chain_ids, err));
    hdx_catalog_free(&unit->catalog);
    for (size_t i = 0; i < unit->targets.count; i++) {
        uint32_t *chain = &self->chains[unit->targets.items[i].index];
        if (*chain < HDX_CHAIN_IN_RUNTIME)
            *chain = self->chain_ids.items[*chain];
    }
    return HDX_OK;
}

/* Gives HDX_NOT_FOUND, described in `err`, if there is no debug info. */
static hdx_status use_debug_info(symbolizer *self, const hdx_binaries *binaries, hdx_error *err)
{
    const size_t count = self->targets.count;
    HDX_TRY(hdx_debug_info_open(binaries, self->binary, &self->info, err));
    HDX_TRY(hdx_afford_loading(self->options, &self->info, count, err));
    HDX_TRY(hdx_debug_info_load(&self->info, err));
    HDX_TRY(hdx_dwarf_guard(find_units, self, err));

    unsigned threads = 1;
    HDX_TRY(hdx_afford_threads(self->options, &self->info, &self->units, count, &threads, err));
    while (self->workers.count < threads)
        HDX_TRY(add_worker(self, err));
    HDX_TRY(hdx_parallel_for(self->env, threads, self->units.list.count, resolve_unit, self, err));
    close_views(self);

    HDX_TRY(check_split_parts(self, err));
    HDX_TRY(check_names(self, err));
    for (size_t i = 0; i < self->units.list.count; i++)
        HDX_TRY(gather(self, &self->units.list.items[i], err));
    return HDX_OK;
}

static hdx_status use_symbols_of(symbolizer *self, const char *path, hdx_error *err)
{
    for (size_t i = 0; path && i < self->targets.count; i++)
        if (self->chains[i] == HDX_CHAIN_UNKNOWN)
            return hdx_resolve_by_symbols(self->binary, path, self->targets, self->catalog,
                                          self->chains, err);
    return HDX_OK;
}

/* Stripping moves the full table to the debug file, and leaves only what is exported. */
static hdx_status use_symbols(symbolizer *self, hdx_error *err)
{
    reset_targets(self);
    HDX_TRY(use_symbols_of(self, self->info.main.elf.file.name, err));
    HDX_TRY(use_symbols_of(self, self->binary->path, err));
    for (size_t i = 0; i < self->binary->copies.count; i++)
        HDX_TRY(use_symbols_of(self, self->binary->copies.items[i], err));
    return HDX_OK;
}

static hdx_status symbolize(symbolizer *self, const hdx_binaries *binaries, hdx_error *err)
{
    reset_targets(self);
    hdx_error problem;
    const hdx_status status = use_debug_info(self, binaries, &problem);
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
    for (size_t i = 0; i < count; i++)
        chains[i] = HDX_CHAIN_UNKNOWN;
    symbolizer self = {.env = env,
                       .binary = binary,
                       .options = options,
                       .addresses = addresses,
                       .catalog = catalog,
                       .chains = chains,
                       .targets = {hdx_new_array(env, hdx_target, count), count}};
    if (!self.targets.items)
        return hdx_fail_memory(err);
    const hdx_status status = symbolize(&self, binaries, err);
    close_views(&self);
    hdx_units_free(env, &self.units);
    hdx_debug_info_close(&self.info);
    hdx_vec_free(env, &self.chain_ids);
    hdx_free(env, self.targets.items);
    return hdx_error_blame(err, status, binary->path);
}
