/* Spells out the places of report/heap/names.h. */
#include "report/heap/names.h"

hdx_place hdx_place_of_name(const hdx_names *names, const hdx_name *name)
{
    return (hdx_place){.frame.function = name->guid,
                       .label = hdx_names_text(names, name->label),
                       .symbol = hdx_names_text(names, name->symbol),
                       .file = hdx_names_text(names, name->file),
                       .line = name->line,
                       .mark = name->mark,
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
    const uint32_t other = hdx_names_other_file(names, place.frame);
    if (other != HDX_NO_ID) {
        place.file = hdx_names_text(names, names->other_files.items[other].file);
        place.line = names->other_files.items[other].line;
    }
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
