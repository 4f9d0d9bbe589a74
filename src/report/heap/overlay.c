#include "report/heap/overlay.h"

#include "heap/model/namesakes.h"

typedef struct detour {
    uint64_t origin, chain;
} detour;

typedef struct builder {
    hdx_overlay *overlay;
    hdx_names *names;
    const hdx_env *env;
    hdx_set places;     /* the frames that any Origin has a row for, as if not inline */
    hdx_u32_vec chains; /* those that have one */
    hdx_set twins;      /* a frame, and an entry of the names */
    uint32_t first_twin;
    hdx_set new_chains;
    uint32_t first_chain;
    hdx_u32_vec frames; /* of the chain at hand */
} builder;

void hdx_overlay_free(hdx_overlay *overlay)
{
    const hdx_env *env = overlay->catalog.env;
    if (!env)
        return;
    hdx_set_free(env, &overlay->catalog.frames);
    hdx_set_free(env, &overlay->catalog.chains);
    hdx_set_free(env, &overlay->detours);
    hdx_vec_free(env, &overlay->chain_of_detour);
}

static hdx_status append_all(const hdx_env *env, hdx_set *set, const hdx_set *from, hdx_error *err)
{
    for (uint32_t i = 0; i < hdx_set_count(from); i++) {
        const hdx_bytes member = hdx_set_member(from, i);
        HDX_TRY(hdx_set_append(env, set, member.data, member.size, NULL, err));
    }
    return HDX_OK;
}

static hdx_status take_over(hdx_overlay *overlay, hdx_names *names, hdx_error *err)
{
    const hdx_catalog *old = names->catalog;
    if (old == &overlay->catalog)
        return HDX_OK;
    overlay->catalog = *old;
    overlay->catalog.frames = overlay->catalog.chains = (hdx_set){0};
    HDX_TRY(append_all(old->env, &overlay->catalog.frames, &old->frames, err));
    HDX_TRY(append_all(old->env, &overlay->catalog.chains, &old->chains, err));
    names->catalog = &overlay->catalog;
    return HDX_OK;
}

static hdx_status add_frame(hdx_overlay *overlay, hdx_names *names, hdx_frame frame, uint32_t entry,
                            hdx_error *err)
{
    const hdx_frame_key key = {frame.function, frame.line_offset, frame.column, frame.is_inline};
    HDX_TRY(hdx_set_append(overlay->catalog.env, &overlay->catalog.frames, &key, sizeof key, NULL,
                           err));
    return hdx_vec_push(overlay->catalog.env, &names->of_frame, entry, err);
}

static hdx_frame_key place_of_row(const hdx_namesake *row)
{
    return (hdx_frame_key){row->function, row->line_offset, row->column, 0};
}

static hdx_frame_key place_of_frame(const hdx_catalog *catalog, uint32_t id)
{
    const hdx_frame frame = hdx_catalog_frame(catalog, id);
    return (hdx_frame_key){frame.function, frame.line_offset, frame.column, 0};
}

static hdx_status find_chains(builder *self, const hdx_namesake *row, const hdx_namesake *end,
                              hdx_error *err)
{
    const hdx_catalog *catalog = self->names->catalog;
    for (; row < end; row++) {
        const hdx_frame_key place = place_of_row(row);
        HDX_TRY(hdx_set_add(self->env, &self->places, &place, sizeof place, NULL, err));
    }
    for (uint32_t id = 0; id < hdx_set_count(&catalog->chains); id++) {
        const hdx_chain chain = hdx_catalog_chain(catalog, id);
        bool has_one = false;
        for (size_t i = 0; i < chain.length && !has_one; i++) {
            const hdx_frame_key place = place_of_frame(catalog, chain.frames[i]);
            has_one = hdx_set_find(&self->places, &place, sizeof place) != HDX_NO_ID;
        }
        if (has_one)
            HDX_TRY(hdx_vec_push(self->env, &self->chains, id, err));
    }
    return HDX_OK;
}

/* Replaces `*frame` if the rows of one Origin agree on its function. */
static hdx_status find_twin(builder *self, const hdx_namesake *row, const hdx_namesake *end,
                            uint32_t *frame, hdx_error *err)
{
    const hdx_catalog *catalog = &self->overlay->catalog;
    const hdx_frame_key place = place_of_frame(catalog, *frame);
    uint32_t twin[] = {*frame, HDX_NO_ID}, entry, id;
    for (; row < end; row++) {
        const hdx_frame_key other = place_of_row(row);
        if (memcmp(&other, &place, sizeof place) != 0)
            continue;
        HDX_TRY(hdx_names_find_namesake(self->names, catalog, row, &entry, err));
        if (twin[1] != HDX_NO_ID && twin[1] != entry)
            return HDX_OK;
        twin[1] = entry;
    }
    if (twin[1] == HDX_NO_ID)
        return HDX_OK;
    HDX_TRY(hdx_set_add(self->env, &self->twins, twin, sizeof twin, &id, err));
    *frame = self->first_twin + id;
    if (*frame < hdx_set_count(&catalog->frames))
        return HDX_OK;
    return add_frame(self->overlay, self->names, hdx_catalog_frame(catalog, twin[0]), twin[1], err);
}

