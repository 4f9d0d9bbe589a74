#include "symbolize/units.h"

#include "symbolize/split.h"

#include <dwarf.h>

static bool is_runtime(hdx_dwarf_view *view, Dwarf_Die *root)
{
    return strstr(hdx_dwarf_text(view, root, DW_AT_name), "compiler-rt/lib/") != NULL;
}

static bool load_root(hdx_dwarf_view *view, size_t number, Dwarf_Die *root)
{
    hdx_dwarf_trim(view);
    return hdx_dwarf_entry(view, view->main.dwarf, view->main.roots.items[number], root);
}

static bool may_have_code(hdx_dwarf_view *view, size_t number)
{
    Dwarf_Die root;
    uint8_t type = 0;
    if (dwarf_offdie(view->main.dwarf, view->main.roots.items[number], &root))
        (void)dwarf_cu_info(root.cu, NULL, &type, NULL, NULL, NULL, NULL, NULL);
    return type != DW_UT_type && type != DW_UT_split_type;
}

/* Where several units describe one copy of an inline function, LLVM takes the first: it goes last
   here. */
static hdx_status claim_targets(hdx_dwarf_view *view, hdx_targets targets, hdx_units *units,
                                hdx_error *err)
{
    for (size_t number = view->main.roots.count; number-- > 0;) {
        Dwarf_Die root;
        if (!may_have_code(view, number))
            continue;
        if (!load_root(view, number, &root))
            break;
        (void)hdx_targets_claim(targets, view, &root, (uint32_t)number);
        units->has_program_unit = units->has_program_unit || !is_runtime(view, &root);
    }
    return hdx_dwarf_check(view, err);
}

static hdx_status add_unit(hdx_dwarf_view *view, hdx_targets targets, hdx_units *units,
                           hdx_error *err)
{
    Dwarf_Die root;
    if (!load_root(view, targets.items[0].owner, &root))
        return hdx_dwarf_check(view, err);
    const hdx_unit unit = {
        .root = dwarf_dieoffset(&root),
        .targets = targets,
        .size = hdx_dwarf_unit_size(view, &root),
        .split_file_size = hdx_is_skeleton(&root) ? hdx_split_file_size(view, &root) : 0,
        .is_runtime = is_runtime(view, &root),
        .catalog.env = view->env,
    };
    HDX_TRY(hdx_dwarf_check(view, err));
    return hdx_vec_push(view->env, &units->list, unit, err);
}

static int compare_targets(const void *left, const void *right)
{
    const hdx_target *a = left, *b = right;
    const int order = HDX_ORDER(a->owner, b->owner);
    return order ? order : HDX_ORDER(a->address, b->address);
}

hdx_status hdx_units_find(hdx_dwarf_view *view, hdx_targets targets, hdx_units *units,
                          hdx_error *err)
{
    *units = (hdx_units){.total = view->main.roots.count + view->alt.roots.count};
    HDX_TRY(claim_targets(view, targets, units, err));
    hdx_vec_sort(&targets, compare_targets);
    for (size_t first = 0, end = 0; first < targets.count; first = end) {
        const uint32_t owner = targets.items[first].owner;
        while (end < targets.count && targets.items[end].owner == owner)
            end++;
        if (owner != HDX_NO_ID)
            HDX_TRY(add_unit(view, (hdx_targets){&targets.items[first], end - first}, units, err));
    }
    return HDX_OK;
}

void hdx_units_free(const hdx_env *env, hdx_units *units)
{
    for (size_t i = 0; i < units->list.count; i++) {
        hdx_catalog_free(&units->list.items[i].catalog);
        hdx_free(env, units->list.items[i].missing);
    }
    hdx_vec_free(env, &units->list);
}
