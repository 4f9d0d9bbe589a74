#include "symbolize/sources.h"
#include "symbolize/symbolize.h"

#include <dwarf.h>

typedef struct listing {
    hdx_debug_info info;
    hdx_dwarf_view view;
    hdx_sources sources;
    hdx_u64_vec *addresses;
} listing;

static hdx_status list_rows(void *context, hdx_error *err)
{
    listing *self = context;
    hdx_dwarf_view *view = &self->view;
    HDX_TRY(hdx_debug_info_load(&self->info, err));
    HDX_TRY(hdx_dwarf_open(&self->info, view, err));
    for (size_t i = 0; i < view->main.roots.count; i++) {
        Dwarf_Die root;
        HDX_TRY(hdx_check_cancelled(view->env, err));
        hdx_dwarf_trim(view);
        if (!hdx_dwarf_entry(view, view->main.dwarf, view->main.roots.items[i], &root))
            break;
        /* Units of types share the line table of a unit that has code. */
        if (!dwarf_hasattr(&root, DW_AT_low_pc) && !dwarf_hasattr(&root, DW_AT_ranges))
            continue;
        HDX_TRY(hdx_sources_open(view, root.cu, &self->sources, err));
        HDX_TRY(hdx_sources_list_rows(&self->sources, self->addresses, err));
    }
    return hdx_dwarf_check(view, err);
}

static void sort_distinct(hdx_u64_vec *values)
{
    hdx_vec_sort(values, hdx_compare_u64);
    size_t kept = 0;
    for (size_t i = 0; i < values->count; i++)
        if (kept == 0 || values->items[i] != values->items[kept - 1])
            values->items[kept++] = values->items[i];
    values->count = kept;
}

hdx_status hdx_list_line_addresses(const hdx_binaries *binaries, const hdx_binary *binary,
                                   hdx_u64_vec *addresses, hdx_error *err)
{
    listing self = {.addresses = addresses};
    hdx_status status = hdx_debug_info_open(binaries, binary, &self.info, err);
    if (status == HDX_OK)
        status = hdx_dwarf_guard(list_rows, &self, err);
    hdx_sources_close(&self.sources);
    hdx_dwarf_close(&self.view);
    hdx_debug_info_close(&self.info);
    sort_distinct(addresses);
    return status == HDX_NOT_FOUND ? HDX_ERR_SYMBOLS : status;
}
