#include "heap/symbolize/chains.h"

#include "base/text.h"
#include "binary/split.h"
#include "heap/symbolize/scopes.h"
#include "port/path.h"

enum {
    DW_LANG_Mips_Assembler = 0x8001
};

static const char *const interceptor_files[] = {
    "memprof_interceptors.cpp",
    "memprof_malloc_linux.cpp",
    "memprof_new_delete.cpp",
};

typedef struct finder {
    const hdx_debug_info *info;
    const hdx_set *symbols;
    hdx_dwarf_reader *reader;
    hdx_unit *unit;
    const hdx_symbolize_options *options;

    hdx_dwarf_file split_file;
    hdx_dwarf_unit *entries;
    hdx_scopes scopes;
    hdx_source_files files;
    hdx_internal_names internal_names;
    hdx_buffer text;
    bool is_from_clang;
} finder;

/* Without its split part a skeleton has to do, which may have the inlined calls. */
static hdx_status find_entries(finder *self, hdx_error *err)
{
    hdx_dwarf_reader *reader = self->reader;
    HDX_TRY(hdx_dwarf_open_unit(reader, &reader->main, self->unit->offset, &self->entries, err));
    if (!self->unit->is_skeleton)
        return HDX_OK;
    hdx_error problem;
    hdx_dwarf_unit *split;
    const hdx_status status =
        hdx_find_split_unit(self->info, reader, self->entries, &self->split_file, &split, &problem);
    if (hdx_failed(status))
        return hdx_error_copy(err, &problem);
    if (status == HDX_OK) {
        self->entries = split;
        return HDX_OK;
    }
    self->unit->missing = hdx_new(reader->env, hdx_error);
    if (!self->unit->missing)
        return hdx_fail_memory(err);
    *self->unit->missing = problem;
    return HDX_OK;
}

static hdx_status mark_interceptors(finder *self, hdx_error *err)
{
    const hdx_target *last = NULL;
    for (size_t i = 0; i < self->unit->targets.count; i++) {
        hdx_target *target = &self->unit->targets.items[i];
        if (!target->has_row)
            continue;
        if (last && last->file == target->file) {
            target->is_in_interceptor = last->is_in_interceptor;
            continue;
        }
        last = target;
        self->text.size = 0;
        HDX_TRY(hdx_source_files_put_path(&self->files, target->file, &self->text, err));
        const char *name = hdx_base_name(hdx_buffer_text(&self->text));
        for (size_t k = 0; k < HDX_COUNT_OF(interceptor_files); k++)
            target->is_in_interceptor |= strcmp(name, interceptor_files[k]) == 0;
    }
    return hdx_buffer_check(&self->text, err);
}

static hdx_status add_frame(finder *self, hdx_target *target, uint32_t function, hdx_line_row place,
                            bool is_inline, hdx_error *err)
{
    hdx_unit_function *known = &self->unit->functions.list.items[function];
    known->is_used = true;
    const hdx_frame frame = {known->guid, place.line - known->line, place.column, is_inline};
    target->frame_count++;
    const bool is_at_home =
        !place.line || (known->file.unit == self->entries && known->file.number == place.file);
    const hdx_frame_source source = {known->number, is_at_home ? HDX_NO_ID : place.file};
    if (!self->options->omits_names)
        HDX_TRY(hdx_vec_push(self->reader->env, &self->unit->sources, source, err));
    return hdx_vec_push(self->reader->env, &self->unit->frames, frame, err);
}

static hdx_source_file file_of(const finder *self, const hdx_target *target, hdx_line_row place)
{
    const bool is_known = target->has_row || target->frame_count;
    return (hdx_source_file){self->entries, is_known ? place.file : UINT64_MAX};
}

static hdx_status add_symbol_frame(finder *self, hdx_target *target, hdx_line_row place,
                                   hdx_error *err)
{
    if (target->symbol == HDX_NO_ID)
        return HDX_OK;
    uint32_t function;
    HDX_TRY(hdx_functions_add_symbol(self->reader->env, &self->unit->functions, self->symbols,
                                     target->symbol, file_of(self, target, place), &function, err));
    return add_frame(self, target, function, place, false, err);
}

static hdx_status add_chain(finder *self, hdx_target *target, hdx_error *err)
{
    hdx_functions *functions = &self->unit->functions;
    hdx_line_row place = {.file = target->file, .line = target->line, .column = target->column};
    for (uint32_t id = target->owner; id != HDX_NO_ID;) {
        hdx_scope *scope = &self->scopes.list.items[id];
        const bool is_inline = scope->caller != HDX_NO_ID;
        if (scope->function == HDX_NO_ID)
            HDX_TRY(hdx_functions_add(functions, self->reader, scope->origin,
                                      file_of(self, target, place), &scope->function, err));
        const hdx_unit_function *function = &functions->list.items[scope->function];
        if (id == target->owner && !function->has_name)
            break;
        /* Line tables alone give bare names, which the symbol table improves on. */
        if (!is_inline && target->symbol != HDX_NO_ID && !function->line && self->is_from_clang &&
            !self->scopes.has_placed_definition)
            break;
        HDX_TRY(add_frame(self, target, scope->function, place, is_inline, err));
        if (!is_inline)
            return HDX_OK;
        place = (hdx_line_row){
            .file = scope->call_file, .line = scope->call_line, .column = scope->call_column};
        id = scope->caller;
    }
    return add_symbol_frame(self, target, place, err);
}

