/* A merge that takes its inputs one at a time, for a caller who deletes each before the next one is
   there. It writes the bytes that hdx_merge() would for all of them. */
#ifndef HEAPDEX_ACCUMULATOR_H
#define HEAPDEX_ACCUMULATOR_H

#include "merge.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct hdx_accumulator hdx_accumulator;

/* Takes the hooks and the binaries of `inputs`, but none of its profiles. It borrows that list, and
   what `options` points to, until it is freed. `options` may be NULL; the default format is
   LLVM's. */
HDX_API hdx_status hdx_accumulator_new(const hdx_inputs *inputs, const hdx_merge_options *options,
                                       hdx_accumulator **out, hdx_error *err);
HDX_API void hdx_accumulator_free(hdx_accumulator *accumulator);

/* Reads one file, which is not needed afterwards. An unreadable one is skipped, or fails the write,
   as the failure mode says; `on_bad_input` hears of it at once. */
HDX_API hdx_status hdx_accumulator_add_path(hdx_accumulator *accumulator, const char *path,
                                            uint64_t weight, hdx_error *err);

/* Writes the profile, which uses the accumulator up. `summary` may be NULL. */
HDX_API hdx_status hdx_accumulator_write(hdx_accumulator *accumulator,
                                         const hdx_destination *destination,
                                         hdx_merge_summary *summary, hdx_error *err);

#ifdef __cplusplus
}
#endif

#endif
