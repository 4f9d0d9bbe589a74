/* The operations of heap/model/reader.h for .hdx. */
#pragma once

#include "heap/model/reader.h"

extern const hdx_reader_ops hdx_native_ops;

hdx_status hdx_native_verify(const hdx_reader *reader, hdx_error *err);
