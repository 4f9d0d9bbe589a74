#include "heap/model/frame_owners.h"

#include "heap/model/namesakes.h"

typedef struct owner {
    uint32_t place, frame;
} owner;

void hdx_frame_owners_free(const hdx_env *env, hdx_frame_owners *self)
{
    hdx_vec_free(env, &self->first_symbols);
    hdx_set_free(env, &self->others);
    hdx_vec_free(env, &self->other_symbols);
    hdx_set_free(env, &self->contested);
    hdx_vec_free(env, &self->scratch);
}

hdx_status hdx_frame_owners_add(hdx_frame_owners *self, const hdx_catalog *catalog, uint32_t place,
                                uint32_t frame, uint32_t symbol, hdx_error *err)
{
    if (!hdx_catalog_symbol(catalog, symbol)->line)
        return HDX_OK;
    while (self->first_symbols.count <= frame)
        HDX_TRY(hdx_vec_push(catalog->env, &self->first_symbols, HDX_NO_ID, err));
    uint32_t *first = &self->first_symbols.items[frame], id;
    if (*first == HDX_NO_ID)
        *first = symbol;
    if (*first == symbol || !hdx_symbols_differ(catalog, *first, catalog, symbol))
        return HDX_OK;
    const owner other = {place, frame};
    HDX_TRY(hdx_set_add(catalog->env, &self->others, &other, sizeof other, &id, err));
    return id < self->other_symbols.count
               ? HDX_OK
               : hdx_vec_push(catalog->env, &self->other_symbols, symbol, err);
}

static bool is_contested(const hdx_frame_owners *self, uint32_t frame)
{
    return hdx_set_find(&self->contested, &frame, sizeof frame) != HDX_NO_ID;
}

static hdx_status add_plain_rows(hdx_frame_owners *self, hdx_catalog *catalog, const hdx_set *guids,
                                 bool gives_origins, hdx_error *err)
{
    for (uint32_t i = 0; i < hdx_set_count(&self->others); i++) {
        const uint32_t frame = hdx_set_array(&self->others, owner)[i].frame;
        HDX_TRY(gives_origins
                    ? hdx_set_add(catalog->env, &self->contested, &frame, sizeof frame, NULL, err)
                    : hdx_namesakes_add_row(catalog, 0, frame, self->other_symbols.items[i], err));
    }
    for (uint32_t frame = 0; frame < self->first_symbols.count; frame++) {
        const uint32_t symbol = self->first_symbols.items[frame];
        if (symbol != HDX_NO_ID &&
            hdx_set_find(guids, &hdx_catalog_symbol(catalog, symbol)->guid, sizeof(uint64_t)) !=
                HDX_NO_ID &&
            !is_contested(self, frame))
            HDX_TRY(hdx_namesakes_add_row(catalog, 0, frame, symbol, err));
    }
    return HDX_OK;
}

hdx_status hdx_frame_owners_finish(hdx_frame_owners *self, hdx_catalog *catalog, bool gives_origins,
                                   hdx_error *err)
{
    hdx_set guids = {0};
    hdx_status status = hdx_namesakes_list(catalog, &guids, err);
    if (status == HDX_OK && hdx_set_count(&guids))
        status = add_plain_rows(self, catalog, &guids, gives_origins, err);
    hdx_set_free(catalog->env, &guids);
    return status;
}

/* Adds the contested frames of a place to `scratch`, each above its function there. */
static hdx_status note_contested(hdx_frame_owners *self, const hdx_catalog *catalog, uint32_t place,
                                 hdx_chain chain, hdx_error *err)
{
    for (size_t i = 0; i < chain.length; i++) {
        const owner key = {place, chain.frames[i]};
        if (!is_contested(self, key.frame))
            continue;
        const uint32_t other = hdx_set_find(&self->others, &key, sizeof key);
        const uint64_t pair =
            (uint64_t)key.frame << 32 | (other == HDX_NO_ID ? self->first_symbols.items[key.frame]
                                                            : self->other_symbols.items[other]);
        size_t at = 0;
        while (at < self->scratch.count && self->scratch.items[at] != pair)
            at++;
        if (at == self->scratch.count)
            HDX_TRY(hdx_vec_push(catalog->env, &self->scratch, pair, err));
    }
    return HDX_OK;
}

hdx_status hdx_frame_owners_origin(hdx_frame_owners *self, hdx_catalog *catalog,
                                   const uint32_t *chains, const uint32_t *places, size_t count,
                                   uint64_t *origin, hdx_error *err)
{
    *origin = self->scratch.count = 0;
    for (size_t i = 0; i < count && hdx_frame_owners_need_origins(self); i++)
        if (chains[places[i]] < hdx_set_count(&catalog->chains))
            HDX_TRY(note_contested(self, catalog, places[i],
                                   hdx_catalog_chain(catalog, chains[places[i]]), err));
    for (size_t i = 0; i < self->scratch.count; i++) {
        const uint64_t pair = self->scratch.items[i];
        *origin += hdx_origin_of_frame(catalog, (uint32_t)(pair >> 32), (uint32_t)pair);
    }
    for (size_t i = 0; i < self->scratch.count; i++) {
        const uint64_t pair = self->scratch.items[i];
        HDX_TRY(
            hdx_namesakes_add_row(catalog, *origin, (uint32_t)(pair >> 32), (uint32_t)pair, err));
    }
    return HDX_OK;
}
