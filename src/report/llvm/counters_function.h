/* Prints the functions that `show` is asked for, and tallies their value sites. */
#pragma once

#include "base/buffer.h"
#include "report/llvm/records.h"

#include <heapdex/profdata.h>

typedef struct hdx_site_tally {
    uint64_t sites;
    hdx_u64_vec by_values; /* how many sites have one value, two, and so on */
} hdx_site_tally;

/* Set the first three members, and zero the rest. */
typedef struct hdx_function_printer {
    const hdx_profdata_show_options *options;
    hdx_records *records;
    hdx_buffer *out;
    uint64_t shown;
    hdx_site_tally tallies[HDX_PGO_VALUE_KINDS];
} hdx_function_printer;

hdx_status hdx_print_function(hdx_function_printer *self, const hdx_pgo_record *record,
                              hdx_error *err);
void hdx_print_site_tallies(const hdx_function_printer *self);
void hdx_function_printer_free(hdx_function_printer *self);

/* Whether its first counter only marks it as warm or hot. */
static inline bool hdx_is_marked(const hdx_pgo_record *record)
{
    return record->counter_count && record->counters[0] >= UINT64_MAX - 1;
}
