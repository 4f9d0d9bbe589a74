/* Prints a profile as the YAML that llvm-profdata 22 reads. */
#ifndef HEAPDEX_SHOW_H
#define HEAPDEX_SHOW_H

#include "reader.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct hdx_show_options {
    size_t size;
    const uint64_t *function; /* a GUID: print only its record, with the names of all frames */
} hdx_show_options;

/* Writes as it reads, in memory that does not grow with the profile. Function names become
   comments, and access histograms are left out. Gives HDX_NOT_FOUND, having written nothing, if
   the function that was asked for has no record. `options` may be NULL. */
HDX_API hdx_status hdx_show(const hdx_reader *reader, const hdx_destination *destination,
                            const hdx_show_options *options, hdx_error *err);

#ifdef __cplusplus
}
#endif

#endif
