#include "binary/dwarf/reader.h"
#include "binary/locate.h"
#include "heap/symbolize/source_files.h"
#include "heap/symbolize/symbolize.h"

typedef struct listing {
    hdx_debug_info info;
    hdx_dwarf_reader reader;
    hdx_source_files files;
    hdx_u64_vec *addresses;
} listing;

static hdx_status list_rows(listing *self, const hdx_env *env, hdx_error *err)
{
    hdx_dwarf_cache *main = &self->reader.main;
    HDX_TRY(hdx_debug_info_unpack(&self->info, err));
    HDX_TRY(hdx_dwarf_reader_open(env, &self->info.main, &self->info.shared, &self->reader, err));
    HDX_TRY(hdx_dwarf_list_units(main, err));
    for (size_t i = 0; i < main->unit_offsets.count; i++) {
        hdx_dwarf_unit *unit;
        HDX_TRY(hdx_check_cancelled(env, err));
        hdx_source_files_close(&self->files);
        hdx_dwarf_close_units(&self->reader);
        HDX_TRY(hdx_dwarf_open_unit(&self->reader, main, main->unit_offsets.items[i], &unit, err));
        /* Units of types share the line table of a unit that has code. */
        if (!hdx_dwarf_has(&unit->root, HDX_AT_LOW_PC) &&
            !hdx_dwarf_has(&unit->root, HDX_AT_RANGES))
            continue;
        HDX_TRY(hdx_source_files_open(unit, &self->files, err));
        HDX_TRY(hdx_source_files_list_rows(&self->files, self->info.binary, self->addresses, err));
    }
    return HDX_OK;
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
        status = list_rows(&self, binaries->env, err);
    hdx_source_files_close(&self.files);
    hdx_dwarf_reader_close(&self.reader);
    hdx_debug_info_close(&self.info);
    sort_distinct(addresses);
    return status == HDX_NOT_FOUND ? HDX_ERR_SYMBOLS : status;
}
