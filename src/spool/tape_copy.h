/* From a tape to a sink. */
#pragma once

#include "base/sink.h"
#include "spool/spool.h"

/* Appends all of a tape to `out`, and leaves the tape as it is. */
hdx_status hdx_tape_copy(hdx_spool *spool, const hdx_tape *tape, hdx_sink *out, hdx_error *err);
