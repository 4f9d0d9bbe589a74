/* A file of any format that is being read from its start to its end. */
#pragma once

#include "base/file.h"
#include "samples/model/names.h"
#include "samples/model/source.h"

#include <heapdex/samples.h>

/* A format's reader embeds it as the first member. */
typedef struct hdx_samples_input hdx_samples_input;
struct hdx_samples_input {
    hdx_samples_source source;
    void (*close)(hdx_samples_input *self);
    uint32_t flags; /* HDX_SAMPLES_ bits; text adds to them as it is read */
};

/* Numbers the file's names in `names`, and adds its symbol list to `symbols` unless that is NULL.
   It borrows `file` and `names`. After any result, `*out` is to be closed unless it is NULL. */
typedef hdx_status (*hdx_samples_open_fn)(const hdx_env *env, const hdx_file *file,
                                          hdx_samples_names *names, hdx_set *symbols,
                                          hdx_samples_input **out, hdx_error *err);
