#include "heap/yaml/values.h"

#include "base/guid.h"
#include "base/limits.h"

#include <inttypes.h>

static const char *text_of(const hdx_yaml_in *in)
{
    return (const char *)in->event.text.data;
}

static bool is_scalar(const hdx_yaml_in *in)
{
    return in->event.type == YAML_SCALAR_EVENT && strlen(text_of(in)) == in->event.text.size;
}

static bool is_one_of(const hdx_yaml_in *in, const char *const *words)
{
    for (; is_scalar(in) && *words; words++)
        if (strcasecmp(text_of(in), *words) == 0)
            return true;
    return false;
}

static bool is_null(const hdx_yaml_in *in)
{
    static const char *const nulls[] = {"", "~", "null", NULL};
    return in->event.is_plain && is_one_of(in, nulls);
}

static void fail_expecting(hdx_yaml_in *in, const char *what)
{
    const hdx_yaml_event *event = &in->event;
    const char *found = event->type == YAML_SEQUENCE_START_EVENT  ? "a list"
                        : event->type == YAML_MAPPING_START_EVENT ? "a mapping"
                        : !is_scalar(in)                          ? "text with a NUL"
                                                                  : "nothing";
    if (is_scalar(in) && event->text.size)
        hdx_yaml_fail(in, HDX_ERR_CORRUPT, event->place, "expected %s, but found \"%.80s\"", what,
                      text_of(in));
    else
        hdx_yaml_fail(in, HDX_ERR_CORRUPT, event->place, "expected %s, but found %s", what, found);
}

/* Consumes the start of a collection, or a null, and tells whether it was the former. */
static bool begin(hdx_yaml_in *in, yaml_event_type_t start, const char *what)
{
    const bool is_open = in->event.type == start;
    if (!is_open && !is_null(in))
        fail_expecting(in, what);
    hdx_yaml_advance(in);
    return is_open;
}

void hdx_yaml_read_list(hdx_yaml_in *in, const char *what, void (*read_item)(void *context),
                        void *context)
{
    if (!begin(in, YAML_SEQUENCE_START_EVENT, what))
        return;
    while (hdx_yaml_ok(in) && in->event.type != YAML_SEQUENCE_END_EVENT)
        read_item(context);
    hdx_yaml_advance(in);
}

hdx_yaml_mapping hdx_yaml_begin_mapping(hdx_yaml_in *in, const hdx_yaml_shape *shape)
{
    hdx_yaml_mapping map = {.shape = shape, .place = in->event.place};
    map.is_open = begin(in, YAML_MAPPING_START_EVENT, shape->what);
    return map;
}

static void fail_on_key(hdx_yaml_in *in, const hdx_yaml_shape *shape)
{
    if (!is_scalar(in)) {
        fail_expecting(in, "a key");
        return;
    }
    hdx_yaml_fail(in, HDX_ERR_CORRUPT, in->event.place, "unknown key \"%.80s\" in %s", text_of(in),
                  shape->what);
    hdx_buffer known = {.env = in->env};
    for (const char *const *key = shape->keys; *key; key++)
        hdx_put_format(&known, "%s%s", known.size ? ", " : "its keys are ", *key);
    hdx_error_hint(in->err, "%s", hdx_buffer_text(&known));
    hdx_buffer_free(&known);
}

/* Keys mostly come in their usual order, so the search begins after the last one. */
static bool find_key(const hdx_yaml_in *in, hdx_yaml_mapping *map)
{
    const char *const *keys = map->shape->keys;
    const unsigned first = map->seen && keys[map->key + 1] ? map->key + 1 : 0;
    map->key = first;
    do {
        if (strcmp(keys[map->key], text_of(in)) == 0)
            return is_scalar(in);
        map->key = keys[map->key + 1] ? map->key + 1 : 0;
    } while (map->key != first);
    return false;
}

static void end_mapping(hdx_yaml_in *in, const hdx_yaml_mapping *map)
{
    const uint32_t missing = map->shape->required & ~map->seen;
    if (missing)
        hdx_yaml_fail(in, HDX_ERR_CORRUPT, map->place, "%s lacks the key %s", map->shape->what,
                      map->shape->keys[__builtin_ctz(missing)]);
    if (map->is_open)
        hdx_yaml_advance(in);
}

bool hdx_yaml_next_key(hdx_yaml_in *in, hdx_yaml_mapping *map)
{
    if (!hdx_yaml_ok(in) || !map->is_open || in->event.type == YAML_MAPPING_END_EVENT) {
        end_mapping(in, map);
        return false;
    }
    if (!find_key(in, map))
        fail_on_key(in, map->shape);
    else if (map->seen & ~map->shape->repeatable & HDX_YAML_KEY(map->key))
        hdx_yaml_fail(in, HDX_ERR_CORRUPT, in->event.place, "%s has the key %s twice",
                      map->shape->what, text_of(in));
    map->seen |= HDX_YAML_KEY(map->key);
    hdx_yaml_advance(in);
    return hdx_yaml_ok(in);
}

