/* Each of these replaces `new_names` by the new number of each name, and may add names. */
#pragma once

#include "kind/remapping.h"
#include "samples/model/names.h"

hdx_status hdx_samples_plan_remapping(hdx_samples_names *names, const hdx_remapping *remapping,
                                      hdx_u32_vec *new_names, hdx_error *err);

/* Each name becomes its GUID. */
hdx_status hdx_samples_plan_hashing(hdx_samples_names *names, hdx_u32_vec *new_names,
                                    hdx_error *err);

/* Each GUID becomes the name that it is of, if that is known. */
hdx_status hdx_samples_plan_resolving(hdx_samples_names *names, hdx_u32_vec *new_names,
                                      hdx_error *err);
