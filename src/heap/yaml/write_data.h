/* Prints the data-access entries that a cursor has not yet passed, in LLVM's order. */
#pragma once

#include "base/sink.h"

#include <heapdex/reader.h>

hdx_status hdx_yaml_write_data(const hdx_env *env, hdx_cursor *cursor, hdx_sink *sink,
                               hdx_error *err);
