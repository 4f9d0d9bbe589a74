/* Reads the functions of a binary file: in turn, or where its offset tables point. */
#pragma once

#include "samples/binary/tables.h"
#include "samples/model/input.h"

typedef struct hdx_samples_position {
    uint64_t offset; /* from the start of the section */
    size_t section;  /* among those that hold functions */
} hdx_samples_position;

typedef struct hdx_samples_decoder {
    hdx_samples_source source;
    const hdx_samples_tables *tables;
    size_t sections_begun;
    hdx_scanner in;
    hdx_samples_function metadata;
} hdx_samples_decoder;

/* It stands before the first function. */
hdx_samples_decoder hdx_samples_decoder_of(const hdx_samples_tables *tables);
void hdx_samples_decoder_close(hdx_samples_decoder *decoder);

void hdx_samples_decoder_seek(hdx_samples_decoder *decoder, hdx_samples_position position);

/* `function` has only its context. */
typedef hdx_status (*hdx_samples_position_fn)(void *context, const hdx_samples_function *function,
                                              hdx_samples_position position, hdx_error *err);

/* Whether each section of functions has a table of offsets, in the layout of LLVM 22. */
bool hdx_samples_has_offsets(const hdx_samples_tables *tables);
hdx_status hdx_samples_list_offsets(const hdx_samples_tables *tables, hdx_samples_position_fn take,
                                    void *context, hdx_error *err);

/* An hdx_samples_open_fn. */
hdx_status hdx_samples_open_binary(const hdx_env *env, const hdx_file *file,
                                   hdx_samples_names *names, hdx_set *symbols,
                                   hdx_samples_input **out, hdx_error *err);
