/* Rewrites the frames of a profile to fit a newer build. No counter changes, and a frame moves only
   on unambiguous evidence; one that might be on the wrong call is parked where none matches it.
   docs/repair.md tells which edits it follows. Of samples it changes only names: see
   docs/samples.md. */
#ifndef HEAPDEX_REPAIR_H
#define HEAPDEX_REPAIR_H

#include "merge.h"
#include "report.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct hdx_repair_options {
    size_t size;

    /* The path of a unified diff, or a series of them, from the profiled source to that of the
     * build, or NULL. */
    const char *diff;

    /* For the output and the resources. Its thresholds also tell what counts as cold, and so which
       calls must be told apart: give those that the compiler will use. */
    const hdx_merge_options *merge;

    /* If set, this gets an account by function, as text or JSON. */
    const hdx_destination *report;
    const hdx_report_options *report_options;
} hdx_repair_options;

/* A context counts under the first of these that is true of any of its frames. */
typedef enum hdx_repair_outcome {
    HDX_REPAIR_LEFT = 0, /* no call of the build matches it */
    HDX_REPAIR_RENAMED = 1,
    HDX_REPAIR_MOVED = 2,
    HDX_REPAIR_FITTED = 3 /* it needed nothing */
} hdx_repair_outcome;

/* Indexed by hdx_repair_outcome. Set `size` before the call. For samples, `frames` counts names,
   and `bytes` the samples of the functions that have records. */
typedef struct hdx_repair_summary {
    size_t size;
    uint64_t frames[4];
    uint64_t bytes[4];
    uint64_t cold_bytes[4];
} hdx_repair_summary;

/* Of `build` only the binaries count, and for samples also the profiles. The binaries of `inputs`
   are the profiled ones: they symbolize raw profiles, and name the functions of LLVM's. `options`
   and `summary` may be NULL. The destination may be one of the inputs. */
HDX_API hdx_status hdx_repair(const hdx_inputs *inputs, const hdx_inputs *build,
                              const hdx_destination *destination, const hdx_repair_options *options,
                              hdx_repair_summary *summary, hdx_error *err);

#ifdef __cplusplus
}
#endif

#endif
