#include "report/print/json.h"

#include <math.h>
#include <yajl/yajl_gen.h>

enum {
    SCHEMA_VERSION = 1
};

static void print(void *context, const char *text, size_t size)
{
    hdx_put_bytes(context, text, size);
}

static void print_in_html(void *context, const char *text, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        if (text[i] == '<')
            hdx_put_text(context, "\\u003c");
        else
            hdx_put_u8(context, (uint8_t)text[i]);
    }
}

static void put_string(hdx_json *json, const char *text)
{
    (void)yajl_gen_string(json->generator, (const unsigned char *)text, strlen(text));
}

/* Writes the key, if any, and tells whether a value can follow. yajl fails only on calls that are
   out of order, so its statuses say nothing at run time. */
static bool put_key(hdx_json *json, const char *key)
{
    if (json->generator && key)
        put_string(json, key);
    return json->generator != NULL;
}

static void put_token(hdx_json *json, const char *key, yajl_gen_status (*generate)(yajl_gen))
{
    if (put_key(json, key))
        (void)generate(json->generator);
}

static void put_number(hdx_json *json, const char *key, hdx_phrase number)
{
    if (put_key(json, key))
        (void)yajl_gen_number(json->generator, number.text, strlen(number.text));
}

void hdx_json_begin(hdx_json *json, hdx_report *report, const char *name, hdx_json_style style)
{
    if (report->document) {
        *json = (hdx_json){report->document->generator, report->out, true};
        return;
    }
    *json = (hdx_json){yajl_gen_alloc(NULL), report->out, false};
    if (!json->generator) {
        json->out->failed = true;
        return;
    }
    const yajl_print_t printer = style == HDX_JSON_IN_HTML ? print_in_html : print;
    (void)yajl_gen_config(json->generator, yajl_gen_print_callback, printer, json->out);
    (void)yajl_gen_config(json->generator, yajl_gen_beautify, style == HDX_JSON_INDENTED);
    (void)yajl_gen_config(json->generator, yajl_gen_indent_string, "  ");
    hdx_json_object(json, NULL);
    hdx_json_text(json, "report", name);
    hdx_json_integer(json, "schema", SCHEMA_VERSION);
}

void hdx_json_end(hdx_json *json)
{
    if (json->generator && !json->is_borrowed) {
        hdx_json_end_object(json);
        yajl_gen_free(json->generator);
    }
    json->generator = NULL;
}

void hdx_json_object(hdx_json *json, const char *key)
{
    put_token(json, key, yajl_gen_map_open);
}

void hdx_json_end_object(hdx_json *json)
{
    put_token(json, NULL, yajl_gen_map_close);
}

void hdx_json_array(hdx_json *json, const char *key)
{
    put_token(json, key, yajl_gen_array_open);
}

void hdx_json_end_array(hdx_json *json)
{
    put_token(json, NULL, yajl_gen_array_close);
}

void hdx_json_null(hdx_json *json, const char *key)
{
    put_token(json, key, yajl_gen_null);
}

void hdx_json_bool(hdx_json *json, const char *key, bool value)
{
    if (put_key(json, key))
        (void)yajl_gen_bool(json->generator, value);
}

void hdx_json_integer(hdx_json *json, const char *key, uint64_t value)
{
    put_number(json, key, hdx_integer_text(value));
}

void hdx_json_real(hdx_json *json, const char *key, double value)
{
    if (isfinite(value))
        put_number(json, key, hdx_real_text(value));
    else
        hdx_json_null(json, key);
}

void hdx_json_text(hdx_json *json, const char *key, const char *text)
{
    if (!text[0])
        hdx_json_null(json, key);
    else if (put_key(json, key))
        put_string(json, text);
}

void hdx_json_integer_or_null(hdx_json *json, const char *key, bool is_known, uint64_t value)
{
    if (is_known)
        hdx_json_integer(json, key, value);
    else
        hdx_json_null(json, key);
}
