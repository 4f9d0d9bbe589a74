/* The summary of an indexed file, from which a compiler tells which counts are hot. */
#pragma once

#include "base/buffer.h"
#include "counters/settle.h"

/* Appends the summary of the context-sensitive records, or that of the others. */
hdx_status hdx_pgo_put_summary(const hdx_pgo_result *result, bool is_context_sensitive,
                               hdx_buffer *out, hdx_error *err);
