#include "heap/model/unnamed.h"

#include <stdlib.h>

#define LARGE_SHARE 0.1

bool hdx_is_unnamed(const hdx_catalog *catalog, const hdx_symbol *symbol, uint64_t *address)
{
    if (symbol->line)
        return false;
    const char *name = hdx_catalog_string(catalog, symbol->name);
    const char *path = hdx_catalog_string(catalog, symbol->file), *slash = strrchr(path, '/');
    const char *module = slash ? slash + 1 : path;
    const size_t length = strlen(module);
    if (!length || strncmp(name, module, length) != 0 || strncmp(name + length, "+0x", 3) != 0)
        return false;
    char *end;
    *address = strtoull(name + length + 1, &end, 16);
    return !*end;
}

bool hdx_has_unnamed(const hdx_catalog *catalog)
{
    uint64_t address;
    for (uint32_t i = 0; i < hdx_set_count(&catalog->symbols); i++)
        if (hdx_is_unnamed(catalog, &hdx_set_array(&catalog->symbols, hdx_symbol)[i], &address))
            return true;
    return false;
}

hdx_status hdx_unnamed_open(hdx_unnamed *self, const hdx_catalog *catalog, hdx_error *err)
{
    const hdx_env *env = catalog->env;
    *self = (hdx_unnamed){.catalog = catalog};
    for (uint32_t i = 0; i < hdx_set_count(&catalog->symbols); i++) {
        const hdx_symbol *symbol = &hdx_set_array(&catalog->symbols, hdx_symbol)[i];
        uint64_t address;
        uint32_t module, id;
        if (!hdx_is_unnamed(catalog, symbol, &address))
            continue;
        HDX_TRY(hdx_set_add(env, &self->modules, &symbol->file, sizeof symbol->file, &module, err));
        if (module == self->module_bytes.count)
            HDX_TRY(hdx_vec_push(env, &self->module_bytes, 0, err));
        HDX_TRY(hdx_set_add(env, &self->guids, &symbol->guid, sizeof symbol->guid, &id, err));
        if (id == self->module_of_guid.count)
            HDX_TRY(hdx_vec_push(env, &self->module_of_guid, module, err));
    }
    return HDX_OK;
}

void hdx_unnamed_close(hdx_unnamed *self)
{
    if (!self->catalog)
        return;
    const hdx_env *env = self->catalog->env;
    hdx_set_free(env, &self->guids);
    hdx_vec_free(env, &self->module_of_guid);
    hdx_set_free(env, &self->modules);
    hdx_vec_free(env, &self->module_bytes);
    *self = (hdx_unnamed){0};
}

void hdx_unnamed_count(hdx_unnamed *self, uint32_t frame, uint64_t bytes)
{
    self->bytes = hdx_saturating_add(self->bytes, bytes);
    if (frame == HDX_NO_ID)
        return;
    const uint64_t guid = hdx_catalog_frame(self->catalog, frame).function;
    const uint32_t id = hdx_set_find(&self->guids, &guid, sizeof guid);
    if (id == HDX_NO_ID)
        return;
    uint64_t *sum = &self->module_bytes.items[self->module_of_guid.items[id]];
    *sum = hdx_saturating_add(*sum, bytes);
}

void hdx_unnamed_warn(const hdx_unnamed *self, const hdx_env *env, const char *profile)
{
    for (size_t i = 0; i < self->module_bytes.count && self->bytes; i++) {
        const double share = (double)self->module_bytes.items[i] / (double)self->bytes;
        if (share >= LARGE_SHARE)
            hdx_warn(
                env, profile,
                "a report or a merge names them, given a copy with symbols and the same build "
                "id by hdx_inputs_add_binary(), or its debug file by hdx_inputs_add_debug_dir()",
                "%.0f%% of the bytes come from functions without names in %s, which needs "
                "debug info",
                100 * share,
                hdx_catalog_string(self->catalog, hdx_set_array(&self->modules, uint32_t)[i]));
    }
}
