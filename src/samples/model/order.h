/* Puts functions in order, and adds them up. Counts saturate, and attributes are united. */
#pragma once

#include "samples/model/function.h"

/* Sorts siblings, and makes one node of those that are equal. It is quick if there is little to
   do. */
hdx_status hdx_samples_put_in_order(hdx_samples_function *function, hdx_error *err);

/* Adds the nodes of `other` to `function`. Both are in order, and so is the sum. */
hdx_status hdx_samples_add(hdx_samples_function *function, const hdx_samples_function *other,
                           hdx_error *err);

/* The same for a `function` without checksums, whose bodies get those of `other`. */
hdx_status hdx_samples_annotate(hdx_samples_function *function, const hdx_samples_function *other,
                                hdx_error *err);

/* Where a body has versions with different checksums, keeps the one with the most samples, and adds
   that without a checksum to it. Sets `*has_dropped` if there were others. It needs and keeps the
   order. */
hdx_status hdx_samples_keep_one_build(hdx_samples_function *function, bool *has_dropped,
                                      hdx_error *err);
