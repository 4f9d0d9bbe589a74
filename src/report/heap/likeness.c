#include "report/heap/likeness.h"

typedef struct hdx_instance {
    uint32_t column;
    bool has_other_column;
} instance;

void hdx_likeness_free(hdx_likeness *likeness)
{
    const hdx_env *env = likeness->text.env;
    hdx_buffer_free(&likeness->text);
    hdx_set_free(env, &likeness->families);
    hdx_vec_free(env, &likeness->family_sizes);
    hdx_set_free(env, &likeness->functions);
    hdx_vec_free(env, &likeness->numbers);
    hdx_set_free(env, &likeness->looks);
    hdx_vec_free(env, &likeness->look_sizes);
    hdx_set_free(env, &likeness->instances);
    hdx_vec_free(env, &likeness->of_instance);
}

static void spell_look(hdx_buffer *text, const hdx_place *place)
{
    text->size = 0;
    hdx_put_bytes(text, place->label, strlen(place->label) + 1);
    hdx_put_location(text, place);
}

/* Finds or adds the look of a place among `looks`, each of which has a size. */
static hdx_status add_look(hdx_buffer *text, const hdx_place *place, hdx_set *looks,
                           hdx_u32_vec *sizes, uint32_t *look, hdx_error *err)
{
    spell_look(text, place);
    HDX_TRY(hdx_buffer_check(text, err));
    HDX_TRY(hdx_set_add(text->env, looks, text->data, text->size, look, err));
    return *look < sizes->count ? HDX_OK : hdx_vec_push(text->env, sizes, 0, err);
}

hdx_status hdx_likeness_number(hdx_likeness *likeness, const hdx_names *names, hdx_error *err)
{
    const hdx_env *env = likeness->text.env;
    for (size_t i = 0; i < names->list.count; i++) {
        hdx_place place = hdx_place_of_name(names, &names->list.items[i]);
        const uint64_t key[] = {place.frame.function, place.mark};
        uint32_t id, family;
        HDX_TRY(hdx_set_add(env, &likeness->functions, key, sizeof key, &id, err));
        if (id < likeness->numbers.count)
            continue;
        place.line = 0;
        HDX_TRY(add_look(&likeness->text, &place, &likeness->families, &likeness->family_sizes,
                         &family, err));
        const uint32_t number = ++likeness->family_sizes.items[family];
        HDX_TRY(hdx_vec_push(env, &likeness->numbers, number, err));
    }
    return HDX_OK;
}

hdx_status hdx_likeness_note(hdx_likeness *likeness, const hdx_place *place, hdx_error *err)
{
    const hdx_env *env = likeness->text.env;
    uint32_t look, id;
    HDX_TRY(add_look(&likeness->text, place, &likeness->looks, &likeness->look_sizes, &look, err));
    const uint64_t key[] = {look, place->frame.function, place->mark};
    HDX_TRY(hdx_set_add(env, &likeness->instances, key, sizeof key, &id, err));
    if (id == likeness->of_instance.count) {
        likeness->look_sizes.items[look]++;
        HDX_TRY(hdx_vec_push(env, &likeness->of_instance, (instance){.column = place->frame.column},
                             err));
    }
    instance *it = &likeness->of_instance.items[id];
    it->has_other_column |= it->column != place->frame.column;
    return HDX_OK;
}

/* The room for the look of a noted place is there already. */
void hdx_likeness_tell_apart(hdx_likeness *likeness, hdx_place *place)
{
    spell_look(&likeness->text, place);
    const uint32_t look = hdx_set_find(&likeness->looks, likeness->text.data, likeness->text.size);
    const uint64_t key[] = {look, place->frame.function, place->mark};
    const uint32_t id = hdx_set_find(&likeness->instances, key, sizeof key);
    const uint32_t function = hdx_set_find(&likeness->functions, key + 1, 2 * sizeof *key);
    if (id == HDX_NO_ID || function == HDX_NO_ID)
        return;
    place->number = likeness->look_sizes.items[look] > 1 ? likeness->numbers.items[function] : 0;
    place->shows_column = likeness->of_instance.items[id].has_other_column;
}
