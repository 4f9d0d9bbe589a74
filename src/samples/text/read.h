/* Reads LLVM's text for samples. */
#pragma once

#include "samples/model/input.h"

#define HDX_SAMPLES_MAX_LINE_LENGTH (4 * HDX_MIB)

/* Whether the first line of `head` that counts is the heading of a function. */
bool hdx_samples_sniff_text(hdx_bytes head);

/* An hdx_samples_open_fn. */
hdx_status hdx_samples_open_text(const hdx_env *env, const hdx_file *file, hdx_samples_names *names,
                                 hdx_set *symbols, hdx_samples_input **out, hdx_error *err);
