/* The list behind the public hdx_inputs, and opening its members. */
#pragma once

#include "base/bytes.h"
#include "base/file.h"
#include "symbolize/binaries.h"

#include <heapdex/inputs.h>

typedef struct hdx_input {
    char *path; /* "-" for standard input; only a name if there is `data` */
    uint64_t weight;
    hdx_bytes data; /* borrowed; `data.data` is NULL for a file */
} hdx_input;

struct hdx_inputs {
    hdx_env env;
    HDX_VEC(hdx_input) list;
    hdx_paths binaries;
    hdx_paths debug_dirs;
};

/* Gives an input's plain bytes and its format. What cannot be read in place (a pipe, compressed
   data) is first copied to a scratch file. A file that is no profile is an error, which says what
   it seems to be instead. */
hdx_status hdx_input_open(const hdx_env *env, const hdx_input *input, hdx_file *file,
                          hdx_format *format, hdx_error *err);
