#include "heap/model/contests.h"

#include "heap/model/namesakes.h"

typedef struct hdx_meaning {
    uint32_t row;    /* one of the input's with Origin 0, or HDX_NO_ID */
    uint32_t symbol; /* what the input means, or HDX_NO_ID */
    bool has_rows, is_unknown;
} meaning;

typedef struct hdx_origin {
    uint32_t first_row;
    bool was_replaced, is_used;
} origin_facts;

void hdx_contests_free(hdx_contests *contests)
{
    const hdx_env *env = contests->catalog->env;
    hdx_set_free(env, &contests->places);
    hdx_set_free(env, &contests->guids);
    hdx_vec_free(env, &contests->first_places);
    hdx_vec_free(env, &contests->next_place);
    hdx_vec_free(env, &contests->place_of_frame);
    hdx_vec_free(env, &contests->meanings);
    hdx_set_free(env, &contests->origins);
    hdx_vec_free(env, &contests->of_origin);
    hdx_vec_free(env, &contests->next_row);
    hdx_set_free(env, &contests->kept_rows);
    hdx_vec_free(env, &contests->frames);
}

static hdx_namesake row_at(const hdx_contests *self, uint32_t id)
{
    return hdx_set_array(&self->catalog->namesakes, hdx_namesake)[id];
}

static hdx_frame_key place_of(hdx_namesake row)
{
    return (hdx_frame_key){row.function, row.line_offset, row.column, 0};
}

static uint32_t find_place(const hdx_contests *self, hdx_frame_key place)
{
    return hdx_set_find(&self->places, &place, sizeof place);
}

static bool names_a_function(hdx_namesake row)
{
    return row.origin != HDX_ORIGIN_OF_OTHER_FILES && !hdx_is_disclaimer(&row);
}

static bool differs(const hdx_contests *self, hdx_namesake row, uint32_t file, uint32_t line)
{
    return hdx_are_namesakes(hdx_catalog_string(self->catalog, row.file), row.line,
                             hdx_catalog_string(self->catalog, file), line);
}

static hdx_status find_origin(hdx_contests *self, uint64_t origin, uint32_t *id, hdx_error *err)
{
    const hdx_env *env = self->catalog->env;
    HDX_TRY(hdx_set_add(env, &self->origins, &origin, sizeof origin, id, err));
    return *id < self->of_origin.count
               ? HDX_OK
               : hdx_vec_push(env, &self->of_origin, (origin_facts){.first_row = HDX_NO_ID}, err);
}

static hdx_status list_new_rows(hdx_contests *self, hdx_error *err)
{
    while (self->next_row.count < hdx_set_count(&self->catalog->namesakes)) {
        const uint32_t row = (uint32_t)self->next_row.count;
        uint32_t id;
        HDX_TRY(find_origin(self, row_at(self, row).origin, &id, err));
        HDX_TRY(hdx_vec_push(self->catalog->env, &self->next_row,
                             self->of_origin.items[id].first_row, err));
        self->of_origin.items[id].first_row = row;
    }
    return HDX_OK;
}

static hdx_status add_place(hdx_contests *self, hdx_frame_key place, hdx_error *err)
{
    const hdx_env *env = self->catalog->env;
    uint32_t id, function;
    HDX_TRY(hdx_set_add(env, &self->places, &place, sizeof place, &id, err));
    if (id < self->next_place.count)
        return HDX_OK;
    HDX_TRY(hdx_set_add(env, &self->guids, &place.function, sizeof place.function, &function, err));
    if (function == self->first_places.count)
        HDX_TRY(hdx_vec_push(env, &self->first_places, HDX_NO_ID, err));
    HDX_TRY(hdx_vec_push(env, &self->next_place, self->first_places.items[function], err));
    self->first_places.items[function] = id;
    return HDX_OK;
}

/* `first_rows` gets one with Origin 0 for each of `plain`, the places that have any. */
static hdx_status find_places(hdx_contests *self, hdx_set *plain, hdx_u32_vec *first_rows,
                              hdx_error *err)
{
    const hdx_env *env = self->catalog->env;
    const uint32_t count = hdx_set_count(&self->catalog->namesakes);
    for (uint32_t i = 0, id; i < count; i++) {
        const hdx_frame_key place = place_of(row_at(self, i));
        if (row_at(self, i).origin || !names_a_function(row_at(self, i)))
            continue;
        HDX_TRY(hdx_set_add(env, plain, &place, sizeof place, &id, err));
        if (id == first_rows->count)
            HDX_TRY(hdx_vec_push(env, first_rows, i, err));
    }
    for (uint32_t i = 0; i < count && first_rows->count; i++) {
        const hdx_namesake row = row_at(self, i);
        const hdx_frame_key place = place_of(row);
        const uint32_t id = hdx_set_find(plain, &place, sizeof place);
        if (id == HDX_NO_ID || !names_a_function(row) ||
            !(row.origin || differs(self, row_at(self, first_rows->items[id]), row.file, row.line)))
            continue;
        HDX_TRY(add_place(self, place, err));
    }
    return HDX_OK;
}

