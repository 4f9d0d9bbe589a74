/* The formats of profiles: how to tell each, and which kinds it holds. */
#pragma once

#include "input/inputs.h"

/* HDX_FORMAT_AUTO if it is no profile. */
hdx_format hdx_format_of(hdx_bytes head);

/* The HDX_KIND_BIT of each kind that the format has a place for. */
uint32_t hdx_format_kinds(hdx_format format);

bool hdx_format_is_text(hdx_format format);

/* Those of them that one file may hold. */
hdx_status hdx_file_kinds(const hdx_env *env, const hdx_file *file, hdx_format format,
                          uint32_t *kinds, hdx_error *err);

/* The last release of clang that can have written the raw counters among the inputs; 0 if there are
   none, or their version is one that releases still write. */
hdx_status hdx_inputs_newest_clang(const hdx_inputs *inputs, uint32_t *clang, hdx_error *err);

/* Fails for a file that is no profile, saying what it seems to be and what to do with it. */
hdx_status hdx_refuse_mistaken_kind(const char *name, hdx_bytes head, hdx_error *err);
