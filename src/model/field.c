#include "model/field.h"

const char *hdx_field_name(hdx_field field)
{
    return (size_t)field <= HDX_LAST_FIELD ? hdx_fields[field].name : NULL;
}

hdx_field hdx_field_named(hdx_bytes name)
{
    uint32_t mask = HDX_FIELDS_ALL;
    hdx_field field;
    while ((field = hdx_take_field(&mask))) {
        const char *known = hdx_fields[field].name;
        if (strlen(known) == name.size && memcmp(known, name.data, name.size) == 0)
            break;
    }
    return field;
}
