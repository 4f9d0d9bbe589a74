/* What each kind of profile prints for heapdex/profdata.h. A list holds exactly one profile, the
   options are whole, and the output has been guarded and opened. */
#pragma once

#include "base/digits.h"
#include "base/sink.h"
#include "input/inputs.h"

#include <heapdex/profdata.h>

#include <inttypes.h>

typedef hdx_status hdx_listing_fn(const hdx_inputs *inputs,
                                  const hdx_profdata_show_options *options, hdx_sink *sink,
                                  hdx_error *err);

hdx_listing_fn hdx_list_counters, hdx_list_heap, hdx_list_samples;

typedef hdx_status hdx_overlap_fn(const hdx_inputs *base, const hdx_inputs *test,
                                  const hdx_profdata_overlap_options *options, hdx_sink *sink,
                                  hdx_error *err);

hdx_overlap_fn hdx_overlap_counters, hdx_overlap_samples;

/* A line of a detailed summary. The arithmetic is LLVM's, in single precision. */
static inline void hdx_put_cutoff(hdx_buffer *out, uint64_t share, uint64_t least, uint64_t blocks,
                                  uint64_t all_blocks)
{
    const float of_blocks = all_blocks ? 100.0F * (float)blocks / (float)all_blocks : 0;
    const float of_counts = (float)share / 1000000 * 100;
    hdx_put_format(out,
                   "%" PRIu64 " blocks (%.2f%%) with count >= %" PRIu64
                   " account for %0.6g%% of the total counts.\n",
                   blocks, (double)of_blocks, least, (double)of_counts);
}

hdx_status hdx_list_order(const hdx_inputs *inputs, const hdx_profdata_order_options *options,
                          hdx_sink *sink, hdx_error *err);

/* This list holds a binary, in place of a profile. */
hdx_listing_fn hdx_list_debug_info;
