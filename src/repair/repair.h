/* The job of a repair: outline the profile and the build, plan, and remap. */
#pragma once

#include "heap/merge/profile.h"
#include "input/inputs.h"
#include "repair/plan.h"

#include <heapdex/repair.h>

/* What became of one function of the profile's outline. */
typedef struct hdx_function_outcome {
    uint64_t frames[HDX_REPAIR_FITTED + 1];
    uint64_t bytes,
        cold_bytes; /* of the contexts whose outcome its frame is the innermost to decide */
} hdx_function_outcome;

/* All zeros is a closed one. */
typedef struct hdx_repairing {
    hdx_merge_context context; /* of the output */
    hdx_heap_profile output;
    hdx_reader *reader;
    hdx_source *source; /* it owns the profile's catalog */
    hdx_catalog build, old_build;
    hdx_outline profile_outline, build_outline;
    hdx_frame *frames;
    bool has_changes;
    uint8_t *outcomes; /* by frame */
    const hdx_outline_function **successors;
    hdx_function_outcome *functions;
    hdx_repair_summary summary;
} hdx_repairing;

/* Plans the repair and weighs it. After any result, `self` is to be closed. */
hdx_status hdx_repairing_open(hdx_repairing *self, const hdx_inputs *inputs,
                              const hdx_inputs *build, const char *output,
                              const hdx_repair_options *options, hdx_error *err);

/* Only the summary can be looked at afterwards. */
hdx_status hdx_repairing_write(hdx_repairing *self, const char *output, hdx_sink *sink,
                               hdx_error *err);

/* Gives `status`, the result of the work. */
hdx_status hdx_repairing_close(hdx_repairing *self, hdx_status status, hdx_error *err);
