/* What `info` tells of the counters of PGO or coverage. */
#pragma once

#include "report/functions/source.h"

/* See hdx_function_kind. */
hdx_status hdx_counters_describe(hdx_function_source *source, hdx_json *json, hdx_buffer *out,
                                 hdx_error *err);
