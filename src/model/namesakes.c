#include "model/namesakes.h"

#include <xxhash.h>

typedef struct sighting {
    uint32_t place, frame;
} sighting;

static const char *file_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

bool hdx_are_namesakes(const char *file, uint32_t line, const char *other_file, uint32_t other_line)
{
    if (!line || !other_line || !file[0] || !other_file[0] || strcmp(file, other_file) == 0)
        return false;
    return line != other_line || strcmp(file_name(file), file_name(other_file)) != 0;
}

static const hdx_symbol *symbol_at(const hdx_catalog *catalog, uint32_t id)
{
    return &hdx_set_array(&catalog->symbols, hdx_symbol)[id];
}

static bool differ(const hdx_catalog *catalog, uint32_t id, const hdx_catalog *other,
                   uint32_t other_id)
{
    const hdx_symbol *a = symbol_at(catalog, id), *b = symbol_at(other, other_id);
    return hdx_are_namesakes(hdx_catalog_string(catalog, a->file), a->line,
                             hdx_catalog_string(other, b->file), b->line);
}

/* A catalog's descriptions that have a line, as a list for each GUID. */
typedef struct directory {
    const hdx_catalog *catalog;
    hdx_set guids;
    hdx_u32_vec first, next; /* by GUID, and by description */
} directory;

static void free_directory(directory *self)
{
    hdx_set_free(self->catalog->env, &self->guids);
    hdx_vec_free(self->catalog->env, &self->first);
    hdx_vec_free(self->catalog->env, &self->next);
}

static hdx_status fill_directory(directory *self, hdx_error *err)
{
    const hdx_env *env = self->catalog->env;
    for (uint32_t i = 0, id; i < hdx_set_count(&self->catalog->symbols); i++) {
        const hdx_symbol *symbol = symbol_at(self->catalog, i);
        HDX_TRY(hdx_vec_push(env, &self->next, HDX_NO_ID, err));
        if (!symbol->line)
            continue;
        HDX_TRY(hdx_set_add(env, &self->guids, &symbol->guid, sizeof symbol->guid, &id, err));
        if (id == self->first.count)
            HDX_TRY(hdx_vec_push(env, &self->first, HDX_NO_ID, err));
        self->next.items[i] = self->first.items[id];
        self->first.items[id] = i;
    }
    return HDX_OK;
}

static uint32_t first_of(const directory *self, uint64_t guid)
{
    const uint32_t id = hdx_set_find(&self->guids, &guid, sizeof guid);
    return id == HDX_NO_ID ? id : self->first.items[id];
}

static bool has(const hdx_set *guids, uint64_t guid)
{
    return hdx_set_find(guids, &guid, sizeof guid) != HDX_NO_ID;
}

/* Adds the GUIDs of which `catalog` describes another function than `known` does. */
static hdx_status find_shared(const hdx_catalog *catalog, const directory *known, hdx_set *guids,
                              hdx_error *err)
{
    for (uint32_t i = 0; i < hdx_set_count(&catalog->symbols); i++) {
        const uint64_t guid = symbol_at(catalog, i)->guid;
        uint32_t id = has(guids, guid) ? HDX_NO_ID : first_of(known, guid);
        while (id != HDX_NO_ID && !differ(catalog, i, known->catalog, id))
            id = known->next.items[id];
        if (id != HDX_NO_ID)
            HDX_TRY(hdx_set_add(catalog->env, guids, &guid, sizeof guid, NULL, err));
    }
    return HDX_OK;
}

static hdx_status add_row(hdx_catalog *catalog, uint64_t origin, uint32_t frame, uint32_t symbol,
                          hdx_error *err)
{
    const hdx_frame at = hdx_catalog_frame(catalog, frame);
    const hdx_symbol *of = symbol_at(catalog, symbol);
    const hdx_namesake row = {origin,       at.function, at.line_offset, at.column,
                              of->build_id, of->name,    of->file,       of->line};
    return hdx_set_add(catalog->env, &catalog->namesakes, &row, sizeof row, NULL, err);
}

static hdx_status list_shared(const hdx_catalog *catalog, const hdx_catalog *other, hdx_set *guids,
                              hdx_error *err)
{
    directory known = {.catalog = other};
    hdx_status status = fill_directory(&known, err);
    if (status == HDX_OK)
        status = find_shared(catalog, &known, guids, err);
    free_directory(&known);
    return status;
}

typedef struct side {
    hdx_catalog *catalog;
    directory own;
    hdx_set shared; /* the GUIDs that it has several functions of */
} side;

