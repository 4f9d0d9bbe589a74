/* How much memory symbolizing takes, and so how many threads it can afford. What the addresses take
   is known only to a factor of ten. If the most would not fit, a last try goes on for as long as
   it has room for the next unit. A failure names a need that surely suffices. */
#pragma once

#include "heap/symbolize/symbolize.h"
#include "heap/symbolize/units.h"

typedef struct hdx_estimate {
    const hdx_symbolize_options *options;
    const hdx_debug_info *info;
    size_t address_count;
    uint64_t most_resident; /* that the budget allows */
    uint64_t split_file;    /* what the largest takes */
    uint64_t reserve;       /* the most that one unit takes; 0 if all surely fit */
} hdx_estimate;

/* Fails unless the budget allows for unpacking the sections, and for one thread. */
hdx_status hdx_estimate_open(hdx_estimate *self, const hdx_symbolize_options *options,
                             const hdx_debug_info *info, size_t address_count, hdx_error *err);

/* Gives the number of threads that pay off and fit, or fails if not even one fits. */
hdx_status hdx_afford_threads(hdx_estimate *self, hdx_dwarf_reader *reader, const hdx_units *units,
                              unsigned *threads, hdx_error *err);

/* Fails unless the units so far have left room for the next. */
hdx_status hdx_afford_unit(const hdx_estimate *self, hdx_error *err);
