#include "heap/symbolize/units.h"

typedef struct finder {
    const hdx_debug_info *info;
    hdx_dwarf_reader *reader;
    hdx_targets targets;
    hdx_units *units;
    hdx_buffer name;
} finder;

/* Its number in the list is the owner of what it covers. */
static hdx_status try_unit(finder *self, uint64_t offset, hdx_error *err)
{
    hdx_dwarf_unit *unit;
    hdx_dwarf_close_units(self->reader);
    HDX_TRY(hdx_dwarf_open_unit(self->reader, &self->reader->main, offset, &unit, err));
    if (unit->holds_types)
        return HDX_OK;
    hdx_units *units = self->units;
    bool has_any;
    HDX_TRY(hdx_targets_claim(self->targets, self->info->binary, unit, &unit->root,
                              (uint32_t)units->list.count, &has_any, err));
    units->has_split_inlining |= hdx_dwarf_is_skeleton(unit) && unit->root.has_children;
    if (!has_any && units->has_program_unit)
        return HDX_OK;
    HDX_TRY(hdx_dwarf_text(unit, &unit->root, HDX_AT_NAME, &self->name, err));
    const hdx_unit found = {.offset = offset,
                            .size = unit->end - offset,
                            .is_skeleton = hdx_dwarf_is_skeleton(unit),
                            .is_runtime = strstr(hdx_buffer_text(&self->name), "compiler-rt/lib/")};
    units->has_program_unit |= !found.is_runtime;
    return has_any ? hdx_vec_push(self->reader->env, &units->list, found, err) : HDX_OK;
}

/* Sorts the targets by unit, and leaves out the units that lost all theirs to others. */
static hdx_status deal(const hdx_env *env, hdx_targets targets, hdx_units *units, hdx_error *err)
{
    hdx_target *unsorted = hdx_alloc(env, targets.count * sizeof *unsorted);
    if (!unsorted)
        return hdx_fail_memory(err);
    memcpy(unsorted, targets.items, targets.count * sizeof *unsorted);
    hdx_unit *list = units->list.items;
    for (size_t i = 0; i < targets.count; i++)
        if (unsorted[i].owner != HDX_NO_ID)
            list[unsorted[i].owner].targets.count++;
    hdx_targets rest = {targets.items, 0};
    for (size_t i = 0; i < units->list.count; i++) {
        const size_t count = list[i].targets.count;
        list[i].targets = rest;
        rest.items += count;
    }
    for (size_t i = 0; i < targets.count; i++) {
        hdx_targets *share =
            unsorted[i].owner == HDX_NO_ID ? &rest : &list[unsorted[i].owner].targets;
        share->items[share->count++] = unsorted[i];
    }
    hdx_free(env, unsorted);

    size_t kept = 0;
    for (size_t i = 0; i < units->list.count; i++)
        if (list[i].targets.count)
            list[kept++] = list[i];
    units->list.count = kept;
    return HDX_OK;
}

hdx_status hdx_units_find(const hdx_debug_info *info, hdx_dwarf_reader *reader, hdx_targets targets,
                          hdx_units *units, hdx_error *err)
{
    for (size_t i = 0; i < targets.count; i++)
        targets.items[i].owner = HDX_NO_ID;
    hdx_status status = hdx_dwarf_list_units(&reader->main, err);
    const hdx_u64_vec *offsets = &reader->main.unit_offsets;
    *units = (hdx_units){0};
    finder self = {info, reader, targets, units, {.env = reader->env}};
    /* Where several units describe one copy of an inline function, LLVM takes the first. */
    for (size_t i = offsets->count; i-- > 0 && status == HDX_OK;)
        status = try_unit(&self, offsets->items[i], err);
    hdx_buffer_free(&self.name);
    return status == HDX_OK ? deal(reader->env, targets, units, err) : status;
}

void hdx_unit_free(const hdx_env *env, hdx_unit *unit)
{
    hdx_vec_free(env, &unit->frames);
    hdx_vec_free(env, &unit->sources);
    hdx_functions_free(env, &unit->functions);
    hdx_free(env, unit->missing);
    unit->missing = NULL;
}

void hdx_units_free(const hdx_env *env, hdx_units *units)
{
    for (size_t i = 0; i < units->list.count; i++)
        hdx_unit_free(env, &units->list.items[i]);
    hdx_vec_free(env, &units->list);
}
