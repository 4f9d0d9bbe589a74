#include "heap/model/namesakes.h"

#include <xxhash.h>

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

bool hdx_symbols_differ(const hdx_catalog *catalog, uint32_t id, const hdx_catalog *other,
                        uint32_t other_id)
{
    const hdx_symbol *a = hdx_catalog_symbol(catalog, id), *b = hdx_catalog_symbol(other, other_id);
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
        const hdx_symbol *symbol = hdx_catalog_symbol(self->catalog, i);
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
        const uint64_t guid = hdx_catalog_symbol(catalog, i)->guid;
        uint32_t id = has(guids, guid) ? HDX_NO_ID : first_of(known, guid);
        while (id != HDX_NO_ID && !hdx_symbols_differ(catalog, i, known->catalog, id))
            id = known->next.items[id];
        if (id != HDX_NO_ID)
            HDX_TRY(hdx_set_add(catalog->env, guids, &guid, sizeof guid, NULL, err));
    }
    return HDX_OK;
}

static hdx_frame place_of(const hdx_namesake *row)
{
    return (hdx_frame){row->function, row->line_offset, row->column, false};
}

static hdx_namesake row_of(uint64_t origin, hdx_frame at, const hdx_symbol *of)
{
    return (hdx_namesake){origin,       at.function, at.line_offset, at.column,
                          of->build_id, of->name,    of->file,       of->line};
}

hdx_status hdx_namesakes_add_row(hdx_catalog *catalog, uint64_t origin, uint32_t frame,
                                 uint32_t symbol, hdx_error *err)
{
    const hdx_namesake row =
        row_of(origin, hdx_catalog_frame(catalog, frame), hdx_catalog_symbol(catalog, symbol));
    return hdx_set_add(catalog->env, &catalog->namesakes, &row, sizeof row, NULL, err);
}

uint64_t hdx_origin_of_frame(const hdx_catalog *catalog, uint32_t frame, uint32_t symbol)
{
    const hdx_frame at = hdx_catalog_frame(catalog, frame);
    const hdx_symbol *of = hdx_catalog_symbol(catalog, symbol);
    const char *file = hdx_catalog_string(catalog, of->file);
    const uint64_t facts[] = {at.function, at.line_offset, at.column, of->line};
    return XXH3_64bits_withSeed(file, strlen(file), XXH3_64bits(facts, sizeof facts));
}

hdx_status hdx_note_file_of_frame(hdx_catalog *catalog, uint32_t frame, uint32_t symbol,
                                  const char *path, hdx_error *err)
{
    hdx_namesake row = row_of(HDX_ORIGIN_OF_OTHER_FILES, hdx_catalog_frame(catalog, frame),
                              hdx_catalog_symbol(catalog, symbol));
    if (!path[0] || strcmp(file_name(path), file_name(hdx_catalog_string(catalog, row.file))) == 0)
        return HDX_OK;
    HDX_TRY(hdx_catalog_add_string(catalog, path, &row.file, err));
    return hdx_set_add(catalog->env, &catalog->namesakes, &row, sizeof row, NULL, err);
}

