/* The writer with its free choices laid open, so that tests and fuzzers can make small files of
   many blocks. */
#pragma once

#include "heap/hdx/write_packer.h"
#include "heap/model/writer.h"

/* `batch_size` must not pass that of hdx_native_write(), lest a block pass its limit. */
hdx_status hdx_native_write_shaped(hdx_writing *writing, const hdx_native_shape *shape,
                                   hdx_error *err);
