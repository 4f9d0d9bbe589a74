/* Writes the sum of a merger in one of the three formats, and tells what that cannot hold. */
#pragma once

#include "samples/merge/merger.h"

/* The format of samples that the options mean by `format`, or HDX_FORMAT_AUTO if there is none. */
hdx_format hdx_samples_format_for(const hdx_samples_merger *merger, hdx_format format);

/* The failure for that case. `name` is that of an input, or NULL. */
hdx_status hdx_samples_refuse_format(const char *name, hdx_error *err);

/* It uses the merger up, and sets the target's format to the one that it wrote. */
hdx_status hdx_samples_write(hdx_samples_merger *merger, hdx_target *target, hdx_error *err);