hdx_status hdx_contests_find(hdx_contests *contests, hdx_error *err)
{
    const hdx_catalog *catalog = contests->catalog;
    hdx_set plain = {0};
    hdx_u32_vec first_rows = {0};
    const hdx_status status = find_places(contests, &plain, &first_rows, err);
    hdx_set_free(catalog->env, &plain);
    hdx_vec_free(catalog->env, &first_rows);
    if (status != HDX_OK || !hdx_has_contests(contests))
        return status;
    for (uint32_t id = 0; id < hdx_set_count(&catalog->frames); id++) {
        const hdx_frame frame = hdx_catalog_frame(catalog, id);
        const hdx_frame_key place = {frame.function, frame.line_offset, frame.column, 0};
        HDX_TRY(hdx_vec_push(catalog->env, &contests->place_of_frame, find_place(contests, place),
                             err));
    }
    HDX_TRY(
        hdx_vec_reserve(catalog->env, &contests->meanings, hdx_set_count(&contests->places), err));
    return list_new_rows(contests, err);
}

static void read_row(hdx_contests *self, uint32_t id)
{
    const hdx_namesake row = row_at(self, id);
    const uint32_t place = find_place(self, place_of(row));
    if (place == HDX_NO_ID || row.origin == HDX_ORIGIN_OF_OTHER_FILES)
        return;
    meaning *it = &self->meanings.items[place];
    it->has_rows = true;
    if (row.origin || hdx_is_disclaimer(&row))
        return;
    it->is_unknown |=
        it->row != HDX_NO_ID && differs(self, row_at(self, it->row), row.file, row.line);
    it->row = id;
}

/* An order of descriptions by their contents, to choose among the builds of one function. */
static bool precedes(const hdx_catalog *catalog, uint32_t first, uint32_t second)
{
    const hdx_symbol *a = hdx_catalog_symbol(catalog, first);
    const hdx_symbol *b = hdx_catalog_symbol(catalog, second);
    const int order =
        strcmp(hdx_catalog_string(catalog, a->file), hdx_catalog_string(catalog, b->file));
    return order ? order < 0 : a->line < b->line;
}

/* Without any row, a frame means its function only if the input has no other of that name. */
static void offer(const hdx_contests *self, meaning *it, uint32_t id)
{
    const hdx_symbol *symbol = hdx_catalog_symbol(self->catalog, id);
    if (it->has_rows &&
        (it->row == HDX_NO_ID || differs(self, row_at(self, it->row), symbol->file, symbol->line)))
        return;
    if (!it->has_rows && it->symbol != HDX_NO_ID)
        it->is_unknown |= hdx_symbols_differ(self->catalog, it->symbol, self->catalog, id);
    if (it->symbol == HDX_NO_ID || precedes(self->catalog, id, it->symbol))
        it->symbol = id;
}

static void read_symbol(hdx_contests *self, uint32_t id)
{
    const hdx_symbol *symbol = hdx_catalog_symbol(self->catalog, id);
    const uint32_t function = hdx_set_find(&self->guids, &symbol->guid, sizeof symbol->guid);
    if (function == HDX_NO_ID || !symbol->line)
        return;
    for (uint32_t place = self->first_places.items[function]; place != HDX_NO_ID;
         place = self->next_place.items[place])
        offer(self, &self->meanings.items[place], id);
}

hdx_status hdx_contests_enter(hdx_contests *contests, const hdx_claims *claims, hdx_error *err)
{
    for (uint32_t place = 0; place < hdx_set_count(&contests->places); place++)
        contests->meanings.items[place] = (meaning){.row = HDX_NO_ID, .symbol = HDX_NO_ID};
    for (size_t i = 0; i < claims->rows.count; i++)
        read_row(contests, claims->rows.items[i]);
    for (size_t i = 0; i < claims->symbols.count; i++)
        read_symbol(contests, claims->symbols.items[i]);
    for (size_t i = 0; i < claims->rows.count; i++) {
        const uint32_t row = claims->rows.items[i];
        const uint32_t place = find_place(contests, place_of(row_at(contests, row)));
        if (place != HDX_NO_ID && contests->meanings.items[place].is_unknown)
            HDX_TRY(hdx_set_add(contests->catalog->env, &contests->kept_rows, &row, sizeof row,
                                NULL, err));
    }
    return HDX_OK;
}

static bool has_row_for(const hdx_contests *self, const origin_facts *origin, uint32_t place)
{
    for (uint32_t row = origin->first_row; row != HDX_NO_ID; row = self->next_row.items[row])
        if (find_place(self, place_of(row_at(self, row))) == place)
            return true;
    return false;
}

