/* hdx_repair() for samples. */
#pragma once

#include "report/print/report.h"

#include <heapdex/repair.h>

/* Whether the list's first profile has samples. A stream, which can be read only once, has not. */
bool hdx_begins_with_samples(const hdx_inputs *inputs);

/* The options are whole, and the destination is guarded. `report` is open, or NULL. */
hdx_status hdx_repair_samples(const hdx_inputs *inputs, const hdx_inputs *build,
                              const hdx_destination *destination, const hdx_repair_options *options,
                              hdx_report *report, hdx_repair_summary *summary, hdx_error *err);
