/* How much memory symbolizing takes, and so how many threads it can afford. */
#pragma once

#include "heap/symbolize/symbolize.h"
#include "heap/symbolize/units.h"

/* Fails unless the budget allows for unpacking the sections, and for one thread. */
hdx_status hdx_afford_unpacking(const hdx_symbolize_options *options, const hdx_debug_info *info,
                                size_t address_count, hdx_error *err);

/* Gives the number of threads that pay off and fit, or fails if not even one fits. */
hdx_status hdx_afford_threads(const hdx_symbolize_options *options, const hdx_debug_info *info,
                              hdx_dwarf_reader *reader, const hdx_units *units,
                              size_t address_count, unsigned *threads, hdx_error *err);