/* Notes a frame of a context, if the input knows its function and the context's Origin does not. */
static hdx_status note_frame(hdx_contests *self, const origin_facts *old, uint32_t frame,
                             hdx_error *err)
{
    const uint32_t place = self->place_of_frame.items[frame];
    const meaning *it = place == HDX_NO_ID ? NULL : &self->meanings.items[place];
    if (!it || it->is_unknown || it->symbol == HDX_NO_ID || (old && has_row_for(self, old, place)))
        return HDX_OK;
    for (size_t i = 0; i < self->frames.count; i++)
        if (self->frames.items[i] == frame)
            return HDX_OK;
    return hdx_vec_push(self->catalog->env, &self->frames, frame, err);
}

static uint32_t symbol_of(const hdx_contests *self, uint32_t frame)
{
    return self->meanings.items[self->place_of_frame.items[frame]].symbol;
}

/* Gives `origin` the rows from `old_row` on, and those of the frames at hand. */
static hdx_status add_rows(hdx_contests *self, uint64_t origin, uint32_t old_row, hdx_error *err)
{
    hdx_catalog *catalog = self->catalog;
    for (; old_row != HDX_NO_ID; old_row = self->next_row.items[old_row]) {
        hdx_namesake row = row_at(self, old_row);
        row.origin = origin;
        HDX_TRY(hdx_set_add(catalog->env, &catalog->namesakes, &row, sizeof row, NULL, err));
    }
    for (size_t i = 0; i < self->frames.count; i++)
        HDX_TRY(hdx_namesakes_add_row(catalog, origin, self->frames.items[i],
                                      symbol_of(self, self->frames.items[i]), err));
    return list_new_rows(self, err);
}

hdx_status hdx_contests_decide(hdx_contests *contests, const uint32_t *chains, size_t count,
                               uint64_t *origin, hdx_error *err)
{
    const hdx_catalog *catalog = contests->catalog;
    uint32_t id;
    HDX_TRY(find_origin(contests, *origin, &id, err));
    origin_facts *old = *origin ? &contests->of_origin.items[id] : NULL;
    contests->frames.count = 0;
    for (size_t i = 0; i < count; i++) {
        const hdx_chain chain = chains[i] < hdx_set_count(&catalog->chains)
                                    ? hdx_catalog_chain(catalog, chains[i])
                                    : (hdx_chain){0};
        for (size_t k = 0; k < chain.length; k++)
            HDX_TRY(note_frame(contests, old, chain.frames[k], err));
    }
    const uint32_t old_row = old ? old->first_row : HDX_NO_ID;
    contests->of_origin.items[id].was_replaced |= contests->frames.count != 0;
    for (size_t i = 0; i < contests->frames.count; i++)
        *origin += hdx_origin_of_frame(catalog, contests->frames.items[i],
                                       symbol_of(contests, contests->frames.items[i]));
    HDX_TRY(find_origin(contests, *origin, &id, err));
    contests->of_origin.items[id].is_used = true;
    const bool is_new = contests->of_origin.items[id].first_row == HDX_NO_ID;
    return is_new && contests->frames.count ? add_rows(contests, *origin, old_row, err) : HDX_OK;
}

static bool is_outdated(const hdx_contests *self, uint32_t id)
{
    const hdx_namesake row = row_at(self, id);
    if (!names_a_function(row))
        return false;
    if (row.origin == 0)
        return find_place(self, place_of(row)) != HDX_NO_ID &&
               hdx_set_find(&self->kept_rows, &id, sizeof id) == HDX_NO_ID;
    const origin_facts *origin =
        &self->of_origin.items[hdx_set_find(&self->origins, &row.origin, sizeof row.origin)];
    return origin->was_replaced && !origin->is_used;
}

hdx_status hdx_contests_end(hdx_contests *contests, hdx_error *err)
{
    hdx_catalog *catalog = contests->catalog;
    hdx_set rows = {0};
    hdx_status status = HDX_OK;
    for (uint32_t id = 0; id < hdx_set_count(&catalog->namesakes) && status == HDX_OK; id++) {
        const hdx_namesake row = row_at(contests, id);
        if (!is_outdated(contests, id))
            status = hdx_set_add(catalog->env, &rows, &row, sizeof row, NULL, err);
    }
    hdx_set_free(catalog->env, &catalog->namesakes);
    catalog->namesakes = rows;
    return status;
}

hdx_status hdx_contests_give_up(hdx_contests *contests, hdx_error *err)
{
    hdx_catalog *catalog = contests->catalog;
    for (uint32_t id = 0; id < contests->next_row.count; id++) {
        hdx_namesake row = row_at(contests, id);
        if (!names_a_function(row) || find_place(contests, place_of(row)) == HDX_NO_ID)
            continue;
        row.origin = 0;
        HDX_TRY(hdx_set_add(catalog->env, &catalog->namesakes, &row, sizeof row, NULL, err));
    }
    return HDX_OK;
}
