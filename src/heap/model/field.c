#include "heap/model/field.h"

const char *hdx_field_name(hdx_field field)
{
    return (size_t)field <= HDX_LAST_FIELD ? hdx_fields[field].name : NULL;
}
