#include "report/heap/likeness.h"

typedef struct hdx_instance {
    uint32_t number; /* among those of its look, from 1 */
    uint32_t column;
    bool has_other_column;
} instance;

void hdx_likeness_free(hdx_likeness *likeness)
{
    const hdx_env *env = likeness->text.env;
    hdx_buffer_free(&likeness->text);
    hdx_set_free(env, &likeness->looks);
    hdx_vec_free(env, &likeness->functions);
    hdx_set_free(env, &likeness->instances);
    hdx_vec_free(env, &likeness->of_instance);
}

static void spell_look(hdx_buffer *text, const hdx_place *place)
{
    text->size = 0;
    hdx_put_bytes(text, place->label, strlen(place->label) + 1);
    hdx_put_location(text, place);
}

hdx_status hdx_likeness_note(hdx_likeness *likeness, const hdx_place *place, hdx_error *err)
{
    hdx_buffer *text = &likeness->text;
    const hdx_env *env = text->env;
    uint32_t look, id;
    spell_look(text, place);
    HDX_TRY(hdx_buffer_check(text, err));
    HDX_TRY(hdx_set_add(env, &likeness->looks, text->data, text->size, &look, err));
    if (look == likeness->functions.count)
        HDX_TRY(hdx_vec_push(env, &likeness->functions, 0, err));
    const uint64_t key[] = {look, place->frame.function, place->mark};
    HDX_TRY(hdx_set_add(env, &likeness->instances, key, sizeof key, &id, err));
    if (id == likeness->of_instance.count) {
        const instance fresh = {++likeness->functions.items[look], place->frame.column, false};
        HDX_TRY(hdx_vec_push(env, &likeness->of_instance, fresh, err));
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
    if (id == HDX_NO_ID)
        return;
    const instance *it = &likeness->of_instance.items[id];
    place->number = likeness->functions.items[look] > 1 ? it->number : 0;
    place->shows_column = it->has_other_column;
}
