/* Names the frames of a profile that was recorded without symbols. */
#pragma once

#include "binary/binaries.h"
#include "heap/collect/part.h"
#include "heap/model/source.h"

/* Whether the profile has such frames, and there is something to name them with. */
bool hdx_may_name_late(const hdx_binaries *binaries, const hdx_catalog *catalog);

/* Adds all of `input` to the empty `part`, with the names that `binaries` can give. */
hdx_status hdx_name_late(hdx_source *input, const hdx_binaries *binaries, hdx_part *part,
                         hdx_error *err);
