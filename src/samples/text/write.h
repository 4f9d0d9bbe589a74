/* Writes LLVM's text for samples. */
#pragma once

#include "base/sink.h"
#include "samples/model/function.h"
#include "samples/model/names.h"

typedef struct hdx_samples_printer {
    const hdx_samples_names *names;
    uint32_t flags;  /* of the profile */
    bool marks_flat; /* the functions without inlined calls get the line `!Flat` */
    hdx_sink *sink;
    const hdx_samples_function *function; /* the one at hand */
} hdx_samples_printer;

/* An hdx_samples_visitor, whose context is a printer. It uses the function up. */
hdx_status hdx_samples_print(void *printer, hdx_samples_function *function, hdx_error *err);
