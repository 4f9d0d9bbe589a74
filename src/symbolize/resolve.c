#include "symbolize/resolve.h"

#include "symbolize/functions.h"
#include "symbolize/split.h"
#include "symbolize/symbolize.h"
#include "symbolize/walk.h"

#include <dwarf.h>

static const char *const interceptor_files[] = {
    "memprof_interceptors.cpp",
    "memprof_malloc_linux.cpp",
    "memprof_new_delete.cpp",
};

/* A function or an inlined call that covers some target. */
typedef struct scope {
    Dwarf_Die entry;
    uint32_t caller; /* the scope that it is inlined into, or HDX_NO_ID */
    uint32_t call_line, call_column;
    bool is_identified;
    hdx_identity function;
} scope;

/* An entry that the walk is inside of. */
typedef struct ancestor {
    uint64_t depth;
    uint32_t scope; /* HDX_NO_ID if it covers no target */
} ancestor;

typedef struct resolver {
    hdx_dwarf_view *view;
    hdx_unit *unit;
    uint32_t *chains;
    hdx_entry_walk walk;
    hdx_sources sources;
    hdx_functions functions;
    HDX_VEC(scope) scopes;
    HDX_VEC(ancestor) ancestors;
    HDX_VEC(hdx_frame) frames;
    bool is_from_clang;
    bool saw_definition_line;
} resolver;

/* Of all entries that cover a target, the last in the file is its innermost scope. */
static hdx_status try_scope(resolver *self, const hdx_code_entry *found, uint32_t caller,
                            uint32_t *id, hdx_error *err)
{
    hdx_dwarf_view *view = self->view;
    scope candidate = {.caller = caller};
    const uint32_t number = (uint32_t)self->scopes.count;
    hdx_dwarf_trim(view);
    if (!hdx_dwarf_entry(view, self->walk.dwarf, found->offset, &candidate.entry))
        return hdx_dwarf_check(view, err);
    /* gcc's inlined calls may cover what the call around them does not. */
    const bool may_hide_targets = found->is_inlined && !self->is_from_clang;
    if (!hdx_targets_claim(self->unit->targets, view, &candidate.entry, number) &&
        !may_hide_targets)
        return hdx_dwarf_check(view, err);
    candidate.call_line = (uint32_t)hdx_dwarf_number(view, &candidate.entry, DW_AT_call_line);
    candidate.call_column = (uint32_t)hdx_dwarf_number(view, &candidate.entry, DW_AT_call_column);
    *id = number;
    return hdx_vec_push(view->env, &self->scopes, candidate, err);
}

static hdx_status enter(resolver *self, const hdx_code_entry *found, hdx_error *err)
{
    size_t count = self->ancestors.count;
    while (count > 0 && self->ancestors.items[count - 1].depth >= found->least_depth)
        count--;
    self->ancestors.count = count;
    const uint32_t caller =
        found->is_inlined && count > 0 ? self->ancestors.items[count - 1].scope : HDX_NO_ID;
    ancestor entered = {found->depth, HDX_NO_ID};
    if (!found->is_inlined || caller != HDX_NO_ID)
        HDX_TRY(try_scope(self, found, caller, &entered.scope, err));
    return hdx_vec_push(self->view->env, &self->ancestors, entered, err);
}

static hdx_status find_scopes(resolver *self, Dwarf_Die *root, hdx_error *err)
{
    const hdx_targets targets = self->unit->targets;
    for (size_t i = 0; i < targets.count; i++)
        targets.items[i].owner = HDX_NO_ID;
    HDX_TRY(hdx_entry_walk_open(self->view, root, &self->walk, err));
    hdx_code_entry found;
    hdx_status status;
    while ((status = hdx_entry_walk_next(&self->walk, &found, err)) == HDX_OK)
        HDX_TRY(enter(self, &found, err));
    self->saw_definition_line = self->walk.saw_definition_line;
    return hdx_ended(status);
}

static bool is_in_interceptor(resolver *self, const hdx_target *target)
{
    const char *name = target->has_row ? hdx_sources_base_name(&self->sources, target->file) : "";
    for (size_t i = 0; i < HDX_COUNT_OF(interceptor_files); i++)
        if (strcmp(name, interceptor_files[i]) == 0)
            return true;
    return false;
}