static hdx_status examine(side *self, hdx_set *all_shared, hdx_error *err)
{
    hdx_catalog *catalog = self->catalog;
    HDX_TRY(fill_directory(&self->own, err));
    HDX_TRY(find_shared(catalog, &self->own, &self->shared, err));
    for (uint32_t i = 0; i < hdx_set_count(&self->shared); i++)
        HDX_TRY(hdx_set_add(catalog->env, all_shared, &hdx_set_array(&self->shared, uint64_t)[i],
                            sizeof(uint64_t), NULL, err));
    while (catalog->described.count < hdx_set_count(&catalog->frames)) {
        const hdx_frame frame = hdx_catalog_frame(catalog, (uint32_t)catalog->described.count);
        HDX_TRY(hdx_vec_push(catalog->env, &catalog->described,
                             has(&self->own.guids, frame.function), err));
    }
    return HDX_OK;
}

/* Gives rows to the frames of those `guids` that so far stood for one function on this side. */
static hdx_status describe_frames(const side *self, const hdx_set *guids, hdx_error *err)
{
    hdx_catalog *catalog = self->catalog;
    if (hdx_set_count(guids) == hdx_set_count(&self->shared))
        return HDX_OK;
    for (uint32_t frame = 0; frame < hdx_set_count(&catalog->frames); frame++) {
        const uint64_t guid = hdx_catalog_frame(catalog, frame).function;
        if (catalog->described.items[frame] && has(guids, guid) && !has(&self->shared, guid))
            HDX_TRY(add_row(catalog, 0, frame, first_of(&self->own, guid), err));
    }
    return HDX_OK;
}

static hdx_status meet(side sides[2], hdx_set *guids, hdx_error *err)
{
    HDX_TRY(examine(&sides[0], guids, err));
    HDX_TRY(examine(&sides[1], guids, err));
    HDX_TRY(find_shared(sides[0].catalog, &sides[1].own, guids, err));
    HDX_TRY(describe_frames(&sides[0], guids, err));
    return describe_frames(&sides[1], guids, err);
}

hdx_status hdx_namesakes_meet(hdx_catalog *catalog, hdx_catalog *other, hdx_error *err)
{
    if (!hdx_set_count(&catalog->symbols) && !hdx_set_count(&other->symbols))
        return HDX_OK;
    side sides[] = {{.catalog = catalog, .own.catalog = catalog},
                    {.catalog = other, .own.catalog = other}};
    hdx_set guids = {0};
    const hdx_status status = meet(sides, &guids, err);
    hdx_set_free(catalog->env, &guids);
    for (size_t i = 0; i < HDX_COUNT_OF(sides); i++) {
        free_directory(&sides[i].own);
        hdx_set_free(sides[i].catalog->env, &sides[i].shared);
    }
    return status;
}

hdx_status hdx_namesakes_join(hdx_catalog *catalog, const hdx_catalog *other,
                              const uint32_t *frame_ids, hdx_error *err)
{
    while (other->described.count && catalog->described.count < hdx_set_count(&catalog->frames))
        HDX_TRY(hdx_vec_push(catalog->env, &catalog->described, false, err));
    for (size_t i = 0; i < other->described.count; i++)
        catalog->described.items[frame_ids[i]] |= other->described.items[i];
    return HDX_OK;
}

static hdx_status add_other_builds(hdx_catalog *catalog, const directory *own, hdx_error *err)
{
    for (uint32_t i = 0; i < hdx_set_count(&catalog->namesakes); i++) {
        const hdx_namesake row = hdx_set_array(&catalog->namesakes, hdx_namesake)[i];
        for (uint32_t id = row.origin ? HDX_NO_ID : first_of(own, row.function); id != HDX_NO_ID;
             id = own->next.items[id]) {
            const hdx_symbol *of = symbol_at(catalog, id);
            const hdx_namesake more = {0,          row.function, row.line_offset,
                                       row.column, of->build_id, of->name,
                                       of->file,   of->line};
            if (!hdx_are_namesakes(hdx_catalog_string(catalog, row.file), row.line,
                                   hdx_catalog_string(catalog, of->file), of->line))
                HDX_TRY(
                    hdx_set_add(catalog->env, &catalog->namesakes, &more, sizeof more, NULL, err));
        }
    }
    return HDX_OK;
}

hdx_status hdx_namesakes_complete(hdx_catalog *catalog, hdx_error *err)
{
    hdx_vec_free(catalog->env, &catalog->described);
    if (!hdx_set_count(&catalog->namesakes))
        return HDX_OK;
    directory own = {.catalog = catalog};
    hdx_status status = fill_directory(&own, err);
    if (status == HDX_OK)
        status = add_other_builds(catalog, &own, err);
    free_directory(&own);
    return status;
}

