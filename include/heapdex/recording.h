/* Turns a recording into a profile. A recording is what heapdex/record.h keeps: addresses, modules
   and counters. Converting it finds the names, in the binaries that the recording lists, and so is
   best done outside the recorded process. Every later release of heapdex reads it too. */
#ifndef HEAPDEX_RECORDING_H
#define HEAPDEX_RECORDING_H

#include "profile.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct hdx_recording_options {
    size_t size;
    const hdx_env *env;

    /* Each of these lists ends with NULL, or is NULL. */

    /* Shell patterns for functions, by their names as linked or as demangled without parameters.
       What was allocated in or below one is left out, and tallied as filtered. */
    const char *const *filters;

    /* Programs, libraries or directories of them, for those that are no longer where they were
       loaded from. They are matched by build id. */
    const char *const *binaries;

    /* Where to look for separate debug files. */
    const char *const *debug_dirs;

    /* A recorded process that has just ended, or 0. If it could not stop its session, its blocks
       count as alive until now, and not only until its last report. */
    uint64_t ended_process;
} hdx_recording_options;

/* What a conversion did. Set `size` before the call. */
typedef struct hdx_recording_summary {
    size_t size;
    uint64_t sessions; /* one for each process that took part, and each time that it started */
    uint64_t contexts;
    uint64_t allocations;
    uint64_t allocated_bytes;
    uint64_t output_size;
    hdx_traits traits;
    uint64_t peak_bytes; /* the sum of each session's; this and the next are 0 where unknown */
    uint64_t leaked_bytes;
    uint64_t was_full; /* not 0 if a session found no more room in its file */
} hdx_recording_summary;

/* Writes the recording in the file `path` as .hdx: one run, however many sessions it holds. A
   binary that cannot be read is only a warning. `options` and `summary` may be NULL. */
HDX_API hdx_status hdx_recording_convert(const char *path, const hdx_destination *destination,
                                         const hdx_recording_options *options,
                                         hdx_recording_summary *summary, hdx_error *err);

/* The same for a recording in memory. */
HDX_API hdx_status hdx_recording_convert_buffer(const void *data, size_t size,
                                                const hdx_destination *destination,
                                                const hdx_recording_options *options,
                                                hdx_recording_summary *summary, hdx_error *err);

#ifdef __cplusplus
}
#endif

#endif