static hdx_status note_compiler(finder *self, hdx_error *err)
{
    const hdx_dwarf_entry *root = &self->entries->root;
    HDX_TRY(hdx_dwarf_text(self->entries, root, HDX_AT_PRODUCER, &self->text, err));
    self->is_from_clang = strstr(hdx_buffer_text(&self->text), "clang") &&
                          hdx_dwarf_number(root, HDX_AT_LANGUAGE) != DW_LANG_Mips_Assembler;
    self->unit->is_gcc_cxx = hdx_begins_with(hdx_buffer_text(&self->text), "GNU C++") ||
                             hdx_begins_with(hdx_buffer_text(&self->text), "GNU GIMPLE");
    if (self->unit->is_gcc_cxx && self->options->names_internal_functions)
        self->unit->functions.internal_names = &self->internal_names;
    return HDX_OK;
}

/* `paths` has room for an offset for each file of the unit, which is 0 until it is known. */
static hdx_status put_frame_paths(finder *self, size_t *paths, hdx_error *err)
{
    hdx_buffer *texts = &self->unit->functions.texts;
    for (size_t i = 0; i < self->unit->sources.count; i++) {
        hdx_frame_source *source = &self->unit->sources.items[i];
        if (source->file >= self->files.table.files.count) {
            source->file = HDX_NO_ID;
            continue;
        }
        if (!paths[source->file]) {
            paths[source->file] = texts->size;
            HDX_TRY(hdx_source_files_put_path(&self->files, source->file, texts, err));
            hdx_put_u8(texts, '\0');
        }
        source->file = (uint32_t)HDX_MIN(paths[source->file], (size_t)HDX_NO_ID);
    }
    return HDX_OK;
}

static hdx_status find_paths(finder *self, hdx_error *err)
{
    size_t *paths = hdx_new_array(self->reader->env, size_t, self->files.table.files.count);
    const hdx_status status = paths ? put_frame_paths(self, paths, err) : hdx_fail_memory(err);
    hdx_free(self->reader->env, paths);
    HDX_TRY(status);
    return hdx_functions_finish(&self->unit->functions, &self->files, err);
}

static hdx_status find_chains(finder *self, hdx_error *err)
{
    hdx_unit *unit = self->unit;
    const hdx_binary *binary = self->info->binary;
    HDX_TRY(find_entries(self, err));
    HDX_TRY(note_compiler(self, err));
    HDX_TRY(hdx_scopes_find(binary, self->entries, self->is_from_clang, unit->targets,
                            &self->scopes, err));
    HDX_TRY(hdx_source_files_open(self->entries, &self->files, err));
    HDX_TRY(hdx_source_files_find_rows(&self->files, binary, unit->targets, err));
    HDX_TRY(mark_interceptors(self, err));
    for (size_t i = 0; i < unit->targets.count; i++)
        if (!unit->targets.items[i].is_in_interceptor)
            HDX_TRY(add_chain(self, &unit->targets.items[i], err));

    unit->has_bare_names = self->is_from_clang && !self->scopes.has_placed_definition;
    for (size_t i = 0; i < unit->functions.list.count; i++)
        unit->has_bare_names &= unit->functions.list.items[i].line == 0;
    return self->options->omits_names ? hdx_functions_finish(&unit->functions, NULL, err)
                                      : find_paths(self, err);
}

hdx_status hdx_find_chains(const hdx_debug_info *info, const hdx_set *symbols,
                           const hdx_symbolize_options *options, hdx_dwarf_reader *reader,
                           hdx_unit *unit, hdx_error *err)
{
    const hdx_env *env = reader->env;
    finder self = {.info = info,
                   .symbols = symbols,
                   .reader = reader,
                   .unit = unit,
                   .options = options,
                   .text.env = env};
    const hdx_status status = find_chains(&self, err);
    unit->functions.internal_names = NULL;
    hdx_internal_names_free(env, &self.internal_names);
    hdx_source_files_close(&self.files);
    hdx_vec_free(env, &self.scopes.list);
    hdx_buffer_free(&self.text);
    hdx_dwarf_close_units(reader);
    hdx_dwarf_file_close(env, &self.split_file);
    return status;
}
