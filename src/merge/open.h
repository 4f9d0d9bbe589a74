/* A list of inputs as one profile, to be looked at. A lone indexed file is read in place; anything
   else is merged first. Each input is read once. */
#pragma once

#include "heap/model/source.h"
#include "input/inputs.h"

/* `*reader` is as from hdx_inputs_open(), and is to be closed after `*source`. That is the heap
   profile, with at least the fields in `keep` that its inputs have, and is empty if there is none.
   The list must outlive both. */
hdx_status hdx_inputs_open_both(const hdx_inputs *inputs, uint32_t keep, hdx_reader **reader,
                                hdx_source **source, hdx_error *err);

/* The same where the heap profile is wanted only as a source. The reader's cursors may then find
   none, though its `kinds` tell whether there is one. */
hdx_status hdx_inputs_open_kinds(const hdx_inputs *inputs, uint32_t keep, hdx_reader **reader,
                                 hdx_source **source, hdx_error *err);

/* hdx_inputs_open() for a list whose one input the caller has opened already. */
hdx_status hdx_inputs_open_file(const hdx_inputs *inputs, const hdx_file *file, hdx_format format,
                                hdx_reader **out, hdx_error *err);
