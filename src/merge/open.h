/* A list of inputs as one source. */
#pragma once

#include "heap/model/source.h"
#include "input/inputs.h"

/* Gives a source that has at least the fields in `keep` that its inputs have. A lone .hdx file is
   streamed in place; anything else is merged. The list must outlive the source. */
hdx_status hdx_inputs_source(const hdx_inputs *inputs, uint32_t keep, hdx_source **out,
                             hdx_error *err);

/* Gives the profile both ways, reading each input once. `*reader` is as from hdx_inputs_open(),
   and is to be closed after `*source`. */
hdx_status hdx_inputs_open_both(const hdx_inputs *inputs, uint32_t keep, hdx_reader **reader,
                                hdx_source **source, hdx_error *err);
