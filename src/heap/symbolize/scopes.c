#include "heap/symbolize/scopes.h"

#include "binary/dwarf/walk.h"
#include "heap/symbolize/functions.h"

/* An entry that the walk is inside of. */
typedef struct ancestor {
    int64_t depth;
    uint32_t scope;  /* HDX_NO_ID if it covers no target */
    bool has_scopes; /* it, or one around it, does */
} ancestor;

typedef struct finder {
    const hdx_binary *binary;
    bool is_from_clang;
    hdx_targets targets;
    hdx_scopes *scopes;
    hdx_dwarf_walk walk;
    HDX_VEC(ancestor) ancestors;
} finder;

static ancestor innermost(const finder *self)
{
    const size_t count = self->ancestors.count;
    return count ? self->ancestors.items[count - 1] : (ancestor){.scope = HDX_NO_ID};
}

/* Of all entries that cover a target, the last in the file is its innermost scope. */
static hdx_status try_scope(finder *self, uint32_t caller, uint32_t *id, hdx_error *err)
{
    const hdx_dwarf_unit *unit = self->walk.unit;
    const hdx_dwarf_entry *entry = &self->walk.entry;
    const uint32_t number = (uint32_t)self->scopes->list.count;
    bool has_any;
    HDX_TRY(hdx_targets_claim(self->targets, self->binary, unit, entry, number, &has_any, err));
    /* gcc's inlined calls may cover what the call around them does not. */
    if (!has_any && (caller == HDX_NO_ID || self->is_from_clang))
        return HDX_OK;
    const hdx_scope scope = {.origin = hdx_function_origin(entry),
                             .function = HDX_NO_ID,
                             .caller = caller,
                             .call_file = (uint32_t)hdx_dwarf_number(entry, HDX_AT_CALL_FILE),
                             .call_line = (uint32_t)hdx_dwarf_number(entry, HDX_AT_CALL_LINE),
                             .call_column = (uint32_t)hdx_dwarf_number(entry, HDX_AT_CALL_COLUMN)};
    *id = number;
    return hdx_vec_push(unit->cache->env, &self->scopes->list, scope, err);
}

static hdx_status enter(finder *self, hdx_error *err)
{
    while (self->ancestors.count && innermost(self).depth >= self->walk.least_depth)
        self->ancestors.count--;
    const ancestor around = innermost(self);
    ancestor entered = {.depth = self->walk.depth, .scope = HDX_NO_ID};
    if (self->walk.entry.kinds & HDX_DWARF_FUNCTION)
        HDX_TRY(try_scope(self, HDX_NO_ID, &entered.scope, err));
    else if (around.scope != HDX_NO_ID)
        HDX_TRY(try_scope(self, around.scope, &entered.scope, err));
    entered.has_scopes = around.has_scopes || entered.scope != HDX_NO_ID;
    return hdx_vec_push(self->walk.unit->cache->env, &self->ancestors, entered, err);
}

hdx_status hdx_scopes_find(const hdx_binary *binary, const hdx_dwarf_unit *unit, bool is_from_clang,
                           hdx_targets targets, hdx_scopes *scopes, hdx_error *err)
{
    for (size_t i = 0; i < targets.count; i++)
        targets.items[i].owner = HDX_NO_ID;
    finder self = {
        .binary = binary, .is_from_clang = is_from_clang, .targets = targets, .scopes = scopes};
    hdx_dwarf_walk_open(unit, &self.walk);
    hdx_status status = HDX_OK;
    while (status == HDX_OK) {
        const unsigned inlined = innermost(&self).has_scopes ? HDX_DWARF_INLINED_CALL : 0;
        status = hdx_dwarf_walk_next(&self.walk, HDX_DWARF_FUNCTION | inlined, err);
        if (status == HDX_OK)
            status = enter(&self, err);
    }
    scopes->has_placed_definition = self.walk.kinds_seen & HDX_DWARF_PLACED_DEFINITION;
    hdx_dwarf_walk_close(&self.walk);
    hdx_vec_free(unit->cache->env, &self.ancestors);
    return hdx_ended(status);
}
