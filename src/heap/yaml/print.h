/* Prints the pieces of YAML, laid out as LLVM does. */
#pragma once

#include "base/buffer.h"

/* `prefix` is the indentation, and the dash that begins an item. The value is to follow. */
void hdx_yaml_put_key(hdx_buffer *out, const char *prefix, const char *key);

/* The key, a decimal number and the end of the line. */
void hdx_yaml_put_number(hdx_buffer *out, const char *prefix, const char *key, uint64_t value);

enum {
    HDX_YAML_WRAP_COLUMN = 80 /* a line of a flow that has passed it ends after the next comma */
};

/* A list in brackets, which begins at the column `start`. Set that, and end it with " ]". */
typedef struct hdx_yaml_flow {
    size_t start, column;
} hdx_yaml_flow;

void hdx_yaml_put_item(hdx_buffer *out, hdx_yaml_flow *flow, const char *item);

/* Quoted where it has to be. YAML is Unicode, so a byte that is not part of valid UTF-8 is printed
   as the Latin-1 character; the result tells whether there was no such byte. */
bool hdx_yaml_put_string(hdx_buffer *out, const char *text);

/* A comment at the end of a line, cut short if it is long. */
void hdx_yaml_put_comment(hdx_buffer *out, const char *text);
