/* Prints a reader's counters as text. */
#pragma once

#include "base/sink.h"
#include "kind/reader.h"

#include <heapdex/show.h>

hdx_status hdx_pgo_show(const hdx_reader *reader, const hdx_show_options *options, hdx_sink *sink,
                        hdx_error *err);