void hdx_sightings_free(const hdx_env *env, hdx_sightings *self)
{
    hdx_vec_free(env, &self->first_symbols);
    hdx_set_free(env, &self->others);
    hdx_vec_free(env, &self->other_symbols);
    hdx_set_free(env, &self->contested);
    hdx_vec_free(env, &self->scratch);
}

hdx_status hdx_sightings_add(hdx_sightings *self, const hdx_catalog *catalog, uint32_t place,
                             uint32_t frame, uint32_t symbol, hdx_error *err)
{
    if (!symbol_at(catalog, symbol)->line)
        return HDX_OK;
    while (self->first_symbols.count <= frame)
        HDX_TRY(hdx_vec_push(catalog->env, &self->first_symbols, HDX_NO_ID, err));
    uint32_t *first = &self->first_symbols.items[frame], id;
    if (*first == HDX_NO_ID)
        *first = symbol;
    if (*first == symbol || !differ(catalog, *first, catalog, symbol))
        return HDX_OK;
    const sighting other = {place, frame};
    HDX_TRY(hdx_set_add(catalog->env, &self->others, &other, sizeof other, &id, err));
    return id < self->other_symbols.count
               ? HDX_OK
               : hdx_vec_push(catalog->env, &self->other_symbols, symbol, err);
}

static bool is_contested(const hdx_sightings *self, uint32_t frame)
{
    return hdx_set_find(&self->contested, &frame, sizeof frame) != HDX_NO_ID;
}

static hdx_status add_plain_rows(hdx_sightings *self, hdx_catalog *catalog, const hdx_set *guids,
                                 bool gives_origins, hdx_error *err)
{
    for (uint32_t i = 0; i < hdx_set_count(&self->others); i++) {
        const uint32_t frame = hdx_set_array(&self->others, sighting)[i].frame;
        HDX_TRY(gives_origins
                    ? hdx_set_add(catalog->env, &self->contested, &frame, sizeof frame, NULL, err)
                    : add_row(catalog, 0, frame, self->other_symbols.items[i], err));
    }
    for (uint32_t frame = 0; frame < self->first_symbols.count; frame++) {
        const uint32_t symbol = self->first_symbols.items[frame];
        if (symbol != HDX_NO_ID && has(guids, symbol_at(catalog, symbol)->guid) &&
            !is_contested(self, frame))
            HDX_TRY(add_row(catalog, 0, frame, symbol, err));
    }
    return HDX_OK;
}

hdx_status hdx_sightings_settle(hdx_sightings *self, hdx_catalog *catalog, bool gives_origins,
                                hdx_error *err)
{
    hdx_set guids = {0};
    hdx_status status = list_shared(catalog, catalog, &guids, err);
    if (status == HDX_OK && hdx_set_count(&guids))
        status = add_plain_rows(self, catalog, &guids, gives_origins, err);
    hdx_set_free(catalog->env, &guids);
    return status;
}

/* Adds the contested frames of a place to `scratch`, each above its function there. */
static hdx_status note_contested(hdx_sightings *self, const hdx_catalog *catalog, uint32_t place,
                                 hdx_chain chain, hdx_error *err)
{
    for (size_t i = 0; i < chain.length; i++) {
        const sighting key = {place, chain.frames[i]};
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

/* It depends on contents alone, so that it holds in any merge. */
static uint64_t hash_of(const hdx_catalog *catalog, uint64_t pair)
{
    const hdx_frame frame = hdx_catalog_frame(catalog, (uint32_t)(pair >> 32));
    const hdx_symbol *symbol = symbol_at(catalog, (uint32_t)pair);
    const char *file = hdx_catalog_string(catalog, symbol->file);
    const uint64_t facts[] = {frame.function, frame.line_offset, frame.column, symbol->line};
    return XXH3_64bits_withSeed(file, strlen(file), XXH3_64bits(facts, sizeof facts));
}

hdx_status hdx_sightings_origin(hdx_sightings *self, hdx_catalog *catalog, const uint32_t *chains,
                                const uint32_t *places, size_t count, uint64_t *origin,
                                hdx_error *err)
{
    *origin = self->scratch.count = 0;
    for (size_t i = 0; i < count && hdx_sightings_need_origins(self); i++)
        if (chains[places[i]] < hdx_set_count(&catalog->chains))
            HDX_TRY(note_contested(self, catalog, places[i],
                                   hdx_catalog_chain(catalog, chains[places[i]]), err));
    for (size_t i = 0; i < self->scratch.count; i++)
        *origin += hash_of(catalog, self->scratch.items[i]);
    for (size_t i = 0; i < self->scratch.count; i++) {
        const uint64_t pair = self->scratch.items[i];
        HDX_TRY(add_row(catalog, *origin, (uint32_t)(pair >> 32), (uint32_t)pair, err));
    }
    return HDX_OK;
}
