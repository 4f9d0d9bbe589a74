/* Prints the samples of a reader as text, in the order of the file. */
#pragma once

#include "base/sink.h"

#include <heapdex/show.h>

/* As hdx_show(). */
hdx_status hdx_samples_show(const hdx_reader *reader, const hdx_show_options *options,
                            hdx_sink *sink, hdx_error *err);
