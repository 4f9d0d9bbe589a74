#include "binary/units.h"

#include "binary/split.h"

typedef struct tour {
    hdx_unit_visitor visit;
    void *context;
    hdx_debug_info info;
    hdx_dwarf_reader reader;
} tour;

static hdx_status visit_unit(tour *self, uint64_t offset, hdx_error *err)
{
    hdx_dwarf_reader *reader = &self->reader;
    hdx_dwarf_file split = {0};
    hdx_dwarf_unit *unit;
    hdx_status status = hdx_dwarf_open_unit(reader, &reader->main, offset, &unit, err);
    if (status == HDX_OK && hdx_dwarf_is_skeleton(unit))
        status = hdx_find_split_unit(&self->info, reader, unit, &split, &unit, err);
    if (status == HDX_OK) {
        hdx_dwarf_walk walk;
        hdx_dwarf_walk_open(unit, &walk);
        status = self->visit(self->context, reader, &walk, err);
        hdx_dwarf_walk_close(&walk);
    }
    hdx_dwarf_close_units(reader);
    hdx_dwarf_file_close(reader->env, &split);
    return status == HDX_NOT_FOUND ? HDX_ERR_SYMBOLS : status;
}

static hdx_status visit_all(tour *self, const hdx_env *env, hdx_error *err)
{
    hdx_dwarf_reader *reader = &self->reader;
    HDX_TRY(hdx_debug_info_unpack(&self->info, err));
    HDX_TRY(hdx_dwarf_reader_open(env, &self->info.main, &self->info.shared, reader, err));
    HDX_TRY(hdx_dwarf_list_units(&reader->main, err));
    for (size_t i = 0; i < reader->main.unit_offsets.count; i++) {
        HDX_TRY(hdx_check_cancelled(env, err));
        HDX_TRY(visit_unit(self, reader->main.unit_offsets.items[i], err));
    }
    return HDX_OK;
}

hdx_status hdx_visit_units(const hdx_binaries *binaries, const hdx_binary *binary,
                           hdx_unit_visitor visit, void *context, hdx_error *err)
{
    tour self = {.visit = visit, .context = context};
    hdx_status status = hdx_debug_info_open(binaries, binary, &self.info, err);
    if (status == HDX_OK)
        status = visit_all(&self, binaries->env, err);
    hdx_dwarf_reader_close(&self.reader);
    hdx_debug_info_close(&self.info);
    return status;
}
