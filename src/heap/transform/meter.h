/* Counts the contexts that pass through it, and heeds cancellation. */
#pragma once

#include "heap/model/census.h"
#include "heap/model/source.h"

/* What is NULL is left out. */
typedef struct hdx_readings {
    uint64_t *count;
    hdx_census *census;
    const uint64_t *expected; /* how many will come, for the progress of writing */
} hdx_readings;

/* Takes the input over, also when it fails. */
hdx_status hdx_meter(const hdx_env *env, hdx_source *input, hdx_readings readings, hdx_source **out,
                     hdx_error *err);
