#include "report/names.h"

#include "report/demangle.h"
#include "report/library.h"
#include "report/text.h"

enum {
    MAX_SHOWN_LENGTH = 16384 /* of a name or a path, in bytes */
};

static hdx_status add_text(hdx_names *names, const char *text, uint32_t *id, hdx_error *err)
{
    return hdx_set_add(names->catalog->env, &names->strings, text, strlen(text) + 1, id, err);
}

static hdx_status add_printable(hdx_names *names, const char *text, uint32_t *id, hdx_error *err)
{
    hdx_buffer printable = {.env = names->catalog->env};
    hdx_put_printable(&printable, text, MAX_SHOWN_LENGTH);
    const char *result = hdx_buffer_text(&printable);
    const hdx_status status =
        printable.failed ? hdx_fail_memory(err) : add_text(names, result, id, err);
    hdx_buffer_free(&printable);
    return status;
}

static hdx_status label(hdx_names *names, hdx_name *name, const char *symbol, hdx_error *err)
{
    hdx_buffer text = {.env = names->catalog->env};
    hdx_demangle_short(&text, symbol);
    name->is_library =
        hdx_is_library_function(hdx_buffer_text(&text), hdx_names_text(names, name->file));
    if (names->are_full)
        hdx_demangle_full(&text, symbol);
    const char *result = hdx_buffer_text(&text);
    const hdx_status status =
        text.failed ? hdx_fail_memory(err) : add_printable(names, result, &name->label, err);
    hdx_buffer_free(&text);
    return status;
}

/* Names a function, if the profile has it and it has no name yet. */
static hdx_status offer(hdx_names *names, const hdx_function *function, hdx_error *err)
{
    const uint32_t id = hdx_set_find(&names->guids, &function->guid, sizeof function->guid);
    if (id == HDX_NO_ID || names->list.items[id].is_known || !function->name[0])
        return HDX_OK;
    hdx_name *name = &names->list.items[id];
    name->is_known = true;
    name->line = function->line;
    names->unknown_count--;
    HDX_TRY(add_printable(names, function->name, &name->symbol, err));
    HDX_TRY(add_printable(names, function->file, &name->file, err));
    return label(names, name, function->name, err);
}

hdx_status hdx_names_learn(hdx_names *names, const hdx_catalog *other, hdx_error *err)
{
    for (uint32_t i = 0; i < hdx_set_count(&other->symbols); i++) {
        const hdx_symbol *symbol = &hdx_set_array(&other->symbols, hdx_symbol)[i];
        const hdx_function function = {.guid = symbol->guid,
                                       .name = hdx_catalog_string(other, symbol->name),
                                       .file = hdx_catalog_string(other, symbol->file),
                                       .line = symbol->line};
        HDX_TRY(hdx_check_cancelled(names->catalog->env, err));
        HDX_TRY(offer(names, &function, err));
    }
    return HDX_OK;
}

hdx_status hdx_names_share(hdx_names *names, const hdx_names *other, hdx_error *err)
{
    for (size_t i = 0; i < other->list.count; i++) {
        const hdx_name *name = &other->list.items[i];
        const hdx_function function = {.guid = name->guid,
                                       .name = hdx_names_text(other, name->symbol),
                                       .file = hdx_names_text(other, name->file),
                                       .line = name->line};
        HDX_TRY(offer(names, &function, err));
    }
    return HDX_OK;
}

static hdx_status list_function(hdx_names *names, uint64_t guid, uint32_t empty, hdx_error *err)
{
    const hdx_env *env = names->catalog->env;
    uint32_t id;
    HDX_TRY(hdx_set_add(env, &names->guids, &guid, sizeof guid, &id, err));
    HDX_TRY(hdx_vec_push(env, &names->of_frame, id, err));
    if (id < names->list.count)
        return HDX_OK;
    hdx_name name = {.guid = guid, .symbol = empty, .file = empty};
    HDX_TRY(add_text(names, hdx_guid_text(guid).text, &name.label, err));
    names->unknown_count++;
    return hdx_vec_push(env, &names->list, name, err);
}

hdx_status hdx_names_init(hdx_names *names, const hdx_catalog *catalog, bool are_full,
                          hdx_error *err)
{
    *names = (hdx_names){.catalog = catalog, .are_full = are_full};
    hdx_set_expect(&names->guids, hdx_order_u64);
    hdx_set_expect(&names->strings, hdx_bytes_compare);
    uint32_t empty;
    HDX_TRY(add_text(names, "", &empty, err));
    for (uint32_t frame = 0; frame < hdx_set_count(&catalog->frames); frame++)
        HDX_TRY(list_function(names, hdx_catalog_frame(catalog, frame).function, empty, err));
    return hdx_names_learn(names, catalog, err);
}

void hdx_names_free(hdx_names *names)
{
    if (!names->catalog)
        return;
    const hdx_env *env = names->catalog->env;
    hdx_set_free(env, &names->guids);
    hdx_vec_free(env, &names->list);
    hdx_vec_free(env, &names->of_frame);
    hdx_set_free(env, &names->strings);
}

hdx_place hdx_place_of_name(const hdx_names *names, const hdx_name *name)
{
    return (hdx_place){.frame.function = name->guid,
                       .label = hdx_names_text(names, name->label),
                       .symbol = hdx_names_text(names, name->symbol),
                       .file = hdx_names_text(names, name->file),
                       .line = name->line,
                       .is_function = true};
}

hdx_place hdx_place_of_function(const hdx_names *names, uint32_t frame)
{
    if (frame == HDX_NO_ID)
        return (hdx_place){.label = "(no stack)", .symbol = "", .file = "", .is_function = true};
    return hdx_place_of_name(names, hdx_name_of_frame(names, frame));
}

hdx_place hdx_place_of_frame(const hdx_names *names, uint32_t frame)
{
    hdx_place place = hdx_place_of_function(names, frame);
    if (frame == HDX_NO_ID)
        return place;
    place.frame = hdx_catalog_frame(names->catalog, frame);
    place.is_function = false;
    if (place.file[0] || place.line)
        place.line += place.frame.line_offset;
    return place;
}

void hdx_put_location(hdx_buffer *out, const hdx_place *place)
{
    const char *slash = strrchr(place->file, '/');
    hdx_put_text(out, slash ? slash + 1 : place->file);
    if (place->line)
        hdx_put_format(out, ":%u", place->line);
    if (place->line && place->shows_column)
        hdx_put_format(out, ":%u", place->frame.column);
    if (!place->line && !place->file[0] && (place->frame.line_offset || place->frame.column))
        hdx_put_format(out, "%+d:%u", (int32_t)place->frame.line_offset, place->frame.column);
}

void hdx_put_label(hdx_buffer *out, const hdx_place *place)
{
    hdx_put_text(out, place->label);
    if (place->number)
        hdx_put_format(out, " #%u", place->number);
}
