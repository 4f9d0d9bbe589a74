/* A sink that leads to a caller's destination. Until it is committed, a file that was there stays
   whole, and a failure or a kill leaves nothing else behind. */
#pragma once

#include "base/file.h"
#include "base/sink.h"

typedef struct hdx_output hdx_output;

typedef enum hdx_output_mode {
    HDX_OUTPUT_STREAM, /* a pipe, device or callback gets the bytes as they come; no patching */
    HDX_OUTPUT_WHOLE   /* they get nothing before the commit */
} hdx_output_mode;

hdx_status hdx_output_open(const hdx_env *env, const hdx_destination *destination,
                           hdx_output_mode mode, hdx_output **out, hdx_error *err);

/* An output that leads nowhere but back: see hdx_output_read_back(). */
hdx_status hdx_output_open_scratch(const hdx_env *env, hdx_output **out, hdx_error *err);

hdx_sink *hdx_output_sink(hdx_output *output);

/* Commits if `status`, the result of the writing, is HDX_OK. Frees `output`, which may be NULL, in
   any case, and gives the overall result. */
hdx_status hdx_output_close(hdx_output *output, hdx_status status, hdx_error *err);

/* Like hdx_output_close(), but turns a scratch output into a file that messages call `name`. */
hdx_status hdx_output_read_back(hdx_output *output, hdx_status status, const char *name,
                                hdx_file *file, hdx_error *err);
