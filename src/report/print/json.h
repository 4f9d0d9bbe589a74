/* Writes JSON into a buffer, which remembers any failure. A `key` is NULL for an item of an array
   and for the document itself. Text must be printable: see report/print/text.h. */
#pragma once

#include "report/print/report.h"

typedef struct hdx_json {
    struct yajl_gen_t *generator;
    hdx_buffer *out;
    bool is_borrowed;
} hdx_json;

typedef enum hdx_json_style {
    HDX_JSON_INDENTED,
    HDX_JSON_COMPACT,
    HDX_JSON_IN_HTML /* compact, and without a < that could end a script element */
} hdx_json_style;

/* Opens the document's object, with the members that every report has. If the report has a
   document already, the members go into the object that is open there. */
void hdx_json_begin(hdx_json *json, hdx_report *report, const char *name, hdx_json_style style);
void hdx_json_end(hdx_json *json);

void hdx_json_object(hdx_json *json, const char *key);
void hdx_json_end_object(hdx_json *json);
void hdx_json_array(hdx_json *json, const char *key);
void hdx_json_end_array(hdx_json *json);

void hdx_json_null(hdx_json *json, const char *key);
void hdx_json_bool(hdx_json *json, const char *key, bool value);
void hdx_json_integer(hdx_json *json, const char *key, uint64_t value);
void hdx_json_real(hdx_json *json, const char *key, double value);

/* Empty text is null. */
void hdx_json_text(hdx_json *json, const char *key, const char *text);

void hdx_json_integer_or_null(hdx_json *json, const char *key, bool is_known, uint64_t value);
