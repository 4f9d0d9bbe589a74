/* What `info` tells of a sample profile. */
#pragma once

#include "report/functions/source.h"

/* See hdx_function_kind. */
hdx_status hdx_samples_describe(hdx_function_source *source, hdx_json *json, hdx_buffer *out,
                                hdx_error *err);
