/* Writes counters as an indexed file without a heap profile. */
#pragma once

#include "base/sink.h"
#include "counters/settle.h"

/* What is known of the containers that suit the counters. */
typedef struct hdx_pgo_origin {
    uint32_t container;  /* the highest that the inputs' toolchains call for */
    bool may_be_later;   /* some input may be from clang 22, which its version does not tell */
    bool is_all_indexed; /* so `container` is what the inputs had */
} hdx_pgo_origin;

/* The container that the toolchain of the counters reads. `reader_takes` is the last that the
   intended compiler does, or 0 if that is not known. */
uint32_t hdx_pgo_choose_container(const hdx_pgo_result *result, hdx_pgo_origin origin,
                                  uint32_t reader_takes);

/* Frees each function as it is written. What the container cannot hold is named in a warning. */
hdx_status hdx_pgo_write_indexed(const hdx_pgo_result *result, uint32_t container, hdx_sink *sink,
                                 hdx_error *err);
