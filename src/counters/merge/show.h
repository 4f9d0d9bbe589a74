/* Prints a reader's counters as text. */
#pragma once

#include "base/sink.h"
#include "counters/text/text.h"
#include "kind/reader.h"

/* `only` may be NULL. */
hdx_status hdx_pgo_show(const hdx_reader *reader, const hdx_pgo_only *only, hdx_sink *sink,
                        hdx_error *err);
