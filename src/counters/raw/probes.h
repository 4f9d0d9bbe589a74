/* For a profile that holds nothing but counters, clang describes those of each function as a
   variable, with annotations for its name, its hash and the number of counters. */
#pragma once

#include "binary/units.h"

typedef struct hdx_probe {
    const char *name; /* as in a profile */
    uint64_t hash, address;
    uint32_t counter_count;
    uint64_t function; /* the offset of the entry that it lies in */
} hdx_probe;

typedef hdx_status (*hdx_probe_visitor)(void *context, const hdx_probe *probe, hdx_error *err);

/* Visits those of a unit whose counters the linker kept, at `first_address` or after. Each copy of
   an inline function has its own. */
hdx_status hdx_visit_probes(const hdx_env *env, hdx_dwarf_walk *walk, uint64_t first_address,
                            hdx_probe_visitor visit, void *context, hdx_error *err);