static hdx_status identify(resolver *self, scope *at, hdx_error *err)
{
    if (at->is_identified)
        return HDX_OK;
    hdx_dwarf_trim(self->view);
    HDX_TRY(hdx_functions_identify(&self->functions, at->entry, &at->function, err));
    at->is_identified = true;
    self->saw_definition_line |= at->function.line != 0;
    return HDX_OK;
}

static hdx_status add_chain(resolver *self, const hdx_target *target, uint32_t *chain,
                            hdx_error *err)
{
    uint32_t line = target->line, column = target->column;
    self->frames.count = 0;
    for (uint32_t id = target->owner; id != HDX_NO_ID; id = self->scopes.items[id].caller) {
        scope *at = &self->scopes.items[id];
        HDX_TRY(identify(self, at, err));
        if (id == target->owner && !at->function.has_name)
            return HDX_OK;
        const hdx_frame frame = {at->function.guid, line - at->function.line, column,
                                 at->caller != HDX_NO_ID};
        HDX_TRY(hdx_vec_push(self->view->env, &self->frames, frame, err));
        line = at->call_line;
        column = at->call_column;
    }
    return hdx_catalog_add_frames(&self->unit->catalog, self->frames.items, self->frames.count,
                                  chain, err);
}

static hdx_status add_chains(resolver *self, hdx_error *err)
{
    const hdx_targets targets = self->unit->targets;
    for (size_t i = 0; i < targets.count; i++) {
        const hdx_target *target = &targets.items[i];
        if (is_in_interceptor(self, target))
            self->chains[target->index] = HDX_CHAIN_IN_RUNTIME;
        else if (target->owner != HDX_NO_ID)
            HDX_TRY(add_chain(self, target, &self->chains[target->index], err));
    }
    HDX_TRY(hdx_dwarf_check(self->view, err));
    return hdx_functions_store(&self->functions, &self->unit->catalog, err);
}

/* Gives HDX_NOT_FOUND if the entries lie in a split part that is out of reach. */
static hdx_status find_entries(resolver *self, Dwarf_Die *root, hdx_error *err)
{
    hdx_dwarf_view *view = self->view;
    if (!hdx_dwarf_entry(view, view->main.dwarf, self->unit->root, root))
        return hdx_dwarf_check(view, err);
    if (!hdx_is_skeleton(root))
        return HDX_OK;
    hdx_error problem;
    Dwarf_Die skeleton = *root;
    const hdx_status status = hdx_split_root(view, &skeleton, root, &problem);
    if (status != HDX_ERR_SYMBOLS)
        return status == HDX_OK ? HDX_OK : hdx_error_copy(err, &problem);
    self->unit->missing = hdx_new(view->env, hdx_error);
    if (!self->unit->missing)
        return hdx_fail_memory(err);
    *self->unit->missing = problem;
    return HDX_NOT_FOUND;
}

static hdx_status resolve(void *context, hdx_error *err)
{
    resolver *self = context;
    hdx_dwarf_view *view = self->view;
    Dwarf_Die root;
    HDX_TRY(find_entries(self, &root, err));
    self->is_from_clang = strstr(hdx_dwarf_text(view, &root, DW_AT_producer), "clang") &&
                          hdx_dwarf_number(view, &root, DW_AT_language) != DW_LANG_Mips_Assembler;
    HDX_TRY(find_scopes(self, &root, err));
    HDX_TRY(hdx_sources_open(view, root.cu, &self->sources, err));
    HDX_TRY(hdx_sources_find_rows(&self->sources, self->unit->targets, err));
    HDX_TRY(add_chains(self, err));
    self->unit->has_bare_names = self->is_from_clang && !self->saw_definition_line;
    return HDX_OK;
}

hdx_status hdx_resolve_unit(hdx_dwarf_view *view, hdx_unit *unit, uint32_t *chains, hdx_error *err)
{
    resolver self = {.view = view, .unit = unit, .functions.view = view};
    self.chains = chains;
    const hdx_status status = hdx_dwarf_guard(resolve, &self, err);
    hdx_entry_walk_close(&self.walk);
    hdx_sources_close(&self.sources);
    hdx_functions_free(&self.functions);
    hdx_vec_free(view->env, &self.scopes);
    hdx_vec_free(view->env, &self.ancestors);
    hdx_vec_free(view->env, &self.frames);
    return status == HDX_NOT_FOUND ? HDX_OK : status;
}