hdx_status hdx_namesakes_list(const hdx_catalog *catalog, hdx_set *guids, hdx_error *err)
{
    directory known = {.catalog = catalog};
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

static uint32_t frame_at(const hdx_catalog *catalog, hdx_frame place, bool is_inline)
{
    const hdx_frame_key key = {place.function, place.line_offset, place.column, is_inline};
    return hdx_set_find(&catalog->frames, &key, sizeof key);
}

/* Fills `described` for the frames that it lacks. */
static hdx_status note_described(hdx_catalog *catalog, const directory *own, hdx_error *err)
{
    const size_t first = catalog->described.count;
    for (uint32_t id = (uint32_t)first; id < hdx_set_count(&catalog->frames); id++)
        HDX_TRY(hdx_vec_push(catalog->env, &catalog->described,
                             has(&own->guids, hdx_catalog_frame(catalog, id).function), err));
    for (uint32_t i = 0; i < hdx_set_count(&catalog->namesakes) && first == 0; i++) {
        const hdx_namesake *row = &hdx_set_array(&catalog->namesakes, hdx_namesake)[i];
        for (int is_inline = 0; is_inline <= 1 && hdx_is_disclaimer(row); is_inline++) {
            const uint32_t id = frame_at(catalog, place_of(row), is_inline);
            if (id != HDX_NO_ID)
                catalog->described.items[id] = false;
        }
    }
    return HDX_OK;
}

static hdx_status examine(side *self, hdx_set *all_shared, hdx_error *err)
{
    hdx_catalog *catalog = self->catalog;
    HDX_TRY(fill_directory(&self->own, err));
    HDX_TRY(find_shared(catalog, &self->own, &self->shared, err));
    for (uint32_t i = 0; i < hdx_set_count(&self->shared); i++)
        HDX_TRY(hdx_set_add(catalog->env, all_shared, &hdx_set_array(&self->shared, uint64_t)[i],
                            sizeof(uint64_t), NULL, err));
    return note_described(catalog, &self->own, err);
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
            HDX_TRY(hdx_namesakes_add_row(catalog, 0, frame, first_of(&self->own, guid), err));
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

/* An Origin stands for a file and a line, so its rows hold only for the builds that have those. */
static bool holds_for(const hdx_catalog *catalog, const hdx_namesake *row, const hdx_symbol *of)
{
    if (row->origin)
        return row->origin != HDX_ORIGIN_OF_OTHER_FILES && row->file == of->file &&
               row->line == of->line;
    return !hdx_are_namesakes(hdx_catalog_string(catalog, row->file), row->line,
                              hdx_catalog_string(catalog, of->file), of->line);
}

static hdx_status add_other_builds(hdx_catalog *catalog, const directory *own, hdx_error *err)
{
    for (uint32_t i = 0; i < hdx_set_count(&catalog->namesakes); i++) {
        const hdx_namesake row = hdx_set_array(&catalog->namesakes, hdx_namesake)[i];
        for (uint32_t id = first_of(own, row.function); id != HDX_NO_ID; id = own->next.items[id]) {
            const hdx_symbol *of = hdx_catalog_symbol(catalog, id);
            const hdx_namesake more = row_of(row.origin, place_of(&row), of);
            if (holds_for(catalog, &row, of))
                HDX_TRY(
                    hdx_set_add(catalog->env, &catalog->namesakes, &more, sizeof more, NULL, err));
        }
    }
    return HDX_OK;
}

static hdx_status drop_disclaimers(hdx_catalog *catalog, hdx_error *err)
{
    hdx_set old = catalog->namesakes;
    catalog->namesakes = (hdx_set){0};
    hdx_status status = HDX_OK;
    for (uint32_t i = 0; i < hdx_set_count(&old) && status == HDX_OK; i++) {
        const hdx_namesake *row = &hdx_set_array(&old, hdx_namesake)[i];
        if (!hdx_is_disclaimer(row))
            status = hdx_set_add(catalog->env, &catalog->namesakes, row, sizeof *row, NULL, err);
    }
    hdx_set_free(catalog->env, &old);
    return status;
}

static hdx_status add_disclaimers(hdx_catalog *catalog, const directory *own, hdx_error *err)
{
    for (uint32_t frame = 0; frame < catalog->described.count; frame++) {
        if (catalog->described.items[frame])
            continue;
        const hdx_frame at = hdx_catalog_frame(catalog, frame);
        const uint32_t twin = frame_at(catalog, at, !at.is_inline);
        if (twin != HDX_NO_ID && catalog->described.items[twin])
            continue;
        for (uint32_t id = first_of(own, at.function); id != HDX_NO_ID; id = own->next.items[id]) {
            hdx_namesake row = row_of(0, at, hdx_catalog_symbol(catalog, id));
            row.line = 0;
            HDX_TRY(hdx_set_add(catalog->env, &catalog->namesakes, &row, sizeof row, NULL, err));
        }
    }
    return HDX_OK;
}

static hdx_status complete(hdx_catalog *catalog, directory *own, hdx_error *err)
{
    HDX_TRY(fill_directory(own, err));
    HDX_TRY(note_described(catalog, own, err));
    HDX_TRY(drop_disclaimers(catalog, err));
    HDX_TRY(add_other_builds(catalog, own, err));
    return add_disclaimers(catalog, own, err);
}

hdx_status hdx_namesakes_complete(hdx_catalog *catalog, hdx_error *err)
{
    const size_t count = catalog->described.count;
    directory own = {.catalog = catalog};
    hdx_status status = HDX_OK;
    if (hdx_set_count(&catalog->namesakes) ||
        (count && memchr(catalog->described.items, false, count)))
        status = complete(catalog, &own, err);
    free_directory(&own);
    hdx_vec_free(catalog->env, &catalog->described);
    return status;
}
