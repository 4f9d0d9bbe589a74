#include "report/heap/disambiguator.h"

typedef struct hdx_instance {
    uint32_t column;
    bool has_other_column;
} instance;

void hdx_disambiguator_free(hdx_disambiguator *disambiguator)
{
    const hdx_env *env = disambiguator->text.env;
    hdx_buffer_free(&disambiguator->text);
    hdx_set_free(env, &disambiguator->families);
    hdx_vec_free(env, &disambiguator->family_sizes);
    hdx_set_free(env, &disambiguator->functions);
    hdx_vec_free(env, &disambiguator->numbers);
    hdx_set_free(env, &disambiguator->looks);
    hdx_vec_free(env, &disambiguator->look_sizes);
    hdx_set_free(env, &disambiguator->instances);
    hdx_vec_free(env, &disambiguator->of_instance);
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

hdx_status hdx_disambiguator_number(hdx_disambiguator *disambiguator, const hdx_names *names,
                                    hdx_error *err)
{
    const hdx_env *env = disambiguator->text.env;
    for (size_t i = 0; i < names->list.count; i++) {
        hdx_place place = hdx_place_of_name(names, &names->list.items[i]);
        const uint64_t key[] = {place.frame.function, place.mark};
        uint32_t id, family;
        HDX_TRY(hdx_set_add(env, &disambiguator->functions, key, sizeof key, &id, err));
        if (id < disambiguator->numbers.count)
            continue;
        place.line = 0;
        HDX_TRY(add_look(&disambiguator->text, &place, &disambiguator->families,
                         &disambiguator->family_sizes, &family, err));
        const uint32_t number = ++disambiguator->family_sizes.items[family];
        HDX_TRY(hdx_vec_push(env, &disambiguator->numbers, number, err));
    }
    return HDX_OK;
}

hdx_status hdx_disambiguator_note(hdx_disambiguator *disambiguator, const hdx_place *place,
                                  hdx_error *err)
{
    const hdx_env *env = disambiguator->text.env;
    uint32_t look, id;
    HDX_TRY(add_look(&disambiguator->text, place, &disambiguator->looks, &disambiguator->look_sizes,
                     &look, err));
    const uint64_t key[] = {look, place->frame.function, place->mark};
    HDX_TRY(hdx_set_add(env, &disambiguator->instances, key, sizeof key, &id, err));
    if (id == disambiguator->of_instance.count) {
        disambiguator->look_sizes.items[look]++;
        HDX_TRY(hdx_vec_push(env, &disambiguator->of_instance,
                             (instance){.column = place->frame.column}, err));
    }
    instance *it = &disambiguator->of_instance.items[id];
    it->has_other_column |= it->column != place->frame.column;
    return HDX_OK;
}

/* The room for the look of a noted place is there already. */
void hdx_disambiguator_tell_apart(hdx_disambiguator *disambiguator, hdx_place *place)
{
    spell_look(&disambiguator->text, place);
    const uint32_t look =
        hdx_set_find(&disambiguator->looks, disambiguator->text.data, disambiguator->text.size);
    const uint64_t key[] = {look, place->frame.function, place->mark};
    const uint32_t id = hdx_set_find(&disambiguator->instances, key, sizeof key);
    const uint32_t function = hdx_set_find(&disambiguator->functions, key + 1, 2 * sizeof *key);
    if (id == HDX_NO_ID || function == HDX_NO_ID)
        return;
    place->number =
        disambiguator->look_sizes.items[look] > 1 ? disambiguator->numbers.items[function] : 0;
    place->shows_column = disambiguator->of_instance.items[id].has_other_column;
}
