/* Reads YAML nodes of the kinds that a profile has, with the spellings that LLVM accepts. Each
   function consumes one node; after a failure it gives zeros and ends its loop. A null counts as an
   empty list or mapping. */
#pragma once

#include "heap/yaml/events.h"

/* The keys that a mapping may have. Masks have a bit for each, in order. */
typedef struct hdx_yaml_shape {
    const char *what; /* such as "a frame" */
    const char *keys[32];
    uint32_t required;
    uint32_t repeatable; /* lists, to which a second appearance adds */
} hdx_yaml_shape;

#define HDX_YAML_KEY(index) (UINT32_C(1) << (index))

typedef struct hdx_yaml_mapping {
    const hdx_yaml_shape *shape;
    hdx_yaml_place place;
    bool is_open;
    unsigned key; /* the current one */
    uint32_t seen;
} hdx_yaml_mapping;

/* for (hdx_yaml_mapping map = hdx_yaml_begin_mapping(in, shape); hdx_yaml_next_key(in, &map);)
       ... consume the value of `map.key` ... */
hdx_yaml_mapping hdx_yaml_begin_mapping(hdx_yaml_in *in, const hdx_yaml_shape *shape);
bool hdx_yaml_next_key(hdx_yaml_in *in, hdx_yaml_mapping *map);

/* Calls `read_item`, which consumes one node, for each item of a list. */
void hdx_yaml_read_list(hdx_yaml_in *in, const char *what, void (*read_item)(void *context),
                        void *context);

uint64_t hdx_yaml_read_number(hdx_yaml_in *in, uint64_t most);
bool hdx_yaml_read_bool(hdx_yaml_in *in);

/* In hex, or as the name of a function. */
uint64_t hdx_yaml_read_guid(hdx_yaml_in *in);

/* Replaces the content of `name`. */
void hdx_yaml_read_name(hdx_yaml_in *in, hdx_buffer *name);
