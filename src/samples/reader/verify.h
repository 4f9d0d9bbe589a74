/* Reads all of a sample profile, and checks that its offset tables lead to all its functions. */
#pragma once

#include "base/error.h"

#include <heapdex/reader.h>

hdx_status hdx_samples_verify(const hdx_reader *reader, hdx_error *err);