static hdx_status add_detour(builder *self, const hdx_namesake *row, const hdx_namesake *end,
                             uint32_t old, hdx_error *err)
{
    hdx_overlay *overlay = self->overlay;
    const hdx_chain chain = hdx_catalog_chain(&overlay->catalog, old);
    const size_t size = chain.length * sizeof *chain.frames;
    HDX_TRY(hdx_vec_reserve(self->env, &self->frames, chain.length, err));
    memcpy(self->frames.items, chain.frames, size);
    for (size_t i = 0; i < chain.length; i++)
        HDX_TRY(find_twin(self, row, end, &self->frames.items[i], err));
    if (memcmp(self->frames.items, chain.frames, size) == 0)
        return HDX_OK;
    uint32_t id;
    const detour key = {row->origin, old};
    HDX_TRY(hdx_set_add(self->env, &self->new_chains, self->frames.items, size, &id, err));
    HDX_TRY(hdx_set_add(self->env, &overlay->detours, &key, sizeof key, NULL, err));
    return hdx_vec_push(self->env, &overlay->chain_of_detour, self->first_chain + id, err);
}

static hdx_status add_origins(builder *self, const hdx_namesake *row, const hdx_namesake *end,
                              hdx_error *err)
{
    HDX_TRY(find_chains(self, row, end, err));
    HDX_TRY(take_over(self->overlay, self->names, err));
    for (const hdx_namesake *next = row; row < end; row = next) {
        while (next < end && next->origin == row->origin)
            next++;
        HDX_TRY(hdx_check_cancelled(self->env, err));
        for (size_t i = 0; i < self->chains.count; i++)
            HDX_TRY(add_detour(self, row, next, self->chains.items[i], err));
    }
    return append_all(self->env, &self->overlay->catalog.chains, &self->new_chains, err);
}

hdx_status hdx_overlay_add_origins(hdx_overlay *overlay, hdx_names *names, hdx_error *err)
{
    const hdx_catalog *catalog = names->catalog;
    const hdx_namesake *rows = hdx_set_array(&catalog->namesakes, hdx_namesake);
    uint32_t first = 0, count = hdx_set_count(&catalog->namesakes);
    while (count > 0 && rows[count - 1].origin == HDX_ORIGIN_OF_OTHER_FILES)
        count--;
    while (first < count && !rows[first].origin)
        first++;
    if (first == count)
        return HDX_OK;
    builder self = {.overlay = overlay,
                    .names = names,
                    .env = catalog->env,
                    .first_twin = hdx_set_count(&catalog->frames),
                    .first_chain = hdx_set_count(&catalog->chains)};
    const hdx_status status = add_origins(&self, rows + first, rows + count, err);
    hdx_set_free(self.env, &self.places);
    hdx_vec_free(self.env, &self.chains);
    hdx_set_free(self.env, &self.twins);
    hdx_set_free(self.env, &self.new_chains);
    hdx_vec_free(self.env, &self.frames);
    return status;
}

uint32_t hdx_overlay_chain(const hdx_overlay *overlay, uint64_t origin, uint32_t chain)
{
    const detour key = {origin, chain};
    const uint32_t id = hdx_set_find(&overlay->detours, &key, sizeof key);
    return id == HDX_NO_ID ? chain : overlay->chain_of_detour.items[id];
}

/* `room` is for the entry here of each of the other's, and then for the frames of a chain. */
static hdx_status add_profile(hdx_overlay *overlay, hdx_names *names, const hdx_names *other,
                              hdx_u32_vec *room, hdx_error *err)
{
    const hdx_env *env = overlay->catalog.env;
    const uint32_t first_frame = hdx_set_count(&overlay->catalog.frames);
    HDX_TRY(hdx_vec_reserve(env, room, other->list.count, err));
    for (size_t i = 0; i < other->list.count; i++)
        HDX_TRY(hdx_names_adopt(names, other, &other->list.items[i], &room->items[i], err));
    for (uint32_t i = 0; i < other->of_frame.count; i++)
        HDX_TRY(add_frame(overlay, names, hdx_catalog_frame(other->catalog, i),
                          room->items[other->of_frame.items[i]], err));
    for (uint32_t id = 0; id < hdx_set_count(&other->catalog->chains); id++) {
        const hdx_chain chain = hdx_catalog_chain(other->catalog, id);
        HDX_TRY(hdx_vec_reserve(env, room, chain.length + 1, err));
        for (size_t i = 0; i < chain.length; i++)
            room->items[i] = first_frame + chain.frames[i];
        HDX_TRY(hdx_set_append(env, &overlay->catalog.chains, room->items,
                               chain.length * sizeof *room->items, NULL, err));
    }
    return HDX_OK;
}

hdx_status hdx_overlay_add_profile(hdx_overlay *overlay, hdx_names *names, const hdx_names *other,
                                   uint32_t *first_chain, hdx_error *err)
{
    HDX_TRY(take_over(overlay, names, err));
    *first_chain = hdx_set_count(&overlay->catalog.chains);
    hdx_u32_vec room = {0};
    const hdx_status status = add_profile(overlay, names, other, &room, err);
    hdx_vec_free(overlay->catalog.env, &room);
    return status;
}
