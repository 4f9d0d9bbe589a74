#include "heap/merge/late_names.h"

#include "heap/collect/remap.h"
#include "heap/model/unnamed.h"
#include "heap/recording/recording.h"

#include <stdlib.h>

/* The unnamed functions become the places of a recording again. */
typedef struct naming {
    const hdx_catalog *catalog;
    hdx_recording recording;
    hdx_set guids;
    hdx_u32_vec place_of_guid; /* HDX_NO_ID for one that stands for places in several modules */
    hdx_buffer module;
} naming;

bool hdx_may_name_late(const hdx_binaries *binaries, const hdx_catalog *catalog)
{
    return (binaries->list.count || binaries->debug_dirs->count) && hdx_has_unnamed(catalog);
}

static hdx_status add_module(naming *self, const hdx_symbol *symbol, uint32_t *id, hdx_error *err)
{
    const char *hex = hdx_catalog_string(self->catalog, symbol->build_id);
    const char *path = hdx_catalog_string(self->catalog, symbol->file);
    hdx_module_entry entry = {.build_id_length = HDX_MIN(strlen(hex) / 2, sizeof entry.build_id)};
    for (size_t i = 0; i < entry.build_id_length; i++)
        entry.build_id[i] = (uint8_t)strtoul((char[]){hex[2 * i], hex[2 * i + 1], 0}, NULL, 16);
    self->module.size = 0;
    hdx_put_bytes(&self->module, &entry, sizeof entry);
    hdx_put_bytes(&self->module, path, strlen(path) + 1);
    HDX_TRY(hdx_buffer_check(&self->module, err));
    return hdx_set_add(self->recording.env, &self->recording.modules, self->module.data,
                       self->module.size, id, err);
}

static hdx_status list_places(naming *self, hdx_error *err)
{
    const hdx_env *env = self->recording.env;
    for (uint32_t i = 0; i < hdx_set_count(&self->catalog->symbols); i++) {
        const hdx_symbol *symbol = &hdx_set_array(&self->catalog->symbols, hdx_symbol)[i];
        hdx_address address;
        uint32_t module, place, id;
        if (!hdx_catalog_string(self->catalog, symbol->build_id)[0] ||
            !hdx_is_unnamed(self->catalog, symbol, &address.address))
            continue;
        HDX_TRY(add_module(self, symbol, &module, err));
        address.module = module + 1;
        HDX_TRY(hdx_set_add(env, &self->recording.places, &address, sizeof address, &place, err));
        HDX_TRY(hdx_set_add(env, &self->guids, &symbol->guid, sizeof symbol->guid, &id, err));
        if (id == self->place_of_guid.count)
            HDX_TRY(hdx_vec_push(env, &self->place_of_guid, place, err));
        else if (symbol[-1].build_id != symbol->build_id)
            self->place_of_guid.items[id] = HDX_NO_ID;
    }
    return HDX_OK;
}

static hdx_status name_and_remap(naming *self, hdx_source *input, const hdx_binaries *binaries,
                                 hdx_part *part, hdx_error *err)
{
    const uint32_t frames = hdx_set_count(&self->catalog->frames);
    uint32_t *replacements = hdx_new_array(self->recording.env, uint32_t,
                                           (size_t)frames + hdx_set_count(&self->recording.places));
    if (!replacements)
        return hdx_fail_memory(err);
    uint32_t *chains = replacements + frames;
    const hdx_recording_lookup lookup = {binaries, binaries->debug_dirs->count != 0, NULL};
    hdx_catalog *named = hdx_part_catalog(part);
    hdx_frame_owners owners = {0};
    hdx_status status =
        hdx_recording_symbolize(&self->recording, &lookup, named, &owners, chains, err);
    if (status == HDX_OK)
        status = hdx_frame_owners_finish(&owners, named, false, err);
    hdx_frame_owners_free(named->env, &owners);
    for (uint32_t i = 0; i < frames; i++) {
        const uint64_t guid = hdx_catalog_frame(self->catalog, i).function;
        const uint32_t id = hdx_set_find(&self->guids, &guid, sizeof guid);
        const uint32_t place = id == HDX_NO_ID ? id : self->place_of_guid.items[id];
        replacements[i] = place == HDX_NO_ID ? place : chains[place];
    }
    if (status == HDX_OK)
        status = hdx_remap(input, replacements, part, err);
    hdx_free(self->recording.env, replacements);
    return status;
}

hdx_status hdx_name_late(hdx_source *input, const hdx_binaries *binaries, hdx_part *part,
                         hdx_error *err)
{
    const hdx_env *env = hdx_part_catalog(part)->env;
    naming self = {.catalog = input->catalog, .recording.env = env, .module.env = env};
    hdx_status status = list_places(&self, err);
    if (status == HDX_OK)
        status = name_and_remap(&self, input, binaries, part, err);
    hdx_recording_free(&self.recording);
    hdx_set_free(env, &self.guids);
    hdx_vec_free(env, &self.place_of_guid);
    hdx_buffer_free(&self.module);
    return status;
}
