/* The counters of PGO and coverage, for the reports on functions. */
#pragma once

#include "report/functions/source.h"

#include <heapdex/counters.h>

extern const hdx_function_kind hdx_counters_as_functions;

/* With HDX_PGO_CONTEXT_SENSITIVE, whether a record is of the second instrumentation. */
static inline bool hdx_is_context_sensitive(uint64_t hash)
{
    return hash >> 60 & 1;
}

/* The class that a record has in place of counts, or HDX_HEAT_UNKNOWN for one with counts. */
static inline hdx_heat hdx_marked_heat(const hdx_pgo_record *record)
{
    const uint64_t first = record->counter_count ? record->counters[0] : 0;
    return first == UINT64_MAX       ? HDX_HEAT_HOT
           : first == UINT64_MAX - 1 ? HDX_HEAT_WARM
                                     : HDX_HEAT_UNKNOWN;
}
