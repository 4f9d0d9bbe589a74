/* How much memory symbolizing takes, and so how many threads it can afford. */
#pragma once

#include "symbolize/symbolize.h"
#include "symbolize/units.h"

/* libdw frees nothing before it is closed. What a view grows by for resolving `unit`: */
uint64_t hdx_unit_burden(const hdx_unit *unit);

/* How far a view may grow before it is to be opened afresh. */
uint64_t hdx_burden_allowance(size_t total_units);

/* Fails unless the budget allows for loading the sections and listing the units. */
hdx_status hdx_afford_loading(const hdx_symbolize_options *options, const hdx_debug_info *info,
                              size_t address_count, hdx_error *err);

/* Gives the number of threads that pay off and fit, or fails if not even one fits. */
hdx_status hdx_afford_threads(const hdx_symbolize_options *options, const hdx_debug_info *info,
                              const hdx_units *units, size_t address_count, unsigned *threads,
                              hdx_error *err);
