/* What `info` tells of the counters of PGO or coverage. */
#pragma once

#include "report/print/json.h"

#include <heapdex/counters.h>

typedef struct hdx_pgo_census {
    bool is_there;
    uint64_t kind;
    uint64_t functions, functions_run, counters, total_count, max_count, bitmap_bytes;
    uint64_t sites[HDX_PGO_VALUE_KINDS];
} hdx_pgo_census;

hdx_status hdx_pgo_census_take(const hdx_reader *reader, hdx_pgo_census *census, hdx_error *err);

/* The member "pgo", which is null without counters. */
void hdx_pgo_census_json(const hdx_pgo_census *census, hdx_json *json);

/* Lines that begin with a label, padded to `width`. */
void hdx_pgo_census_print(const hdx_pgo_census *census, int width, hdx_buffer *out);
