#include "heap/yaml/print.h"

#include "base/digits.h"

#include <utf8proc.h>

enum {
    KEY_WIDTH = 16,
    MAX_COMMENT_LENGTH = 400
};

void hdx_yaml_put_key(hdx_buffer *out, const char *prefix, const char *key)
{
    static const char padding[] = ":                ";
    const size_t length = strlen(key);
    hdx_put_text(out, prefix);
    hdx_put_bytes(out, key, length);
    hdx_put_bytes(out, padding, 1 + (length < KEY_WIDTH ? KEY_WIDTH - length : 1));
}

void hdx_yaml_put_number(hdx_buffer *out, const char *prefix, const char *key, uint64_t value)
{
    hdx_yaml_put_key(out, prefix, key);
    uint8_t *at = hdx_buffer_reserve(out, HDX_MAX_DECIMAL_SIZE);
    if (at)
        hdx_buffer_end_at(out, hdx_store_decimal(at, value));
    hdx_put_u8(out, '\n');
}

void hdx_yaml_put_item(hdx_buffer *out, hdx_yaml_flow *flow, const char *item)
{
    if (!flow->column)
        flow->column = flow->start;
    hdx_put_text(out, flow->column == flow->start ? "[ " : ", ");
    flow->column += 2;
    if (flow->column > HDX_YAML_WRAP_COLUMN) {
        flow->column = flow->start + 2;
        hdx_put_format(out, "\n%*s", (int)flow->column, "");
    }
    hdx_put_text(out, item);
    flow->column += strlen(item);
}

static bool is_printable_ascii(uint32_t code)
{
    return code >= ' ' && code <= '~';
}

/* Whether LLVM leaves it without quotes, and every YAML reader then takes it for a string. */
static bool can_be_plain(const char *text)
{
#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_^"
    static const char *const words[] = {"null", "true", "false", "yes", "no",
                                        "on",   "off",  ".inf",  ".nan"};
    for (size_t i = 0; i < HDX_COUNT_OF(words); i++)
        if (strcasecmp(text, words[i]) == 0)
            return false;
    const size_t length = strspn(text, LETTERS "0123456789.,- ");
    return strspn(text + (text[0] == '.'), LETTERS) > 0 && !text[length] && text[length - 1] != ' ';
}

/* Gives false, having printed nothing, if the text needs escapes. */
static bool put_in_single_quotes(hdx_buffer *out, const char *text)
{
    for (const char *at = text; *at; at++)
        if (!is_printable_ascii((uint8_t)*at))
            return false;
    hdx_put_u8(out, '\'');
    for (const char *at = text; *at; at++)
        hdx_put_bytes(out, *at == '\'' ? "''" : at, *at == '\'' ? 2 : 1);
    hdx_put_u8(out, '\'');
    return true;
}

/* The size of the valid UTF-8 character at `at`, or 0. */
static size_t decode(const uint8_t *at, uint32_t *code)
{
    int32_t value;
    const utf8proc_ssize_t size = utf8proc_iterate(at, -1, &value);
    *code = size > 0 ? (uint32_t)value : *at;
    return size > 0 ? (size_t)size : 0;
}

/* Controls, line breaks, the byte-order mark and non-characters. */
static bool needs_escape(uint32_t code)
{
    return (code < 0xa0 && !is_printable_ascii(code)) || code == 0x2028 || code == 0x2029 ||
           code == 0xfeff || code == 0xfffe || code == 0xffff;
}

bool hdx_yaml_put_string(hdx_buffer *out, const char *text)
{
    if (can_be_plain(text)) {
        hdx_put_text(out, text);
        return true;
    }
    if (put_in_single_quotes(out, text))
        return true;
    bool is_exact = true;
    hdx_put_u8(out, '"');
    for (const uint8_t *at = (const uint8_t *)text; *at;) {
        uint32_t code;
        const size_t size = decode(at, &code);
        if (code == '"' || code == '\\')
            hdx_put_u8(out, '\\');
        if (size == 0 || needs_escape(code))
            hdx_put_format(out, "\\u%04x", code);
        else
            hdx_put_bytes(out, at, size);
        is_exact &= size != 0;
        at += size ? size : 1;
    }
    hdx_put_u8(out, '"');
    return is_exact;
}

void hdx_yaml_put_comment(hdx_buffer *out, const char *text)
{
    hdx_put_text(out, " # ");
    size_t length = 0;
    for (; text[length] && length < MAX_COMMENT_LENGTH; length++)
        hdx_put_u8(out, is_printable_ascii((uint8_t)text[length]) ? (uint8_t)text[length] : '?');
    if (text[length])
        hdx_put_text(out, "...");
}
