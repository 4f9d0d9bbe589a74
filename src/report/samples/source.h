/* Sample profiles, for the reports on functions. */
#pragma once

#include "report/functions/source.h"

#include <heapdex/samples.h>

extern const hdx_function_kind hdx_samples_as_functions;
