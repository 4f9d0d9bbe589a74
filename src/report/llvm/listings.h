/* What each kind of profile prints for heapdex/profdata.h. A list holds exactly one profile, the
   options are whole, and the output has been guarded and opened. */
#pragma once

#include "base/digits.h"
#include "base/sink.h"
#include "input/inputs.h"

#include <heapdex/profdata.h>

typedef hdx_status hdx_listing_fn(const hdx_inputs *inputs,
                                  const hdx_profdata_show_options *options, hdx_sink *sink,
                                  hdx_error *err);

hdx_listing_fn hdx_list_counters, hdx_list_heap, hdx_list_samples;

typedef hdx_status hdx_overlap_fn(const hdx_inputs *base, const hdx_inputs *test,
                                  const hdx_profdata_overlap_options *options, hdx_sink *sink,
                                  hdx_error *err);

hdx_overlap_fn hdx_overlap_counters, hdx_overlap_samples;

hdx_status hdx_list_order(const hdx_inputs *inputs, const hdx_profdata_order_options *options,
                          hdx_sink *sink, hdx_error *err);

/* This list holds a binary, in place of a profile. */
hdx_listing_fn hdx_list_debug_info;