static char lower(char letter)
{
    return letter >= 'A' && letter <= 'Z' ? (char)(letter - 'A' + 'a') : letter;
}

/* Moves past the prefix. As in LLVM, a leading zero means octal. */
static unsigned take_radix(const char **text)
{
    const char *at = *text;
    if (at[0] != '0' || !at[1])
        return 10;
    const char letter = lower(at[1]);
    *text += letter == 'x' || letter == 'b' || letter == 'o' ? 2 : 1;
    return letter == 'x' ? 16 : letter == 'b' ? 2 : 8;
}

static bool parse_number(const char *text, uint64_t *number)
{
    const unsigned radix = take_radix(&text);
    *number = 0;
    do {
        const char digit = lower(*text);
        const unsigned value = digit >= '0' && digit <= '9'   ? (unsigned)(digit - '0')
                               : digit >= 'a' && digit <= 'f' ? (unsigned)(digit - 'a' + 10)
                                                              : radix;
        if (value >= radix || __builtin_mul_overflow(*number, radix, number) ||
            __builtin_add_overflow(*number, value, number))
            return false;
    } while (*++text);
    return true;
}

uint64_t hdx_yaml_read_number(hdx_yaml_in *in, uint64_t most)
{
    uint64_t number = 0;
    if (!is_scalar(in) || !parse_number(text_of(in), &number) || number > most)
        fail_expecting(in, most == UINT32_MAX ? "a whole number from 0 to 2^32 - 1"
                                              : "a whole number from 0 to 2^64 - 1");
    hdx_yaml_advance(in);
    return hdx_yaml_ok(in) ? number : 0;
}

bool hdx_yaml_read_bool(hdx_yaml_in *in)
{
    static const char *const truths[] = {"true", "yes", "y", "on", NULL};
    static const char *const falsehoods[] = {"false", "no", "n", "off", NULL};
    const bool is_false = is_one_of(in, falsehoods);
    if (!is_false && !is_one_of(in, truths))
        fail_expecting(in, "true or false");
    hdx_yaml_advance(in);
    return !is_false;
}

static void fail_on_null(hdx_yaml_in *in, const char *what)
{
    if (!hdx_yaml_ok(in))
        return;
    hdx_yaml_fail(in, HDX_ERR_CORRUPT, in->event.place, "expected %s, but found a null", what);
    hdx_error_hint(in->err, "if that is the name, put it in quotes");
}

static void check_name(hdx_yaml_in *in, const char *what)
{
    if (!is_scalar(in))
        fail_expecting(in, what);
    else if (in->event.text.size && is_null(in))
        fail_on_null(in, what);
    else if (in->event.text.size > HDX_MAX_NAME_LENGTH)
        hdx_yaml_fail(in, HDX_ERR_LIMIT, in->event.place,
                      "a name of %zu bytes passes the limit of %d", in->event.text.size,
                      HDX_MAX_NAME_LENGTH);
}

/* Text pasted from a page brings these along. Taken for part of a name, one would silently make it
   another function's. */
static bool has_invisible_space(const char *text)
{
    return strstr(text, "\xc2\xa0") || strstr(text, "\xe2\x80\x8b") || strstr(text, "\xef\xbb\xbf");
}

uint64_t hdx_yaml_read_guid(hdx_yaml_in *in)
{
    static const char what[] = "a GUID in hex (0x...) or the name of a function";
    check_name(in, what);
    const char *text = text_of(in);
    uint64_t guid = 0;
    if (text[0] == '0' && lower(text[1]) == 'x') {
        if (!parse_number(text, &guid))
            fail_expecting(in, what);
    } else if (has_invisible_space(text)) {
        hdx_yaml_fail(in, HDX_ERR_CORRUPT, in->event.place,
                      "a function's name holds a no-break or zero-width space");
    } else if (text[strspn(text, "0123456789")]) {
        guid = hdx_guid(text);
    } else {
        fail_expecting(in, what);
    }
    hdx_yaml_advance(in);
    return guid;
}

void hdx_yaml_read_name(hdx_yaml_in *in, hdx_buffer *name)
{
    check_name(in, "a name");
    name->size = 0;
    hdx_put_bytes(name, in->event.text.data, in->event.text.size);
    (void)hdx_buffer_text(name);
    HDX_YAML_DO(in, hdx_buffer_check(name, in->err));
    hdx_yaml_advance(in);
}
