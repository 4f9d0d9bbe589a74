/* The recorder's session, exported and read back through the public reader. */
#pragma once

#include "support/harness.h"

#include <heapdex/record.h>

typedef struct recorded_context {
    char stack[4096]; /* names from the root down, each followed by a semicolon */
    hdx_counters counters;
} recorded_context;

typedef struct recorded {
    recorded_context *contexts;
    size_t count;
    hdx_traits traits;
} recorded;

/* `options` may be NULL. */
recorded recorded_export(const hdx_recording_options *options);
recorded recorded_convert(const char *path);
void recorded_free(recorded *profile);

/* The sum of a field over the contexts whose stacks match a shell pattern. */
uint64_t recorded_sum(const recorded *profile, const char *pattern, hdx_field field);

/* The one context that matches. */
const hdx_counters *recorded_only(const recorded *profile, const char *pattern);
