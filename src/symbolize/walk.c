#include "symbolize/walk.h"

#include <dwarf.h>

enum {
    MAX_ABBREVIATION_CODE = 1 << 18,
    MAX_ATTRIBUTES = 1 << 10
};

/* Values of fixed size, then one whose size varies. */
typedef struct hdx_step {
    uint32_t fixed_size;
    uint32_t form;
} step;

/* How to get past an entry: by its steps, then `fixed_size` bytes more. */
typedef struct hdx_layout {
    uint32_t first_step;
    uint32_t step_count;
    uint32_t fixed_size;
    bool is_known;
    bool has_children;
    bool has_code;
    bool is_inlined;
} layout;

static hdx_status fail_limit(const hdx_entry_walk *walk, const char *what, int limit,
                             hdx_error *err)
{
    return hdx_fail(err, HDX_ERR_LIMIT, walk->in.name, "its debug info passes the limit of %d %s",
                    limit, what);
}

static hdx_status describe(hdx_entry_walk *walk, Dwarf_Die *entry, layout *found, hdx_error *err)
{
    const int tag = dwarf_tag(entry);
    *found = (layout){.first_step = (uint32_t)walk->steps.count,
                      .is_known = true,
                      .has_children = dwarf_haschildren(entry) > 0,
                      .is_inlined = tag == DW_TAG_inlined_subroutine};
    unsigned name, form;
    for (size_t i = 0; dwarf_getabbrevattr(entry->abbrev, i, &name, &form, NULL) == 0; i++) {
        if (i == MAX_ATTRIBUTES)
            return fail_limit(walk, "attributes in an entry", MAX_ATTRIBUTES, err);
        if (name == DW_AT_low_pc || name == DW_AT_ranges)
            found->has_code = found->is_inlined || tag == DW_TAG_subprogram;
        if (name == DW_AT_decl_line && !dwarf_hasattr(entry, DW_AT_declaration))
            walk->saw_definition_line = true;
        const int size = hdx_form_size(form, walk->encoding);
        if (size != HDX_VARIABLE_SIZE) {
            found->fixed_size += (uint32_t)size;
            continue;
        }
        HDX_TRY(
            hdx_vec_push(walk->view->env, &walk->steps, ((step){found->fixed_size, form}), err));
        found->step_count++;
        found->fixed_size = 0;
    }
    return HDX_OK;
}

/* Learns a layout from the first entry that has it. */
static hdx_status learn(hdx_entry_walk *walk, uint64_t code, uint64_t offset, hdx_error *err)
{
    Dwarf_Die entry;
    hdx_dwarf_trim(walk->view);
    if (!hdx_dwarf_entry(walk->view, walk->dwarf, offset, &entry))
        return hdx_dwarf_check(walk->view, err);
    if (code > MAX_ABBREVIATION_CODE)
        return fail_limit(walk, "abbreviations in a unit", MAX_ABBREVIATION_CODE, err);
    while (walk->layouts.count <= code)
        HDX_TRY(hdx_vec_push(walk->view->env, &walk->layouts, (layout){0}, err));
    return describe(walk, &entry, &walk->layouts.items[code], err);
}

static void skip_values(hdx_entry_walk *walk, const layout *values)
{
    for (uint32_t i = 0; i < values->step_count; i++) {
        const step next = walk->steps.items[values->first_step + i];
        (void)hdx_scan_take(&walk->in, next.fixed_size);
        hdx_skip_form(&walk->in, next.form, walk->encoding);
    }
    (void)hdx_scan_take(&walk->in, values->fixed_size);
}

hdx_status hdx_entry_walk_next(hdx_entry_walk *walk, hdx_code_entry *entry, hdx_error *err)
{
    hdx_scanner *in = &walk->in;
    uint64_t least_depth = walk->depth;
    while (hdx_scan_left(in) > 0) {
        const uint64_t offset = hdx_scan_offset(in) + walk->bias;
        const uint64_t code = hdx_scan_varint(in);
        if (code == 0) {
            walk->depth -= walk->depth > 0;
            least_depth = HDX_MIN(least_depth, walk->depth);
            continue;
        }
        if (code >= walk->layouts.count || !walk->layouts.items[code].is_known)
            HDX_TRY(learn(walk, code, offset, err));
        const layout *values = &walk->layouts.items[code];
        skip_values(walk, values);
        const uint64_t depth = walk->depth;
        walk->depth += values->has_children;
        if (values->has_code && hdx_scan_ok(in)) {
            *entry = (hdx_code_entry){offset, depth, least_depth, values->is_inlined};
            return HDX_OK;
        }
    }
    HDX_TRY(hdx_scan_check(in, ".debug_info", err));
    return HDX_END;
}

hdx_status hdx_entry_walk_open(hdx_dwarf_view *view, Dwarf_Die *root, hdx_entry_walk *walk,
                               hdx_error *err)
{
    *walk = (hdx_entry_walk){.view = view, .dwarf = dwarf_cu_getdwarf(root->cu)};
    hdx_encoding *encoding = &walk->encoding;
    (void)dwarf_cu_info(root->cu, &encoding->version, NULL, NULL, NULL, NULL,
                        &encoding->address_size, &encoding->offset_size);
    const uint64_t start = dwarf_dieoffset(root), size = hdx_dwarf_unit_size(view, root);
    HDX_TRY(hdx_dwarf_check(view, err));

    const hdx_dwarf_file *file = hdx_dwarf_file_of(view, root->cu);
    if (file)
        walk->in = hdx_sections_scan(view->env, file->sections, HDX_DEBUG_INFO, start, size);
    else
        walk->in = hdx_scan_bytes((hdx_bytes){root->addr, size}, view->info->binary->path, start);
    walk->bias = start - hdx_scan_offset(&walk->in);
    return HDX_OK;
}

void hdx_entry_walk_close(hdx_entry_walk *walk)
{
    if (walk->view) {
        hdx_scan_close(&walk->in);
        hdx_vec_free(walk->view->env, &walk->layouts);
        hdx_vec_free(walk->view->env, &walk->steps);
    }
    *walk = (hdx_entry_walk){0};
}
