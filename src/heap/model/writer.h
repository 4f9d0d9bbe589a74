/* What every format's writer is given and what it tells. */
#pragma once

#include "base/sink.h"
#include "heap/model/source.h"

typedef struct hdx_writing {
    const hdx_env *env;
    hdx_source *source; /* read to its end, and not closed */
    hdx_sink *sink;     /* empty, and it can be patched */
    unsigned threads;   /* 0 means 1; the bytes do not depend on it */

    /* Set by the writer. */
    uint32_t version;
    uint64_t record_count;
} hdx_writing;
