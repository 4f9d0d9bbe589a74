/* Writes a compressed section. Its sizes come first, so it waits on a tape until it is whole. */
#pragma once

#include "base/sink.h"
#include "spool/spool.h"

typedef hdx_status (*hdx_samples_section_fn)(void *context, hdx_sink *out, hdx_error *err);

/* Appends what `write` gives, compressed, to `out`; or nothing, if it gives nothing. */
hdx_status hdx_samples_deflate(hdx_spool *spool, hdx_samples_section_fn write, void *context,
                               hdx_sink *out, hdx_error *err);
